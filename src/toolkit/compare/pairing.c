#include "toolkit/compare/pairing.h"

#include "core/base/memory.h"
#include "core/type/padding.h"
#include "toolkit/compare/numbers.h"
#include "toolkit/text/element.h"
#include "toolkit/text/json/string.h"
#include "toolkit/text/type_summary.h"

#include <stdlib.h>

typedef struct {
    const type_observer *observer;
    pairing *pairings; /* by A's part */
    h5q_error *err;
} type_pairer;

/* A summary is empty for a side that lacks the part. This takes over both. */
static void note(const type_pairer *pairer, const h5q_part *part, h5q_textbuf summaries[2]) {
    /* Both halves of a complex number have one type, so they get one note, under the name of the whole. */
    bool is_in_complex = part->parent && part->parent->type->type_class == H5Q_COMPLEX;
    if (is_in_complex && part->offset) {
        for (int side = 0; side < 2; side++) h5q_text_free(&summaries[side]);
        return;
    }
    h5q_textbuf path = {0};
    h5q_append_part_path(&path, is_in_complex ? part->parent : part);
    const char *member = path.size ? h5q_text_string(&path) : NULL;
    h5q_text_is_whole(&path, pairer->err);
    pairer->observer->note(pairer->observer->context, member, summaries);
    h5q_text_free(&path);
}

/* Either may be NULL. */
static void note_types(const type_pairer *pairer, const h5q_part *a, const h5q_part *b) {
    const h5q_part *parts[2] = {a, b};
    h5q_textbuf summaries[2] = {{0}};
    for (int side = 0; side < 2; side++) {
        if (!parts[side]) continue;
        const h5q_type *type = parts[side]->type;
        h5q_append_brief_type(&summaries[side], type);
        if (!type->tag || !*type->tag) continue;
        h5q_text_char(&summaries[side], ' ');
        h5q_append_json_string(&summaries[side], type->tag);
    }
    note(pairer, a ? a : b, summaries);
}

/* An enum's names mostly come in the same order on both sides, so the search starts at `likely`. */
static const h5q_member *find_name(const h5q_type *type, const char *name, size_t likely) {
    for (size_t i = 0; i < type->member_count; i++) {
        const h5q_member *m = &type->members[(likely + i) % type->member_count];
        if (strcmp(m->name, name) == 0) return m;
    }
    return NULL;
}

static bool same_dims(const h5q_type *a, const h5q_type *b) {
    return a->rank == b->rank && memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) == 0;
}

static method choose_method(const h5q_type *a, const h5q_type *b) {
    if (is_quantity(a) && is_quantity(b)) return AS_NUMBERS;
    if (a->type_class != b->type_class)
        return h5q_is_numeric(a) && h5q_is_numeric(b) ? AS_BITS : NOT_COMPARABLE;
    switch (a->type_class) {
    case H5Q_ENUM: return AS_NAMES;
    case H5Q_STRING: return AS_STRINGS;
    case H5Q_OPAQUE: return a->size == b->size ? AS_BYTES : NOT_COMPARABLE;
    case H5Q_REFERENCE: return AS_TARGETS;
    case H5Q_COMPOUND:
    case H5Q_COMPLEX: return BY_MEMBER;
    case H5Q_ARRAY: return same_dims(a, b) ? BY_ITEM : NOT_COMPARABLE;
    case H5Q_SEQUENCE: return BY_FETCHED_ITEM;
    default: return AS_BITS;
    }
}

/* Whether they hold the same set of values, however those are laid out. */
static bool same_range(const h5q_type *a, const h5q_type *b) {
    if (a->type_class != b->type_class) return false;
    if (a->type_class != H5Q_FLOAT) return a->precision == b->precision && a->is_signed == b->is_signed;
    return a->exponent_bits == b->exponent_bits && a->mantissa_bits == b->mantissa_bits;
}

static bool same_encoding(const h5q_type *a, const h5q_type *b) {
    return a->order == b->order && h5q_same_bit_fields(a, b);
}

/* Describe an enum by the names that `other` lacks. True if there are any. */
static bool append_extra_names(h5q_textbuf *t, const h5q_type *own, const h5q_type *other) {
    enum { LISTED = 3 };
    size_t extra = 0;
    h5q_append_brief_type(t, own);
    for (size_t i = 0; i < own->member_count; i++) {
        if (find_name(other, own->members[i].name, i) || ++extra > LISTED) continue;
        h5q_text_add(t, extra == 1 ? " with " : ", ");
        h5q_append_json_string(t, own->members[i].name);
    }
    if (extra > LISTED) h5q_text_printf(t, " and %zu more", extra - LISTED);
    return extra;
}

static void compare_names(const type_pairer *pairer, const pairing *p) {
    h5q_textbuf summaries[2] = {{0}};
    bool differ = false;
    for (int side = 0; side < 2; side++)
        differ |= append_extra_names(&summaries[side], p->types[side], p->types[!side]);
    if (differ) note(pairer, p->parts[0], summaries);
    for (int side = 0; side < 2; side++) h5q_text_free(&summaries[side]);
}

static bool same_numbering(const h5q_type *a, const h5q_type *b) {
    if (!same_encoding(a, b) || a->member_count != b->member_count) return false;
    for (size_t i = 0; i < a->member_count; i++) {
        const h5q_member *twin = find_name(b, a->members[i].name, i);
        if (!twin || memcmp(a->members[i].value, twin->value, a->size) != 0) return false;
    }
    return true;
}

static void pair(const type_pairer *pairer, const h5q_part *part_a, const h5q_part *part_b);

/* What is left of a dotted name after the members that lead to `part`. It is empty if the name ends at or
 * above the part, and NULL if it leads elsewhere. */
static const char *rest_of_field(const h5q_part *part, const char *field) {
    if (!part->parent) return field;
    const char *rest = rest_of_field(part->parent, field);
    if (!rest || !*rest) return rest;
    size_t length = strlen(part->name);
    if (strncmp(rest, part->name, length) != 0) return NULL;
    rest += length;
    if (!*rest) return rest;
    h5q_member inner;
    size_t inner_length = *rest == '.' ? h5q_match_member(part->type, rest + 1, &inner) : 0;
    return inner_length && !rest[1 + inner_length] ? rest + 1 : NULL;
}

static bool is_wanted(const type_pairer *pairer, const h5q_part *part) {
    const h5q_vector *fields = pairer->observer->fields;
    if (!fields) return true;
    for (size_t i = 0; i < fields->count; i++)
        if (rest_of_field(part, ((const char *const *)fields->items)[i])) return true;
    return false;
}

static void pair_children(const type_pairer *pairer, pairing *p) {
    const h5q_part *a = p->parts[0], *b = p->parts[1];
    p->trusts_bytes = p->method != BY_FETCHED_ITEM && a->type->size == b->type->size;
    if (a->child_count) p->children = &pairer->pairings[a->children->index];
    for (size_t i = 0; i < a->child_count; i++) {
        const h5q_part *child = &a->children[i];
        const h5q_part *twin = b->children;
        if (!is_wanted(pairer, child)) continue;
        if (p->method == BY_MEMBER && !(twin = h5q_child_named(b, child->name, i))) {
            note_types(pairer, child, NULL);
            continue;
        }
        pair(pairer, child, twin);
        p->trusts_bytes &= pairer->pairings[child->index].trusts_bytes && child->offset == twin->offset;
    }
    for (size_t i = 0; p->method == BY_MEMBER && i < b->child_count; i++)
        if (is_wanted(pairer, &b->children[i]) && !h5q_child_named(a, b->children[i].name, i))
            note_types(pairer, NULL, &b->children[i]);
}

static void pair(const type_pairer *pairer, const h5q_part *part_a, const h5q_part *part_b) {
    const h5q_type *a = part_a->type, *b = part_b->type;
    pairing *p = &pairer->pairings[part_a->index];
    *p = (pairing){.method = choose_method(a, b), .parts = {part_a, part_b}, .types = {a, b}};
    switch (p->method) {
    case NOT_COMPARABLE: note_types(pairer, part_a, part_b); break;
    case AS_NUMBERS:
    case AS_BITS:
        if (!same_range(a, b) && !pairer->observer->ignores_number_types) note_types(pairer, part_a, part_b);
        p->trusts_bytes = same_encoding(a, b);
        p->compares_padding = p->trusts_bytes && h5q_has_padding(a);
        break;
    case AS_NAMES:
        compare_names(pairer, p);
        p->trusts_bytes = same_numbering(a, b);
        break;
    case AS_STRINGS:
        p->trusts_bytes =
            !a->is_variable && !b->is_variable && a->size == b->size && a->padding == b->padding;
        break;
    case AS_BYTES:
        if (strcmp(a->tag, b->tag) != 0) note_types(pairer, part_a, part_b);
        p->trusts_bytes = true;
        break;
    case AS_TARGETS: break;
    default: pair_children(pairer, p);
    }
}

bool h5q_pair_types(const h5q_type *a, const h5q_type *b, const type_observer *observer, paired_types *paired,
                    h5q_error *err) {
    *paired = (paired_types){.compiled = {h5q_compile_type(a, err), h5q_compile_type(b, err)}};
    if (!paired->compiled[0] || !paired->compiled[1]) return false;
    paired->root = h5q_alloc_zeroed(paired->compiled[0]->part_count, sizeof *paired->root, err);
    if (!paired->root) return false;
    pair(&(type_pairer){observer, paired->root, err}, paired->compiled[0]->root, paired->compiled[1]->root);
    return h5q_ok(err);
}

void h5q_free_paired_types(paired_types *p) {
    free(p->root);
    for (int side = 0; side < 2; side++) free(p->compiled[side]);
}
