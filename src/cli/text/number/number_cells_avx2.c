/* The steps of number_batch.h with AVX2, eight numbers at a time. */
#include "cli/text/number/number_cells.h"
#include "core/base/cpu.h"

#ifdef H5Q_AVX2
#include "cli/text/number/powers_of_ten.h"

#include <immintrin.h>

#define TARGET H5Q_AVX2
#define LANES 8
#include "cli/text/number/number_batch.h"

/* Quicker than a full multiplication. */
KERNEL ints times(ints value, int factor) {
    return (ints)_mm256_madd_epi16((__m256i)value, _mm256_set1_epi32(factor));
}

KERNEL ints absolute(ints value) {
    return (ints)_mm256_abs_epi32((__m256i)value);
}

KERNEL ints four_digits(ints value) {
    ints hundreds = times(value, 5243) >> 19;
    ints twos = hundreds | (value - times(hundreds, 100)) << 16;
    ints tens = (ints)_mm256_mulhi_epu16((__m256i)twos, _mm256_set1_epi16(6554));
    return tens | (twos - (ints)_mm256_maddubs_epi16((__m256i)tens, _mm256_set1_epi16(10))) << 8;
}

KERNEL void store_digits(void *out, size_t stride, ints high, ints middle, ints low) {
    __m256i pairs_0 = _mm256_unpacklo_epi32((__m256i)high, (__m256i)middle),
            pairs_2 = _mm256_unpackhi_epi32((__m256i)high, (__m256i)middle);
    __m256i lows_0 = _mm256_unpacklo_epi32((__m256i)low, (__m256i)low),
            lows_2 = _mm256_unpackhi_epi32((__m256i)low, (__m256i)low);
    __m256i both[] = {_mm256_unpacklo_epi64(pairs_0, lows_0), _mm256_unpackhi_epi64(pairs_0, lows_0),
                      _mm256_unpacklo_epi64(pairs_2, lows_2), _mm256_unpackhi_epi64(pairs_2, lows_2)};
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        _mm256_storeu2_m128i((void *)((char *)out + (i + 4) * stride), (void *)((char *)out + i * stride),
                             both[i]);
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
    __m256d is_near_tie = _mm256_cmp_pd(magnitude_of(scaled - nearest), one * (0.5 - 1e-8), _CMP_NLE_UQ);
    return (rounded){_mm256_min_pd(nearest, one * 999999), has_seven,
                     _mm256_or_pd(is_near_tie, _mm256_cmp_pd(nearest, one * 1e6, _CMP_GE_OQ))};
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

KERNEL void split_all_floats(batch *b, double *values, size_t count) {
    _Alignas(32) int32_t guesses[BATCH];
    for (size_t i = 0; i < count; i += LANES / 2) scale_floats(values + i, guesses + i);
    for (size_t i = 0; i < count; i += LANES)
        split_floats(b, i, _mm256_load_pd(values + i), _mm256_load_pd(values + i + 4), guesses + i);
}

KERNEL void split_all_integers(batch *b, const double *values, size_t count) {
    for (size_t i = 0; i < count; i += LANES)
        split_integers(b, i, _mm256_load_pd(values + i), _mm256_load_pd(values + i + 4));
}

KERNEL void apply_mask(const shuffle_mask *mask, const uint8_t *digits, char *out) {
    __m128i source = _mm_load_si128((const __m128i *)mask->source);
    __m128i shuffled = _mm_shuffle_epi8(_mm_load_si128((const __m128i *)digits), source);
    _mm_storeu_si128((__m128i *)out, _mm_or_si128(shuffled, _mm_load_si128((const __m128i *)mask->literal)));
}

number_cells_fn *vector_number_cells(h5q_native type) {
    return h5q_has_avx2() ? batch_functions[type] : NULL;
}

bool spell_rows_with_vectors(const uint64_t *values, size_t count, digit_row *rows) {
    if (h5q_has_avx2()) batch_rows(values, count, rows);
    return h5q_has_avx2();
}
#endif
