#include "cli/ddl/type_names.h"

#define BOTH_ORDERS(stem, type_class, size, ...)                                                             \
    {stem "LE", type_class, size, H5Q_LITTLE_ENDIAN, __VA_ARGS__}, {                                         \
        stem "BE", type_class, size, H5Q_BIG_ENDIAN, __VA_ARGS__                                             \
    }

const predefined_type predefined_types[] = {
    BOTH_ORDERS("H5T_STD_I8", H5Q_INTEGER, 1, .is_signed = true),
    BOTH_ORDERS("H5T_STD_I16", H5Q_INTEGER, 2, .is_signed = true),
    BOTH_ORDERS("H5T_STD_I32", H5Q_INTEGER, 4, .is_signed = true),
    BOTH_ORDERS("H5T_STD_I64", H5Q_INTEGER, 8, .is_signed = true),
    BOTH_ORDERS("H5T_STD_U8", H5Q_INTEGER, 1, .is_signed = false),
    BOTH_ORDERS("H5T_STD_U16", H5Q_INTEGER, 2, .is_signed = false),
    BOTH_ORDERS("H5T_STD_U32", H5Q_INTEGER, 4, .is_signed = false),
    BOTH_ORDERS("H5T_STD_U64", H5Q_INTEGER, 8, .is_signed = false),
    BOTH_ORDERS("H5T_STD_B8", H5Q_BITFIELD, 1, .is_signed = false),
    BOTH_ORDERS("H5T_STD_B16", H5Q_BITFIELD, 2, .is_signed = false),
    BOTH_ORDERS("H5T_STD_B32", H5Q_BITFIELD, 4, .is_signed = false),
    BOTH_ORDERS("H5T_STD_B64", H5Q_BITFIELD, 8, .is_signed = false),

    /* The last three numbers are the bits of the exponent, those of the mantissa, and the bias. */
    BOTH_ORDERS("H5T_IEEE_F16", H5Q_FLOAT, 2, false, 5, 10, 15),
    BOTH_ORDERS("H5T_IEEE_F32", H5Q_FLOAT, 4, false, 8, 23, 127),
    BOTH_ORDERS("H5T_IEEE_F64", H5Q_FLOAT, 8, false, 11, 52, 1023),
    BOTH_ORDERS("H5T_COMPLEX_IEEE_F16", H5Q_COMPLEX, 2, false, 5, 10, 15),
    BOTH_ORDERS("H5T_COMPLEX_IEEE_F32", H5Q_COMPLEX, 4, false, 8, 23, 127),
    BOTH_ORDERS("H5T_COMPLEX_IEEE_F64", H5Q_COMPLEX, 8, false, 11, 52, 1023),
    BOTH_ORDERS("H5T_FLOAT_BFLOAT16", H5Q_FLOAT, 2, false, 8, 7, 127),
    {"H5T_FLOAT_F8E4M3", H5Q_FLOAT, 1, H5Q_LITTLE_ENDIAN, false, 4, 3, 7},
    {"H5T_FLOAT_F8E5M2", H5Q_FLOAT, 1, H5Q_LITTLE_ENDIAN, false, 5, 2, 15},
    {"H5T_FLOAT_F6E2M3", H5Q_FLOAT, 1, H5Q_LITTLE_ENDIAN, false, 2, 3, 1},
    {"H5T_FLOAT_F6E3M2", H5Q_FLOAT, 1, H5Q_LITTLE_ENDIAN, false, 3, 2, 3},
    {"H5T_FLOAT_F4E2M1", H5Q_FLOAT, 1, H5Q_LITTLE_ENDIAN, false, 2, 1, 1},
    {"H5T_VAX_F32", H5Q_FLOAT, 4, H5Q_VAX_ORDER, false, 8, 23, 129},
    {"H5T_VAX_F64", H5Q_FLOAT, 8, H5Q_VAX_ORDER, false, 11, 52, 1025},
    {0},
};

const char *const padding_names[] = {[H5Q_NULL_TERMINATED] = "H5T_STR_NULLTERM",
                                     [H5Q_NULL_PADDED] = "H5T_STR_NULLPAD",
                                     [H5Q_SPACE_PADDED] = "H5T_STR_SPACEPAD"};
const char *const character_set_names[] = {"H5T_CSET_ASCII", "H5T_CSET_UTF8"};
const char *const reference_names[] = {[H5Q_OLD_OBJECT_REF] = "H5T_STD_REF_OBJECT",
                                       [H5Q_OLD_REGION_REF] = "H5T_STD_REF_DSETREG",
                                       [H5Q_ANY_REF] = "H5T_STD_REF"};

static bool has_predefined_layout(const h5q_type *t) {
    if (t->type_class == H5Q_INTEGER || t->type_class == H5Q_BITFIELD) return t->precision == 8 * t->size;
    return t->type_class == H5Q_FLOAT && !t->bit_offset && !t->mantissa_position &&
           t->leading_bit == H5Q_LEADING_IMPLIED && t->exponent_position == t->mantissa_bits &&
           t->sign_position == t->mantissa_bits + t->exponent_bits && t->precision == t->sign_position + 1;
}

const char *predefined_name(const h5q_type *type) {
    const h5q_type *number = type->type_class == H5Q_COMPLEX ? type->base : type;
    if (!has_predefined_layout(number)) return NULL;
    bool is_signed = number->type_class == H5Q_INTEGER && number->is_signed;
    for (const predefined_type *p = predefined_types; p->name; p++)
        if (p->type_class == type->type_class && p->size == number->size && p->order == number->order &&
            p->is_signed == is_signed && p->exponent_bits == number->exponent_bits &&
            p->mantissa_bits == number->mantissa_bits && p->exponent_bias == number->exponent_bias)
            return p->name;
    return NULL;
}

bool holds_time(const h5q_type *type) {
    for (size_t i = 0; type->type_class == H5Q_COMPOUND && i < type->member_count; i++)
        if (holds_time(type->members[i].type)) return true;
    return type->type_class == H5Q_TIME || (type->base && holds_time(type->base));
}

uint64_t size_in_memory(const h5q_type *t) {
    static const uint64_t references[] = {
        [H5Q_OLD_OBJECT_REF] = 8, [H5Q_OLD_REGION_REF] = 12, [H5Q_ANY_REF] = 64};
    uint64_t size = t->size;
    if (!t->indirect) return size;
    if (t->type_class == H5Q_REFERENCE) return references[t->reference_form];
    if (t->type_class == H5Q_ARRAY) return size / t->base->size * size_in_memory(t->base);
    if (t->type_class != H5Q_COMPOUND) return t->is_variable ? 8 : 16;
    for (size_t i = 0; i < t->member_count; i++)
        size += size_in_memory(t->members[i].type) - t->members[i].type->size;
    return size;
}
