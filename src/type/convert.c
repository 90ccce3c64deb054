#include "type/convert.h"

#include "base/checked.h"
#include "base/memory.h"
#include "format/indirect.h"
#include "type/number.h"

#include <stdlib.h>
#include <string.h>

static bool same_number(const h5q_type *a, const h5q_type *b) {
    if (a->is_native && b->is_native) return a->native == b->native;
    return a->order == b->order && a->is_signed == b->is_signed && a->precision == b->precision &&
           a->bit_offset == b->bit_offset && a->sign_position == b->sign_position &&
           a->exponent_position == b->exponent_position && a->exponent_bits == b->exponent_bits &&
           a->mantissa_position == b->mantissa_position && a->mantissa_bits == b->mantissa_bits &&
           a->exponent_bias == b->exponent_bias && a->leading_bit == b->leading_bit;
}

static bool same_members(const h5q_type *a, const h5q_type *b) {
    for (size_t i = 0; i < a->member_count; i++) {
        const h5q_member *x = &a->members[i], *y = &b->members[i];
        if (strcmp(x->name, y->name) != 0 || x->offset != y->offset) return false;
        if (x->type ? !h5q_same_type(x->type, y->type) : memcmp(x->value, y->value, a->size) != 0)
            return false;
    }
    return true;
}

static bool same_dims(const h5q_type *a, const h5q_type *b) {
    return a->rank == b->rank && (!a->rank || memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) == 0);
}

bool h5q_same_type(const h5q_type *a, const h5q_type *b) {
    if (a == b) return true;
    if (a->type_class != b->type_class || a->size != b->size || a->is_variable != b->is_variable)
        return false;
    if (a->is_variable) return true;
    return same_number(a, b) && a->padding == b->padding && a->reference_form == b->reference_form &&
           same_dims(a, b) && a->member_count == b->member_count && same_members(a, b) &&
           (!a->base || h5q_same_type(a->base, b->base));
}

static const h5q_member *member_named(const h5q_type *t, const char *name) {
    for (size_t i = 0; i < t->member_count; i++)
        if (strcmp(t->members[i].name, name) == 0) return &t->members[i];
    return NULL;
}

static bool can_convert(const h5q_type *from, const h5q_type *to) {
    if (h5q_same_type(from, to)) return true;
    if (h5q_is_number(from) && h5q_is_number(to)) return true;
    if (from->type_class != to->type_class) return false;
    if (to->type_class == H5Q_STRING) return from->is_variable == to->is_variable;
    if (to->type_class == H5Q_SEQUENCE) return h5q_same_type(from->base, to->base);
    if (to->type_class == H5Q_ARRAY || to->type_class == H5Q_COMPLEX)
        return same_dims(from, to) && can_convert(from->base, to->base);
    for (size_t i = 0; i < to->member_count; i++) {
        const h5q_member *source = member_named(from, to->members[i].name);
        if (source && !can_convert(source->type, to->members[i].type)) return false;
    }
    return to->type_class == H5Q_COMPOUND;
}

bool h5q_check_conversion(const h5q_type *from, const h5q_type *to, h5q_error *err) {
    return can_convert(from, to) ||
           h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "its datatype cannot be converted");
}

static void convert_string(const h5q_type *from, const uint8_t *in, const h5q_type *to, uint8_t *out) {
    size_t length = from->padding == H5Q_SPACE_PADDED ? from->size : strnlen((const char *)in, from->size);
    while (from->padding == H5Q_SPACE_PADDED && length && in[length - 1] == ' ') length--;
    length = h5q_min(length, to->size - (to->padding == H5Q_NULL_TERMINATED));
    memcpy(out, in, length);
    memset(out + length, to->padding == H5Q_SPACE_PADDED ? ' ' : 0, to->size - length);
}

/* The value stays in its heap; only the width of its address differs between the two files. An address that
 * does not fit becomes the undefined one. */
static void convert_variable(const h5q_type *from, const uint8_t *in, const h5q_type *to, uint8_t *out) {
    h5q_variable variable = h5q_decode_variable(from, in);
    unsigned width = (unsigned)to->size - 8;
    h5q_store_le(out, 4, variable.count);
    h5q_store_le(out + 4, width, h5q_min(variable.id.collection, h5q_low_bits(8 * width)));
    h5q_store_le(out + 4 + width, 4, variable.id.index);
}

/* Members pair up by name. A value with no counterpart becomes all ones, as in libhdf5. */
static void convert_enum(const h5q_type *from, const uint8_t *in, const h5q_type *to, uint8_t *out) {
    const h5q_member *match = NULL;
    for (size_t i = 0; i < from->member_count && !match; i++)
        if (memcmp(from->members[i].value, in, from->size) == 0)
            match = member_named(to, from->members[i].name);
    if (match)
        memcpy(out, match->value, to->size);
    else
        memset(out, 0xff, to->size);
}

static bool convert(const h5q_type *from, const uint8_t *in, const h5q_type *to, uint8_t *out, size_t count);

static void convert_compound(const h5q_type *from, const uint8_t *in, const h5q_type *to, uint8_t *out) {
    memset(out, 0, to->size);
    for (const h5q_member *m = to->members; m < to->members + to->member_count; m++) {
        const h5q_member *source = member_named(from, m->name);
        if (source) convert(source->type, in + source->offset, m->type, out + m->offset, 1);
    }
}

typedef void element_fn(const h5q_type *from, const uint8_t *in, const h5q_type *to, uint8_t *out);

static element_fn *element_converter(const h5q_type *to) {
    switch (to->type_class) {
    case H5Q_ENUM: return convert_enum;
    case H5Q_COMPOUND: return convert_compound;
    case H5Q_SEQUENCE: return convert_variable;
    default: return to->is_variable ? convert_variable : convert_string;
    }
}

/* False if a number was out of range. */
static bool convert(const h5q_type *from, const uint8_t *in, const h5q_type *to, uint8_t *out, size_t count) {
    if (h5q_same_type(from, to)) {
        memcpy(out, in, count * to->size);
        return true;
    }
    bool by_name = from->type_class == H5Q_ENUM && to->type_class == H5Q_ENUM;
    if (h5q_is_number(to) && !by_name) return h5q_convert_numbers(from, in, from->size, to, out, count);
    if (to->type_class == H5Q_ARRAY || to->type_class == H5Q_COMPLEX)
        return convert(from->base, in, to->base, out, count * (to->size / to->base->size));
    element_fn *convert_element = element_converter(to);
    for (; count--; in += from->size, out += to->size) convert_element(from, in, to, out);
    return true;
}

void h5q_set_range_error(h5q_error *err) {
    h5q_set_error(err, H5Q_RANGE, H5Q_NO_ADDRESS, "a value does not fit the requested type");
}

bool h5q_apply_conversion(const h5q_conversion *conversion, const uint8_t *in, uint8_t *out, size_t count,
                          h5q_error *err) {
    uint8_t *between = conversion->then ? h5q_alloc(h5q_mul(count, conversion->to->size), err) : NULL;
    if (conversion->then && !between) return false;
    if (!convert(conversion->from, in, conversion->to, between ? between : out, count) &&
        conversion->reports_range)
        h5q_set_range_error(err);
    bool converted = !between || h5q_apply_conversion(conversion->then, between, out, count, err);
    free(between);
    return converted;
}
