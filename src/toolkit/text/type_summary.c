#include "toolkit/text/type_summary.h"

#include "toolkit/text/element.h"
#include "toolkit/text/printable.h"

static void append_type(h5q_textbuf *t, const h5q_type *type, bool with_members);

void h5q_append_dims(h5q_textbuf *t, const uint64_t *dims, unsigned rank) {
    for (unsigned d = 0; d < rank; d++) {
        if (d) h5q_text_char(t, 'x');
        if (dims[d] == H5Q_UNLIMITED)
            h5q_text_add(t, "inf");
        else
            h5q_text_unsigned(t, dims[d]);
    }
}

void h5q_append_shape_summary(h5q_textbuf *t, const h5q_shape *shape) {
    if (!shape->rank) h5q_text_add(t, shape->is_null ? "null" : "scalar");
    h5q_append_dims(t, shape->dims, shape->rank);
}

static void append_number(h5q_textbuf *t, const char *name, unsigned bits, const h5q_type *type) {
    h5q_text_add(t, name);
    h5q_text_unsigned(t, bits);
    if (type->size > 1 && type->order != H5Q_LITTLE_ENDIAN)
        h5q_text_add(t, type->order == H5Q_BIG_ENDIAN ? "be" : "vax");
}

static void append_float(h5q_textbuf *t, const h5q_type *type) {
    append_number(t, type->precision == 16 && type->exponent_bits == 8 ? "bfloat" : "float", type->precision,
                  type);
    if (type->precision < 16) h5q_text_printf(t, "e%um%u", type->exponent_bits, type->mantissa_bits);
}

static void append_counted(h5q_textbuf *t, const char *name, size_t count) {
    h5q_text_printf(t, "%s(%zu)", name, count);
}

static void append_members(h5q_textbuf *t, const h5q_type *type) {
    h5q_text_char(t, '{');
    for (size_t i = 0; i < type->member_count; i++) {
        if (i) h5q_text_add(t, ", ");
        h5q_append_printable(t, type->members[i].name);
        if (type->type_class != H5Q_COMPOUND) continue;
        h5q_text_add(t, ": ");
        append_type(t, type->members[i].type, true);
    }
    h5q_text_char(t, '}');
}

static void append_enum(h5q_textbuf *t, const h5q_type *type, bool with_members) {
    if (h5q_is_boolean(type)) {
        h5q_text_add(t, "bool");
    } else if (with_members) {
        h5q_text_add(t, "enum");
        append_members(t, type);
    } else {
        append_counted(t, "enum", type->member_count);
    }
}

static void append_around_base(h5q_textbuf *t, const char *before, const h5q_type *type, const char *after,
                               bool with_members) {
    h5q_text_add(t, before);
    append_type(t, type->base, with_members);
    h5q_text_add(t, after);
}

static void append_type(h5q_textbuf *t, const h5q_type *type, bool with_members) {
    switch (type->type_class) {
    case H5Q_INTEGER: append_number(t, type->is_signed ? "int" : "uint", type->precision, type); break;
    case H5Q_FLOAT: append_float(t, type); break;
    case H5Q_TIME: append_number(t, "time", type->precision, type); break;
    case H5Q_BITFIELD: append_number(t, "bits", type->precision, type); break;
    case H5Q_OPAQUE: append_counted(t, "opaque", type->size); break;
    case H5Q_ENUM: append_enum(t, type, with_members); break;
    case H5Q_REFERENCE:
        h5q_text_add(t, type->reference_form == H5Q_OLD_REGION_REF ? "region" : "reference");
        break;
    case H5Q_SEQUENCE: append_around_base(t, "list<", type, ">", with_members); break;
    case H5Q_COMPLEX: append_around_base(t, "complex<", type, ">", with_members); break;
    case H5Q_STRING:
        type->is_variable ? h5q_text_add(t, "string") : append_counted(t, "string", type->size);
        break;
    case H5Q_COMPOUND:
        with_members ? append_members(t, type) : append_counted(t, "compound", type->member_count);
        break;
    case H5Q_ARRAY:
        append_around_base(t, "", type, "[", with_members);
        h5q_append_dims(t, type->dims, type->rank);
        h5q_text_char(t, ']');
    }
}

void h5q_append_type_summary(h5q_textbuf *t, const h5q_type *type) {
    append_type(t, type, true);
}

void h5q_append_brief_type(h5q_textbuf *t, const h5q_type *type) {
    append_type(t, type, false);
}
