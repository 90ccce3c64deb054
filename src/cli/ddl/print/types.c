/* Datatypes and dataspaces as DDL. */
#include "cli/ddl/print/printer.h"
#include "cli/ddl/type_names.h"

#include <inttypes.h>

/* Unlike ddl_close, this leaves the whole type in the buffer, where ddl_target_type_and_shape edits it. */
static void close_type(ddl *d) {
    d->indent -= INDENT_STEP;
    ddl_line(d, "}");
}

static void print_unusual_number(const ddl *d, const h5q_type *t) {
    static const char *const orders[] = {" little-endian", " big-endian", " mixed-endian"};
    const char *kind = t->is_signed ? "integer" : "unsigned integer";
    if (t->type_class == H5Q_FLOAT) kind = "floating-point";
    h5q_text_printf(ddl_text(d), "%zu-bit%s %s %u-bit precision", 8 * t->size,
                    t->size > 1 ? orders[t->order] : "", kind, t->precision);
}

static void print_string_property(const ddl *d, const char *keyword, const char *value) {
    ddl_line(d, keyword);
    ddl_add(d, value);
    ddl_add(d, ";");
}

static void print_string(ddl *d, const h5q_type *t) {
    ddl_add(d, "H5T_STRING");
    ddl_open(d);
    ddl_line(d, "STRSIZE ");
    if (t->is_variable)
        ddl_add(d, "H5T_VARIABLE");
    else
        h5q_text_unsigned(ddl_text(d), t->size);
    ddl_add(d, ";");
    print_string_property(d, "STRPAD ", padding_names[t->padding]);
    print_string_property(d, "CSET ", character_set_names[t->is_utf8]);
    print_string_property(d, "CTYPE ", "H5T_C_S1");
    close_type(d);
}

static void print_opaque(ddl *d, const h5q_type *t) {
    ddl_add(d, "H5T_OPAQUE");
    ddl_open(d);
    ddl_named(d, "OPAQUE_TAG", t->tag);
    ddl_add(d, ";");
    close_type(d);
}

static void print_compound(ddl *d, const h5q_type *t) {
    ddl_add(d, "H5T_COMPOUND");
    ddl_open(d);
    for (size_t i = 0; i < t->member_count; i++) {
        ddl_line(d, "");
        ddl_type(d, t->members[i].type);
        ddl_add(d, " ");
        ddl_quoted(d, t->members[i].name);
        ddl_add(d, ";");
    }
    close_type(d);
}

static void print_enum_member(const ddl *d, const h5q_type *t, const h5q_member *member) {
    enum { NAME_WIDTH = 16 };
    ddl_line(d, "");
    size_t start = ddl_text(d)->size;
    ddl_quoted(d, member->name);
    size_t length = strlen(member->name);
    h5q_text_spaces(ddl_text(d), 1 + (length < NAME_WIDTH ? NAME_WIDTH - length : 0));
    uint64_t value;
    if (h5q_convert(t, member->value, 0, 1, t->is_signed ? H5Q_INT64 : H5Q_UINT64, &value, NULL) != H5Q_OK) {
        ddl_add(d, "0x");
        for (size_t i = 0; i < t->size; i++)
            h5q_text_printf(ddl_text(d), "%02x", ((const uint8_t *)member->value)[i]);
    } else if (t->is_signed) {
        h5q_text_printf(ddl_text(d), "%" PRId64, (int64_t)value);
    } else {
        h5q_text_unsigned(ddl_text(d), value);
    }
    ddl_add(d, ";");
    ddl_wrap(d, start);
}

static void print_enum(ddl *d, const h5q_type *t) {
    ddl_add(d, "H5T_ENUM");
    ddl_open(d);
    ddl_line(d, "");
    ddl_type(d, t->base);
    ddl_add(d, ";");
    for (size_t i = 0; i < t->member_count; i++) print_enum_member(d, t, &t->members[i]);
    if (!t->member_count) ddl_add(d, "\n<empty>");
    close_type(d);
}

static void print_derived(ddl *d, const char *opening, const h5q_type *t) {
    ddl_add(d, opening);
    for (unsigned i = 0; i < t->rank; i++)
        h5q_text_printf(ddl_text(d), i + 1 < t->rank ? "[%" PRIu64 "]" : "[%" PRIu64 "] ", t->dims[i]);
    ddl_type(d, t->base);
    ddl_add(d, t->type_class == H5Q_SEQUENCE ? d->settings->spelling->sequence_end : " }");
}

/* Which set of float names a release of h5dump must know to have a name for this predefined type. */
static float_names names_needed_by(const h5q_type *t) {
    enum { HALF_MANTISSA_BITS = 10 };
    if (t->type_class != H5Q_FLOAT || t->size >= sizeof(float)) return C_FLOATS;
    return t->mantissa_bits == HALF_MANTISSA_BITS ? HALF_FLOATS : ALL_SMALL_FLOATS;
}

void ddl_type(ddl *d, const h5q_type *t) {
    const char *name = predefined_name(t);
    if (name && names_needed_by(t) <= d->settings->spelling->named_floats) {
        ddl_add(d, name);
        return;
    }
    switch (t->type_class) {
    case H5Q_INTEGER:
    case H5Q_FLOAT: print_unusual_number(d, t); break;
    case H5Q_TIME: ddl_add(d, "H5T_TIME: not yet implemented"); break;
    case H5Q_STRING: print_string(d, t); break;
    case H5Q_BITFIELD: ddl_add(d, "undefined bitfield"); break;
    case H5Q_OPAQUE: print_opaque(d, t); break;
    case H5Q_COMPOUND: print_compound(d, t); break;
    case H5Q_REFERENCE:
        h5q_text_printf(ddl_text(d), "H5T_REFERENCE { %s }", reference_names[t->reference_form]);
        break;
    case H5Q_ENUM: print_enum(d, t); break;
    case H5Q_SEQUENCE: print_derived(d, "H5T_VLEN { ", t); break;
    case H5Q_ARRAY: print_derived(d, "H5T_ARRAY { ", t); break;
    case H5Q_COMPLEX: print_derived(d, "H5T_COMPLEX { ", t); break;
    }
}

static void print_committed_name(ddl *d, const h5q_info *info) {
    h5q_textbuf path = {0};
    if (!h5q_append_indexed_path(&path, paths_in_document(d->settings, info->file), info->type->address))
        h5q_text_printf(&path, "/#%" PRIu64, info->type->address);
    ddl_quoted(d, h5q_text_string(&path));
    h5q_text_free(&path);
}

/* In a file with lengths of under 8 bytes, h5dump takes the mark for "unlimited" as a number. */
static void print_maxima(const ddl *d, const h5q_info *array) {
    unsigned length_size = h5q_describe_file(array->file)->length_size;
    uint64_t maxima[H5Q_MAX_RANK];
    for (unsigned i = 0; i < array->shape->rank; i++) {
        maxima[i] = array->shape->max_dims[i];
        if (maxima[i] == H5Q_UNLIMITED && length_size < 8) maxima[i] >>= 64 - 8 * length_size;
    }
    ddl_numbers(d, maxima, array->shape->rank, ", ");
}

static void print_shape(const ddl *d, const h5q_info *array) {
    const h5q_shape *shape = array->shape;
    if (!shape->rank) {
        ddl_line(d, shape->is_null ? "DATASPACE  NULL" : "DATASPACE  SCALAR");
        return;
    }
    ddl_line(d, "DATASPACE  SIMPLE { ( ");
    ddl_numbers(d, shape->dims, shape->rank, ", ");
    ddl_add(d, " ) / ( ");
    print_maxima(d, array);
    ddl_add(d, " ) }");
}

static void print_type_line(ddl *d, const h5q_info *info) {
    ddl_line(d, "DATATYPE  ");
    if (info->type->address == H5Q_NO_ADDRESS)
        ddl_type(d, info->type);
    else
        print_committed_name(d, info);
}

void ddl_type_and_shape(ddl *d, const h5q_object *array) {
    print_type_line(d, h5q_describe(array));
    print_shape(d, h5q_describe(array));
}

/* Inside a reference, h5dump prints every line of the type but its last one level too deep. */
void ddl_target_type_and_shape(ddl *d, const h5q_object *array) {
    d->indent += INDENT_STEP;
    print_type_line(d, h5q_describe(array));
    d->indent -= INDENT_STEP;
    h5q_textbuf *t = ddl_text(d);
    size_t last_line = t->size;
    while (t->data[last_line - 1] != '\n') last_line--;
    if (strspn(h5q_text_string(t) + last_line, " ") >= INDENT_STEP) {
        t->size -= INDENT_STEP;
        memmove(t->data + last_line, t->data + last_line + INDENT_STEP, t->size - last_line);
    }
    print_shape(d, h5q_describe(array));
}
