/* The steps of number_batch.h with NEON, four numbers at a time. */
#include "cli/text/number/number_cells.h"
#include "core/base/cpu.h"

#ifdef H5Q_NEON
#include "cli/text/number/powers_of_ten.h"

#include <arm_neon.h>

#define TARGET
#define LANES 4
#include "cli/text/number/number_batch.h"

KERNEL ints times(ints value, int factor) {
    return value * factor;
}

KERNEL ints absolute(ints value) {
    return (ints)vabsq_s32((int32x4_t)value);
}

KERNEL ints four_digits(ints value) {
    ints hundreds = value * 5243 >> 19;
    uint16x8_t twos = (uint16x8_t)(hundreds | (value - hundreds * 100) << 16);
    uint16x8_t tens = twos * 103 >> 10;
    return (ints)(tens | (twos - tens * 10) << 8);
}

KERNEL void store_digits(void *out, size_t stride, ints high, ints middle, ints low) {
    int32x4x4_t words = {{(int32x4_t)high, (int32x4_t)middle, (int32x4_t)low, (int32x4_t)low}};
    int32_t transposed[LANES][4];
    vst4q_s32(transposed[0], words);
    for (size_t i = 0; i < LANES; i++) memcpy((char *)out + i * stride, transposed[i], sizeof transposed[i]);
}

/* The low halves of four 64-bit lanes. */
KERNEL ints join(int64x2_t first, int64x2_t second) {
    return (ints)vuzp1q_s32((int32x4_t)first, (int32x4_t)second);
}

KERNEL ints narrow(float64x2_t first, float64x2_t second) {
    return join(vcvtq_s64_f64(first), vcvtq_s64_f64(second));
}

/* -1 in each lane whose double has its sign bit set, as a comparison's result does. */
KERNEL ints narrow_signs(float64x2_t first, float64x2_t second) {
    return join((int64x2_t)first >> 63, (int64x2_t)second >> 63);
}

KERNEL void mark_unfit(batch *b, size_t at, uint64x2_t first_fits, uint64x2_t second_fits) {
    ints bits = ~join((int64x2_t)first_fits, (int64x2_t)second_fits) & (ints){1, 2, 4, 8};
    b->unfit |= (uint64_t)vaddvq_s32((int32x4_t)bits) << at;
}

/* The quotients of whole numbers. The half keeps the product clear of rounding. */
KERNEL float64x2_t divide(float64x2_t value, double divisor) {
    return vrndmq_f64(vfmaq_n_f64(vdupq_n_f64(0.5 / divisor), value, 1 / divisor));
}

/* What is left of `value` without `quotient` times 10^4. */
KERNEL float64x2_t rest(float64x2_t value, float64x2_t quotient) {
    return vfmaq_n_f64(value, quotient, -1e4);
}

/* Integers come as doubles, which hold twelve digits exactly and make them easy to split. */
KERNEL void split_all_integers(batch *b, const double *values, size_t count) {
    const float64x2_t largest = vdupq_n_f64(1e12 - 1);
    for (size_t i = 0; i < count; i += LANES) {
        float64x2_t first = vld1q_f64(values + i), second = vld1q_f64(values + i + 2);
        mark_unfit(b, i, vcaleq_f64(first, largest), vcaleq_f64(second, largest));
        float64x2_t x = vminq_f64(vabsq_f64(first), largest), y = vminq_f64(vabsq_f64(second), largest);
        float64x2_t x4 = divide(x, 1e4), y4 = divide(y, 1e4), x8 = divide(x, 1e8), y8 = divide(y, 1e8);
        b->parts[i / LANES] = (parts){narrow(x8, y8), narrow(rest(x4, x8), rest(y4, y8)),
                                      narrow(rest(x, x4), rest(y, y4)), narrow_signs(first, second)};
    }
}

typedef struct {
    float64x2_t digits;
    int64x2_t exponent;
    uint64x2_t fits;
} rounded;

/* As round_to_six in general.c, to which near-ties and all but ordinary values and zero are left. */
KERNEL rounded round_to_six(float64x2_t value) {
    const float64x2_t one = vdupq_n_f64(1);
    float64x2_t size = vabsq_f64(value);
    uint64x2_t is_ordinary = vcgtq_f64(size, one * 1e-290) & vcltq_f64(size, one * 1e290);
    int64x2_t binary = ((int64x2_t)vbslq_f64(is_ordinary, size, one) >> 52) - 1023;
    int64x2_t guess = vmull_n_s32(vmovn_s64(binary), 78913) >> 18; /* times log10(2) */

    float64x2_t scale = {power_of_ten(5 - (int)guess[0]), power_of_ten(5 - (int)guess[1])};
    float64x2_t scaled = size * scale;
    uint64x2_t has_seven = vcgeq_f64(scaled, one * 999999.75);
    scaled = vbslq_f64(has_seven, scaled * 0.1, scaled);

    float64x2_t nearest = vrndnq_f64(scaled);
    uint64x2_t is_certain = vcaleq_f64(scaled - nearest, one * (0.5 - 1e-8)) & vcltq_f64(nearest, one * 1e6);
    return (rounded){.digits = vminnmq_f64(nearest, one * 999999),
                     .exponent = guess - (int64x2_t)has_seven,
                     .fits = is_certain & (is_ordinary | vceqzq_f64(size))};
}

KERNEL void split_all_floats(batch *b, double *values, size_t count) {
    for (size_t i = 0; i < count; i += LANES) {
        float64x2_t first = vld1q_f64(values + i), second = vld1q_f64(values + i + 2);
        rounded x = round_to_six(first), y = round_to_six(second);
        mark_unfit(b, i, x.fits, y.fits);
        float64x2_t x4 = divide(x.digits, 1e4), y4 = divide(y.digits, 1e4);
        b->parts[i / LANES] = (parts){narrow(x4, y4), narrow(rest(x.digits, x4), rest(y.digits, y4)),
                                      join(x.exponent, y.exponent), narrow_signs(first, second)};
    }
}

KERNEL void apply_mask(const shuffle_mask *mask, const uint8_t *digits, char *out) {
    uint8x16_t shuffled = vqtbl1q_u8(vld1q_u8(digits), vld1q_u8(mask->source));
    vst1q_u8((uint8_t *)out, shuffled | vld1q_u8(mask->literal));
}

number_cells_fn *vector_number_cells(h5q_native type) {
    return batch_functions[type];
}

bool spell_rows_with_vectors(const uint64_t *values, size_t count, digit_row *rows) {
    batch_rows(values, count, rows);
    return true;
}
#endif
