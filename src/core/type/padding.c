#include "core/type/padding.h"

#include "core/type/bit_field.h"
#include "core/type/number.h"

enum { X87_PRECISION = 80 };

static bool is_padded_number(const h5q_type *t) {
    if (t->type_class == H5Q_FLOAT && t->precision == X87_PRECISION) return false;
    return h5q_is_number(t) && t->precision < 8 * t->size;
}

bool h5q_has_padding(const h5q_type *type) {
    if (type->type_class == H5Q_ARRAY || type->type_class == H5Q_COMPLEX) return h5q_has_padding(type->base);
    if (type->type_class != H5Q_COMPOUND) return is_padded_number(type);
    for (size_t i = 0; i < type->member_count; i++)
        if (h5q_has_padding(type->members[i].type)) return true;
    return false;
}

/* Whether the bits from `start` up to `end` are all zeros, or else all ones if those are allowed. */
static bool is_blank(const h5q_type *t, const uint8_t *number, uint64_t start, uint64_t end,
                     bool allows_ones) {
    bool all_zeros = true, all_ones = allows_ones;
    for (uint64_t at = start; at < end && (all_zeros || all_ones); at = (at / 8 + 1) * 8) {
        unsigned count = (unsigned)h5q_min(end - at, 8 - at % 8);
        uint64_t bits = (uint64_t)number[h5q_byte_index(t, at / 8)] >> at % 8 & h5q_low_bits(count);
        all_zeros &= bits == 0;
        all_ones &= bits == h5q_low_bits(count);
    }
    return all_zeros || all_ones;
}

static bool values_hold_data(const h5q_type *t, const uint8_t *values, size_t stride, size_t count) {
    for (size_t i = 0; t->type_class == H5Q_COMPOUND && i < t->member_count; i++)
        if (values_hold_data(t->members[i].type, values + t->members[i].offset, stride, count)) return true;
    if (t->type_class == H5Q_COMPOUND || !h5q_has_padding(t)) return false;

    unsigned end = t->bit_offset + t->precision;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *value = values + i * stride;
        if (!h5q_is_number(t)) {
            if (h5q_padding_holds_data(t->base, value, t->size / t->base->size)) return true;
            continue;
        }
        bool is_negative = t->type_class != H5Q_FLOAT && t->is_signed && h5q_get_field(t, value, end - 1, 1);
        if (!is_blank(t, value, 0, t->bit_offset, t->pads_low) ||
            !is_blank(t, value, end, 8 * (uint64_t)t->size, t->pads_high || is_negative))
            return true;
    }
    return false;
}

bool h5q_padding_holds_data(const h5q_type *type, const uint8_t *elements, size_t count) {
    return count && values_hold_data(type, elements, type->size, count);
}
