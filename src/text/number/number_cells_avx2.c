/* Number cells by the batch. Each number is split into three parts of four digits, the parts are turned into
 * digits and a mask, and the digits are shuffled into place. The steps are separate loops because short
 * ones overlap better in the processor. A number that fits no mask takes the portable way. */
#include "base/checked.h"
#include "base/cpu.h"
#include "text/number/number_cells.h"

#ifdef H5Q_AVX2
#include "text/number/powers_of_ten.h"
#include "text/number/shuffle_masks.h"

#include <immintrin.h>
#include <string.h>

#define KERNEL H5Q_AVX2 H5Q_KERNEL

enum { LANES = 8, BATCH = 64 };

typedef int32_t ints __attribute__((vector_size(32)));

/* Of eight numbers. A float's third part is its exponent. */
typedef struct {
    ints high, middle, low, negative;
} parts;

typedef struct {
    parts parts[BATCH / LANES];
    __m128i digits[BATCH];
    int32_t masks[BATCH];
    uint64_t unfit; /* a bit for each number that has no mask */
} batch;

/* For values and factors below 2^15; quicker than a full multiplication. */
KERNEL ints times(ints value, int factor) {
    return (ints)_mm256_madd_epi16((__m256i)value, _mm256_set1_epi32(factor));
}

/* The digits of values below 10^4, one to a byte; see eight_digits in integer.h. */
KERNEL ints four_digits(ints value) {
    ints hundreds = times(value, 5243) >> 19;
    ints twos = hundreds | (value - times(hundreds, 100)) << 16;
    ints tens = (ints)_mm256_mulhi_epu16((__m256i)twos, _mm256_set1_epi16(6554));
    return tens | (twos - (ints)_mm256_maddubs_epi16((__m256i)tens, _mm256_set1_epi16(10))) << 8;
}

/* Transpose three words of digits for each of eight numbers. */
KERNEL void store_digits(batch *b, size_t at, ints high, ints middle, ints low, ints masks) {
    __m256i pairs_0 = _mm256_unpacklo_epi32((__m256i)high, (__m256i)middle),
            pairs_2 = _mm256_unpackhi_epi32((__m256i)high, (__m256i)middle);
    __m256i lows_0 = _mm256_unpacklo_epi32((__m256i)low, (__m256i)low),
            lows_2 = _mm256_unpackhi_epi32((__m256i)low, (__m256i)low);
    __m128i *out = b->digits + at;
    _mm256_storeu2_m128i(out + 4, out + 0, _mm256_unpacklo_epi64(pairs_0, lows_0));
    _mm256_storeu2_m128i(out + 5, out + 1, _mm256_unpackhi_epi64(pairs_0, lows_0));
    _mm256_storeu2_m128i(out + 6, out + 2, _mm256_unpacklo_epi64(pairs_2, lows_2));
    _mm256_storeu2_m128i(out + 7, out + 3, _mm256_unpackhi_epi64(pairs_2, lows_2));
    masks *= (int)sizeof(shuffle_mask);
    memcpy(b->masks + at, &masks, sizeof masks);
}

KERNEL ints join(__m128i first, __m128i second) {
    return (ints)_mm256_set_m128i(second, first);
}

KERNEL __m256d magnitude_of(__m256d x) {
    return _mm256_andnot_pd(_mm256_set1_pd(-0.0), x);
}

/* -1 in each lane whose double has its sign bit set, as a comparison's result does. */
KERNEL ints narrow_signs(__m256d first, __m256d second) {
    __m256 highs =
        _mm256_shuffle_ps(_mm256_castpd_ps(first), _mm256_castpd_ps(second), _MM_SHUFFLE(3, 1, 3, 1));
    return (ints)_mm256_permute4x64_epi64(_mm256_castps_si256(highs), _MM_SHUFFLE(3, 1, 2, 0)) >> 31;
}

KERNEL void mark_unfit(batch *b, size_t at, __m256d first, __m256d second) {
    b->unfit |= (uint64_t)(_mm256_movemask_pd(first) | _mm256_movemask_pd(second) << 4) << at;
}

/* The quotients of whole numbers. The half keeps the product clear of rounding. */
KERNEL __m256d divide(__m256d value, double divisor) {
    return _mm256_floor_pd(
        _mm256_fmadd_pd(value, _mm256_set1_pd(1 / divisor), _mm256_set1_pd(0.5 / divisor)));
}

KERNEL ints narrow(__m256d first, __m256d second) {
    return join(_mm256_cvttpd_epi32(first), _mm256_cvttpd_epi32(second));
}

/* What is left of `value` without `quotient` times 10^4. */
KERNEL __m256d rest(__m256d value, __m256d quotient) {
    return _mm256_fnmadd_pd(quotient, _mm256_set1_pd(1e4), value);
}

/* Integers come as doubles, which hold twelve digits exactly and make them easy to split. */
KERNEL void split_integers(batch *b, size_t at, __m256d first, __m256d second) {
    __m256d x = magnitude_of(first), y = magnitude_of(second), limit = _mm256_set1_pd(1e12);
    mark_unfit(b, at, _mm256_cmp_pd(x, limit, _CMP_GE_OQ), _mm256_cmp_pd(y, limit, _CMP_GE_OQ));
    x = _mm256_min_pd(x, limit - 1), y = _mm256_min_pd(y, limit - 1);
    __m256d x4 = divide(x, 1e4), y4 = divide(y, 1e4), x8 = divide(x, 1e8), y8 = divide(y, 1e8);
    b->parts[at / LANES] = (parts){narrow(x8, y8), narrow(rest(x4, x8), rest(y4, y8)),
                                   narrow(rest(x, x4), rest(y, y4)), narrow_signs(first, second)};
}

KERNEL void spell_integers(batch *b, size_t at) {
    parts p = b->parts[at / LANES];
    ints has_high = p.high > 0, has_more = (p.high | p.middle) > 0;
    ints leading = p.high | (p.middle & ~has_high) | (p.low & ~has_more);
    ints more_digits = -(4 * (has_high + has_more) + (leading > 9) + (leading > 99) + (leading > 999));
    store_digits(b, at, four_digits(p.high), four_digits(p.middle), four_digits(p.low),
                 2 * more_digits - p.negative);
}

/* Scale four floats in place to six or seven digits before the point, by a guess at their exponents. A value
 * that is not ordinary becomes NaN, but for zero. */
KERNEL void scale_floats(double *values, int32_t *guesses) {
    const __m256d one = _mm256_set1_pd(1);
    __m256d value = _mm256_load_pd(values), size = magnitude_of(value);
    __m256d is_ordinary = _mm256_and_pd(_mm256_cmp_pd(size, one * 1e-290, _CMP_GT_OQ),
                                        _mm256_cmp_pd(size, one * 1e290, _CMP_LT_OQ));
    __m256d is_unusual = _mm256_andnot_pd(is_ordinary, _mm256_cmp_pd(size, _mm256_setzero_pd(), _CMP_NEQ_UQ));
    __m256i binary = _mm256_srli_epi64(_mm256_castpd_si256(_mm256_blendv_pd(one, size, is_ordinary)), 52);
    ints guess = (ints)_mm256_mullo_epi32((__m256i)((ints)binary - 1023), _mm256_set1_epi32(78913)) >> 18;
    __m256d scale = {power_of_ten(5 - guess[0]), power_of_ten(5 - guess[2]), power_of_ten(5 - guess[4]),
                     power_of_ten(5 - guess[6])};
    _mm256_store_pd(values, _mm256_or_pd(value * scale, is_unusual));
    guess = (ints)_mm256_permutevar8x32_epi32((__m256i)guess, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0));
    memcpy(guesses, &guess, 4 * sizeof *guesses);
}

typedef struct {
    __m256d digits, has_seven, unfit;
} rounded;

/* As round_to_six in general.c, to which near-ties and NaN are left. */
KERNEL rounded round_to_six(__m256d scaled) {
    const __m256d one = _mm256_set1_pd(1);
    __m256d has_seven = _mm256_cmp_pd(scaled, one * 999999.75, _CMP_GE_OQ);
    scaled = _mm256_blendv_pd(scaled, scaled * 0.1, has_seven);
    __m256d nearest = _mm256_round_pd(scaled, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
    __m256d in_doubt = _mm256_cmp_pd(magnitude_of(scaled - nearest), one * (0.5 - 1e-8), _CMP_NLE_UQ);
    return (rounded){_mm256_min_pd(nearest, one * 999999), has_seven,
                     _mm256_or_pd(in_doubt, _mm256_cmp_pd(nearest, one * 1e6, _CMP_GE_OQ))};
}

KERNEL void split_floats(batch *b, size_t at, __m256d first, __m256d second, const int32_t *guesses) {
    rounded x = round_to_six(magnitude_of(first)), y = round_to_six(magnitude_of(second));
    mark_unfit(b, at, x.unfit, y.unfit);
    __m256d x4 = divide(x.digits, 1e4), y4 = divide(y.digits, 1e4);
    ints exponent =
        (ints)_mm256_load_si256((const __m256i *)guesses) - narrow_signs(x.has_seven, y.has_seven);
    b->parts[at / LANES] = (parts){narrow(x4, y4), narrow(rest(x.digits, x4), rest(y.digits, y4)), exponent,
                                   narrow_signs(first, second)};
}

KERNEL void spell_floats(batch *b, size_t at) {
    parts p = b->parts[at / LANES];
    ints high = four_digits(p.high), low = four_digits(p.middle), exponent = p.low;
    ints more_digits =
        -(((high >> 24 | low) > 0) + (low > 0) + (low > 0xff) + (low > 0xffff) + (low > 0xffffff));
    ints size = (ints)_mm256_abs_epi32((__m256i)exponent),
         is_plain = (exponent >= -4) & (exponent < FLOAT_DIGITS);
    ints form = (is_plain & (exponent + 4)) | (~is_plain & (FORM_PLUS_2 - (exponent < 0) - 2 * (size > 99)));
    store_digits(b, at, high, low, four_digits(size),
                 (times(form, FLOAT_DIGITS) + more_digits) * 2 - p.negative);
}

KERNEL void analyse_floats(batch *b, double *values, size_t count) {
    _Alignas(32) int32_t guesses[BATCH];
    for (size_t i = 0; i < count; i += LANES / 2) scale_floats(values + i, guesses + i);
    for (size_t i = 0; i < count; i += LANES)
        split_floats(b, i, _mm256_load_pd(values + i), _mm256_load_pd(values + i + 4), guesses + i);
    for (size_t i = 0; i < count; i += LANES) spell_floats(b, i);
}

KERNEL void analyse_integers(batch *b, const double *values, size_t count) {
    for (size_t i = 0; i < count; i += LANES)
        split_integers(b, i, _mm256_load_pd(values + i), _mm256_load_pd(values + i + 4));
    for (size_t i = 0; i < count; i += LANES) spell_integers(b, i);
}

KERNEL uint32_t stamp(const batch *b, size_t i, const shuffle_mask *masks, char *base, uint32_t at) {
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it cannot see vector stores */
    const shuffle_mask *s = (const shuffle_mask *)((const char *)masks + b->masks[i]);
    __m128i shuffled = _mm_shuffle_epi8(b->digits[i], _mm_load_si128((const __m128i *)s->source));
    _mm_storeu_si128((__m128i *)(base + at),
                     _mm_or_si128(shuffled, _mm_load_si128((const __m128i *)s->literal)));
    return at + s->literal[15];
}

#define LOAD(c_type)                                                                                         \
    for (size_t i = 0; i < count; i++) {                                                                     \
        c_type number;                                                                                       \
        memcpy(&number, numbers + i * stride, sizeof number);                                                \
        values[i] = (double)number;                                                                          \
    }

KERNEL void load(h5q_native type, const uint8_t *numbers, size_t stride, size_t count, double *values) {
    switch (type) {
    case H5Q_INT8: LOAD(int8_t) break;
    case H5Q_INT16: LOAD(int16_t) break;
    case H5Q_INT32: LOAD(int32_t) break;
    case H5Q_INT64: LOAD(int64_t) break;
    case H5Q_UINT8: LOAD(uint8_t) break;
    case H5Q_UINT16: LOAD(uint16_t) break;
    case H5Q_UINT32: LOAD(uint32_t) break;
    case H5Q_UINT64: LOAD(uint64_t) break;
    case H5Q_FLOAT32: LOAD(float) break;
    default: LOAD(double)
    }
}

KERNEL uint32_t batch_cells(h5q_native type, const uint8_t *numbers, size_t stride, size_t count, char *base,
                            uint32_t at, uint32_t *starts) {
    _Alignas(32) double values[BATCH + LANES];
    batch b;
    b.unfit = 0;
    load(type, numbers, stride, count, values);
    memset(values + count, 0, LANES * sizeof *values);
    if (type >= H5Q_FLOAT32)
        analyse_floats(&b, values, h5q_round_up(count, LANES));
    else
        analyse_integers(&b, values, h5q_round_up(count, LANES));
    const shuffle_mask *masks = type >= H5Q_FLOAT32 ? get_float_masks() : get_integer_masks();
    for (size_t i = 0;; i++, b.unfit &= b.unfit - 1) {
        size_t fit_end = h5q_min(count, _tzcnt_u64(b.unfit));
#pragma GCC unroll 4
        for (; i < fit_end; i++) {
            starts[i] = at;
            at = stamp(&b, i, masks, base, at);
        }
        if (i == count) return at;
        at = portable_number_cells(type)(numbers + i * stride, stride, 1, base, at, starts + i);
    }
}

/* Whole batches of adjacent numbers get a copy of the code in which the loads are vectors too. */
#define NUMBER_CELLS(name, type, size)                                                                       \
    H5Q_AVX2 static uint32_t name(const uint8_t *numbers, size_t stride, size_t count, char *base,           \
                                  uint32_t at, uint32_t *starts) {                                           \
        size_t i = 0;                                                                                        \
        for (; stride == (size) && i + BATCH <= count; i += BATCH)                                           \
            at = batch_cells(type, numbers + i * (size), size, BATCH, base, at, starts + i);                 \
        for (; i < count; i += BATCH)                                                                        \
            at = batch_cells(type, numbers + i * stride, stride, h5q_min(BATCH, count - i), base, at,        \
                             starts + i);                                                                    \
        return at;                                                                                           \
    }

NUMBER_CELLS(int8_cells, H5Q_INT8, 1)
NUMBER_CELLS(int16_cells, H5Q_INT16, 2)
NUMBER_CELLS(int32_cells, H5Q_INT32, 4)
NUMBER_CELLS(int64_cells, H5Q_INT64, 8)
NUMBER_CELLS(uint8_cells, H5Q_UINT8, 1)
NUMBER_CELLS(uint16_cells, H5Q_UINT16, 2)
NUMBER_CELLS(uint32_cells, H5Q_UINT32, 4)
NUMBER_CELLS(uint64_cells, H5Q_UINT64, 8)
NUMBER_CELLS(float32_cells, H5Q_FLOAT32, 4)
NUMBER_CELLS(float64_cells, H5Q_FLOAT64, 8)

number_cells_fn *avx2_number_cells(h5q_native type) {
    static number_cells_fn *const functions[] = {
        [H5Q_INT8] = int8_cells,       [H5Q_INT16] = int16_cells,   [H5Q_INT32] = int32_cells,
        [H5Q_INT64] = int64_cells,     [H5Q_UINT8] = uint8_cells,   [H5Q_UINT16] = uint16_cells,
        [H5Q_UINT32] = uint32_cells,   [H5Q_UINT64] = uint64_cells, [H5Q_FLOAT32] = float32_cells,
        [H5Q_FLOAT64] = float64_cells,
    };
    return h5q_has_avx2() ? functions[type] : NULL;
}
#else
number_cells_fn *avx2_number_cells(h5q_native type) {
    (void)type;
    return NULL;
}
#endif
