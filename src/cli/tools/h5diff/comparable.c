/* Which arrays h5diff calls not comparable, and its warnings about their types and shapes. */
#include "cli/ddl/type_names.h"
#include "cli/tools/h5diff/differ.h"
#include "h5quill_toolkit.h"
#include "toolkit/compare/numbers.h"

static bool same_numbers(const uint64_t *a, const uint64_t *b, unsigned count) {
    return !count || memcmp(a, b, count * sizeof *a) == 0;
}

static bool has_equal_member(const h5q_type *type, const h5q_member *wanted, size_t likely) {
    for (size_t i = 0; i < type->member_count; i++) {
        const h5q_member *m = &type->members[(likely + i) % type->member_count];
        if (strcmp(m->name, wanted->name) != 0) continue;
        return m->type ? m->offset == wanted->offset && are_equal_types(m->type, wanted->type)
                       : memcmp(m->value, wanted->value, type->size) == 0;
    }
    return false;
}

bool are_equal_types(const h5q_type *a, const h5q_type *b) {
    if (a->type_class != b->type_class || a->size != b->size || a->is_variable != b->is_variable)
        return false;
    if (a->is_variable) return true;
    if (a->order != b->order || !h5q_same_bit_fields(a, b) || a->padding != b->padding ||
        a->is_utf8 != b->is_utf8 || a->reference_form != b->reference_form ||
        a->member_count != b->member_count || a->rank != b->rank ||
        !same_numbers(a->dims, b->dims, a->rank) || (a->tag && strcmp(a->tag, b->tag) != 0))
        return false;
    for (size_t i = 0; i < a->member_count; i++)
        if (!has_equal_member(b, &a->members[i], i)) return false;
    return !a->base || are_equal_types(a->base, b->base);
}

void append_dimensions(h5q_textbuf *t, unsigned rank, const uint64_t *dims) {
    for (unsigned d = 0; d < rank; d++) {
        h5q_text_char(t, d ? 'x' : '[');
        h5q_text_unsigned(t, dims[d]);
    }
    h5q_text_add(t, rank ? "]" : "H5S_SCALAR");
}

typedef struct {
    differ *differ;
    const char *const *names;
    const h5q_shape *shapes[2];
    bool explains; /* why the arrays are not comparable */
} array_pair;

/* Append `before`, a side's name in angle brackets, and `after`. */
static void say_of_side(const array_pair *p, int side, const char *before, const char *after) {
    h5q_textbuf *t = diff_text(p->differ);
    h5q_text_printf(t, "%s<", before);
    append_diff_name(p->differ, p->names[side]);
    h5q_text_printf(t, "> %s", after);
}

/* Say what each side has, if that is asked for, and return false. */
static bool refuse(const array_pair *p, const char *verb, const char *first, const char *second) {
    for (int side = 0; p->explains && side < 2; side++) {
        say_of_side(p, side, side ? "and " : "Not comparable: ", verb);
        h5q_text_printf(diff_text(p->differ), " %s%c", side ? second : first, side ? '\n' : ' ');
    }
    return false;
}

static void warn_of_types(const array_pair *p, const h5q_type *const types[2]) {
    h5q_textbuf *t = diff_text(p->differ);
    h5q_class type_class = types[0]->type_class;
    h5q_text_add(t, "Warning: different storage datatype\n");
    for (int side = 0; side < 2 && (type_class == H5Q_INTEGER || type_class == H5Q_FLOAT); side++) {
        const char *name = types[side]->order == H5Q_VAX_ORDER ? NULL : predefined_name(types[side]);
        if (!name && types[side]->is_native && types[side]->native == H5Q_LONG_DOUBLE)
            name = "H5T_NATIVE_LDOUBLE";
        if (!name) name = type_class == H5Q_INTEGER ? "undefined integer" : "undefined float";
        say_of_side(p, side, "", "has file datatype ");
        h5q_text_printf(t, "%s\n", name);
    }
}

static bool check_shapes(const array_pair *p) {
    h5q_textbuf *t = diff_text(p->differ);
    const h5q_shape *a = p->shapes[0], *b = p->shapes[1];
    bool are_equal =
        a->rank == b->rank && same_numbers(a->dims, b->dims, a->rank) && a->is_null == b->is_null;
    for (int side = 0; !are_equal && p->explains && side < 2; side++) {
        const h5q_shape *shape = p->shapes[side];
        say_of_side(p, side, side ? "and " : "Not comparable: ", "has rank ");
        h5q_text_printf(t, "%u, dimensions ", shape->rank);
        append_dimensions(t, shape->rank, shape->dims);
        h5q_text_add(t, ", max dimensions ");
        append_dimensions(t, shape->rank, shape->max_dims);
        h5q_text_char(t, '\n');
    }
    if (!are_equal || !p->differ->settings->is_verbose || same_numbers(a->max_dims, b->max_dims, a->rank))
        return are_equal;
    h5q_text_add(t, "Warning: different maximum dimensions\n");
    for (int side = 0; side < 2; side++) {
        say_of_side(p, side, "", "has max dimensions ");
        append_dimensions(t, a->rank, p->shapes[side]->max_dims);
        h5q_text_char(t, '\n');
    }
    return true;
}

/* As in h5diff, the shapes are checked again for each member of a compound. */
static bool check_types(const array_pair *p, const h5q_type *a, const h5q_type *b, bool is_member) {
    static const char *const classes[] = {"H5T_INTEGER",  "H5T_FLOAT",  "H5T_TIME",     "H5T_STRING",
                                          "H5T_BITFIELD", "H5T_OPAQUE", "H5T_COMPOUND", "H5T_REFERENCE",
                                          "H5T_ENUM",     "H5T_VLEN",   "H5T_ARRAY",    "H5T_COMPLEX"};
    differ *d = p->differ;
    if (a->type_class != b->type_class)
        return refuse(p, is_member ? "has a class" : "is of class", classes[a->type_class],
                      classes[b->type_class]);
    if (a->type_class == H5Q_TIME) {
        if (p->explains) say_of_pair(d, "Not comparable: <%s> and <%s> are of class H5T_TIME\n", p->names);
        return false;
    }
    if (d->settings->is_verbose && !are_equal_types(a, b)) warn_of_types(p, (const h5q_type *[]){a, b});
    if (!check_shapes(p)) return false;
    if (a->is_variable != b->is_variable) {
        if (p->explains) say_of_pair(d, "Not comparable: <%s> or <%s> is of mixed string type\n", p->names);
        return false;
    }
    if (a->type_class != H5Q_COMPOUND) return true;
    if (a->member_count != b->member_count) {
        for (int side = 0; p->explains && side < 2; side++) {
            say_of_side(p, side, side ? "" : "Not comparable: ", "has ");
            h5q_text_printf(diff_text(d), "%zu members %s", (side ? b : a)->member_count, side ? "\n" : "");
        }
        return false;
    }
    for (size_t i = 0; i < a->member_count; i++)
        if (!check_types(p, a->members[i].type, b->members[i].type, true)) return false;
    return true;
}

static const char *sign_of(const h5q_type *type) {
    while (type->base && !type->is_variable) type = type->base;
    if (type->type_class != H5Q_INTEGER) return type->is_variable ? "H5T_SGN_NONE" : "H5T_SGN_ERROR";
    return type->is_signed ? "H5T_SGN_2" : "H5T_SGN_NONE";
}

static bool stop_at_chunk(void *context, const h5q_chunk *chunk) {
    (void)context, (void)chunk;
    return false;
}

static bool has_storage(const h5q_object *dataset) {
    const h5q_storage *storage = h5q_describe(dataset)->storage;
    if (storage->layout == H5Q_CHUNKED) return h5q_each_chunk(dataset, stop_at_chunk, NULL, NULL) != H5Q_OK;
    return storage->size > 0;
}

static bool check_storage(const array_pair *p, const h5q_object *const datasets[2]) {
    if (has_storage(datasets[0]) && has_storage(datasets[1])) return true;
    bool is_virtual = h5q_describe(datasets[0])->storage->layout == H5Q_VIRTUAL ||
                      h5q_describe(datasets[1])->storage->layout == H5Q_VIRTUAL;
    if (p->explains)
        say_of_pair(p->differ,
                    is_virtual ? "Warning: <%s> or <%s> is a virtual dataset\n"
                               : "Not comparable: <%s> or <%s> is an empty dataset\n",
                    p->names);
    return is_virtual;
}

/* h5diff passes arrays that it does not compare. We ask the library whether they differ. */
static void judge_incomparable(differ *d, const h5q_object *const objects[2]) {
    const h5diff_settings *settings = d->settings;
    d->verdict.has_incomparable = true;
    if (d->verdict.differs) return;
    h5q_compare_options options = {.size = sizeof options,
                                   .absolute = settings->test == BY_DELTA ? settings->tolerance : 0,
                                   .relative = settings->test == BY_RELATIVE ? settings->tolerance : 0,
                                   .ignore_attributes = (const char *[]){"*", NULL},
                                   .ignore_types = true,
                                   .stop_at_first = true};
    h5q_comparison *comparison = h5q_compare_objects(objects[0], objects[1], &options, NULL);
    d->verdict.differs = !comparison || comparison->difference_count;
    h5q_free_comparison(comparison);
}

bool check_comparable(differ *d, const h5q_object *const arrays[2], const char *const names[2]) {
    const h5q_info *a = h5q_describe(arrays[0]), *b = h5q_describe(arrays[1]);
    array_pair p = {
        d, names, {a->shape, b->shape}, d->settings->is_verbose || d->settings->lists_incomparable};
    bool are_datasets = a->kind == H5Q_DATASET;
    bool is_comparable = !are_datasets || check_storage(&p, arrays);
    is_comparable &= check_types(&p, a->type, b->type, false);
    const char *signs[2] = {sign_of(a->type), sign_of(b->type)};
    if (is_comparable && are_datasets && strcmp(signs[0], signs[1]) != 0)
        is_comparable = refuse(&p, "has sign", signs[0], signs[1]);
    if (!is_comparable) judge_incomparable(d, arrays);
    return is_comparable;
}
