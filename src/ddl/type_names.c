#include "ddl/type_names.h"

#include "base/checked.h"

/* Each has its mantissa at bit 0, then the exponent, then the sign. */
static const struct {
    const char *name;
    unsigned size, exponent_bits, mantissa_bits, bias;
} floats[] = {
    {"IEEE_F32", 4, 8, 23, 127},      {"IEEE_F64", 8, 11, 52, 1023}, {"IEEE_F16", 2, 5, 10, 15},
    {"FLOAT_BFLOAT16", 2, 8, 7, 127}, {"FLOAT_F8E4M3", 1, 4, 3, 7},  {"FLOAT_F8E5M2", 1, 5, 2, 15},
    {"FLOAT_F6E2M3", 1, 2, 3, 1},     {"FLOAT_F6E3M2", 1, 3, 2, 3},  {"FLOAT_F4E2M1", 1, 2, 1, 1},
    {"VAX_F32", 4, 8, 23, 129},       {"VAX_F64", 8, 11, 52, 1025},
};

static const char *float_name(const h5q_type *t) {
    if (t->bit_offset || t->mantissa_position || t->exponent_position != t->mantissa_bits ||
        t->leading_bit != H5Q_LEADING_IMPLIED || t->sign_position != t->mantissa_bits + t->exponent_bits ||
        t->precision != t->sign_position + 1 || (t->size == 1 && t->order != H5Q_LITTLE_ENDIAN))
        return NULL;
    for (size_t i = 0; i < sizeof floats / sizeof *floats; i++)
        if (t->size == floats[i].size && t->exponent_bits == floats[i].exponent_bits &&
            t->mantissa_bits == floats[i].mantissa_bits && t->exponent_bias == floats[i].bias &&
            (t->order == H5Q_VAX_ORDER) == (floats[i].name[0] == 'V'))
            return floats[i].name;
    return NULL;
}

static const char *order_suffix(const h5q_type *t) {
    return t->order == H5Q_BIG_ENDIAN ? "BE" : t->order == H5Q_LITTLE_ENDIAN ? "LE" : "";
}

static bool append_float_name(text *out, const h5q_type *t, bool is_complex) {
    const char *name = float_name(t);
    if (!name || (is_complex && name[0] != 'I')) return false;
    text_add(out, is_complex ? "H5T_COMPLEX_" : "H5T_");
    text_add(out, name);
    if (t->size > 1) text_add(out, order_suffix(t));
    return true;
}

bool append_standard_name(text *out, const h5q_type *t) {
    if (t->type_class == H5Q_FLOAT) return append_float_name(out, t, false);
    if (t->type_class == H5Q_COMPLEX) return append_float_name(out, t->base, true);
    if ((t->type_class != H5Q_INTEGER && t->type_class != H5Q_BITFIELD) || t->size > 8 ||
        !h5q_is_power_of_two(t->size) || t->precision != 8 * t->size)
        return false;
    text_add(out, t->type_class == H5Q_BITFIELD ? "H5T_STD_B" : t->is_signed ? "H5T_STD_I" : "H5T_STD_U");
    text_unsigned(out, t->precision);
    text_add(out, order_suffix(t));
    return true;
}

bool holds_time(const h5q_type *type) {
    for (size_t i = 0; type->type_class == H5Q_COMPOUND && i < type->member_count; i++)
        if (holds_time(type->members[i].type)) return true;
    return type->type_class == H5Q_TIME || (type->base && holds_time(type->base));
}
