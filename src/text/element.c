#include "text/element.h"

#include <string.h>

bool is_number(const h5q_type *type) {
    return type->type_class == H5Q_INTEGER || type->type_class == H5Q_FLOAT || type->type_class == H5Q_TIME ||
           type->type_class == H5Q_BITFIELD || type->type_class == H5Q_ENUM;
}

const h5q_type *array_base(const h5q_type *type) {
    while (type->type_class == H5Q_ARRAY) type = type->base;
    return type;
}

bool is_half(const h5q_type *type) {
    return type->type_class == H5Q_FLOAT && type->size == 2 && type->order != H5Q_VAX_ORDER &&
           type->sign_position == 15 && type->exponent_position == 10 && type->exponent_bits == 5 &&
           type->mantissa_bits == 10 && type->exponent_bias == 15 && type->leading_bit == H5Q_LEADING_IMPLIED;
}

size_t size_of_native(h5q_native native) {
    static const size_t sizes[] = {
        [H5Q_INT8] = 1,
        [H5Q_INT16] = 2,
        [H5Q_INT32] = 4,
        [H5Q_INT64] = 8,
        [H5Q_UINT8] = 1,
        [H5Q_UINT16] = 2,
        [H5Q_UINT32] = 4,
        [H5Q_UINT64] = 8,
        [H5Q_FLOAT32] = 4,
        [H5Q_FLOAT64] = 8,
        [H5Q_LONG_DOUBLE] = sizeof(long double),
    };
    return sizes[native];
}

h5q_native native_in_dump(const h5q_type *type) {
    if (type->order != H5Q_VAX_ORDER || type->size > sizeof(double)) return type->native;
    return type->size > sizeof(float) ? H5Q_FLOAT64 : H5Q_FLOAT32;
}

static bool has_member(const h5q_type *type, const char *name, uint8_t value) {
    for (const h5q_member *m = type->members; m < type->members + type->member_count; m++)
        if (strcmp(m->name, name) == 0 && *(const uint8_t *)m->value == value) return true;
    return false;
}

bool is_boolean(const h5q_type *type) {
    return type->type_class == H5Q_ENUM && type->size == 1 && type->member_count == 2 &&
           has_member(type, "FALSE", 0) && has_member(type, "TRUE", 1);
}

size_t unpadded_length(const h5q_type *type, const uint8_t *bytes, size_t size) {
    if (!size) return 0;
    if (type->is_variable || type->padding == H5Q_NULL_TERMINATED) return strnlen((const char *)bytes, size);
    /* Space-padded strings that were never written hold zeros. */
    while (size && (!bytes[size - 1] || (type->padding == H5Q_SPACE_PADDED && bytes[size - 1] == ' ')))
        size--;
    return size;
}
