#include "toolkit/compare/numbers.h"

#include "core/base/checked.h"

#include <float.h>
#include <math.h>

/* A number is `bulk` + `rest`, because on some machines a long double cannot hold every 64-bit integer. */
typedef struct {
    long double bulk;
    int rest;
} number;

enum { REST_MASK = (1 << (64 - DBL_MANT_DIG)) - 1 };

static inline number number_at(const number_batch *b, h5q_native native, size_t i) {
    switch (native) {
    case H5Q_INT64:
        return (number){(long double)(b->signed_[i] & ~REST_MASK), (int)(b->signed_[i] & REST_MASK)};
    case H5Q_UINT64:
        return (number){(long double)(b->unsigned_[i] & ~(uint64_t)REST_MASK),
                        (int)(b->unsigned_[i] & REST_MASK)};
    case H5Q_FLOAT32: return (number){b->single[i], 0};
    case H5Q_FLOAT64: return (number){b->twice[i], 0};
    default: return (number){b->extended[i], 0};
    }
}

bool h5q_same_bit_fields(const h5q_type *a, const h5q_type *b) {
    return a->size == b->size && a->is_signed == b->is_signed && a->precision == b->precision &&
           a->bit_offset == b->bit_offset && a->sign_position == b->sign_position &&
           a->exponent_position == b->exponent_position && a->exponent_bits == b->exponent_bits &&
           a->mantissa_position == b->mantissa_position && a->mantissa_bits == b->mantissa_bits &&
           a->exponent_bias == b->exponent_bias && a->leading_bit == b->leading_bit;
}

static bool is_rounded_on_loading(const h5q_type *t) {
    if (t->type_class != H5Q_FLOAT) return t->precision > 64;
    return t->mantissa_bits + (t->leading_bit == H5Q_LEADING_IMPLIED) > LDBL_MANT_DIG;
}

/* Up to 64 of a number's bits from `position` on. */
static uint64_t bits_of(const h5q_type *t, const uint8_t *value, unsigned position) {
    h5q_type field = {.type_class = H5Q_INTEGER,
                      .size = t->size,
                      .native = H5Q_UINT64,
                      .order = t->order,
                      .bit_offset = t->bit_offset + position,
                      .precision = (unsigned)h5q_min(t->precision - position, 64)};
    uint64_t bits = 0;
    h5q_convert(&field, value, 0, 1, H5Q_UINT64, &bits, NULL);
    return bits;
}

static bool same_bits(const h5q_type *const types[2], const element_run *r, size_t i) {
    for (unsigned position = 0; position < types[0]->precision; position += 64)
        if (bits_of(types[0], r->at[0] + i * r->stride[0], position) !=
            bits_of(types[1], r->at[1] + i * r->stride[1], position))
            return false;
    return true;
}

/* The parts are subtracted in an order that gives 0 only for equal numbers. */
static inline long double gap_between(number a, number b) {
    long double near_a = a.bulk + a.rest, near_b = b.bulk + b.rest;
    if (LDBL_MANT_DIG >= 64 || fabsl(near_a) < 0x1p53L || fabsl(near_b) < 0x1p53L)
        return fabsl(near_a - near_b);
    return fabsl((a.bulk - b.bulk) + (a.rest - b.rest));
}

static inline bool exceeds(number a, number b, const tolerance *allowed, distance *d) {
    if (!isfinite(a.bulk) || !isfinite(b.bulk)) {
        bool differs = a.bulk != b.bulk && !(isnan(a.bulk) && isnan(b.bulk));
        if (differs && allowed->rule)
            differs = allowed->rule(allowed->rule_context, a.bulk + a.rest, b.bulk + b.rest);
        d->not_finite += differs;
        return differs;
    }
    long double gap = gap_between(a, b);
    if (gap <= allowed->absolute) return false;
    long double size_a = fabsl(a.bulk + a.rest), size_b = fabsl(b.bulk + b.rest);
    long double relative = gap / (size_a > size_b ? size_a : size_b);
    if (relative <= allowed->relative) return false;
    if (allowed->rule && !allowed->rule(allowed->rule_context, a.bulk + a.rest, b.bulk + b.rest))
        return false;
    h5q_merge_distances(d, &(distance){true, gap, relative, 0});
    return true;
}

void h5q_compare_numbers(const h5q_type *const types[2], const element_run *r, tolerance allowed, distance *d,
                         bool *differs) {
    number_batch batches[2];
    h5q_native natives[2] = {h5q_batch_native(types[0]), h5q_batch_native(types[1])};
    for (int side = 0; side < 2; side++)
        h5q_load_batch(types[side], r->at[side], r->stride[side], r->count, &batches[side]);
    /* Two 128-bit numbers may round to one long double. */
    bool needs_bits = is_rounded_on_loading(types[0]) && h5q_same_bit_fields(types[0], types[1]) &&
                      allowed.absolute == 0 && allowed.relative == 0 && !allowed.rule;
    for (size_t i = 0; i < r->count; i++) {
        number a = number_at(&batches[0], natives[0], i), b = number_at(&batches[1], natives[1], i);
        differs[i] |= exceeds(a, b, &allowed, d) ||
                      (needs_bits && a.bulk != 0 && !isnan(a.bulk) && !same_bits(types, r, i));
    }
}

void h5q_merge_distances(distance *into, const distance *from) {
    into->is_measured |= from->is_measured;
    if (from->absolute > into->absolute) into->absolute = from->absolute;
    if (from->relative > into->relative) into->relative = from->relative;
    into->not_finite = h5q_add(into->not_finite, from->not_finite);
}
