/* Number cells in two steps. The first finds the digits and the stencil of a batch of numbers, eight at a
 * time; the second shuffles each into place. A number that fits no stencil takes the portable way. */
#include "base/checked.h"
#include "base/cpu.h"
#include "text/number_cells.h"

#ifdef H5Q_AVX2
#include "text/powers_of_ten.h"
#include "text/stencils.h"

#include <immintrin.h>
#include <string.h>

#define KERNEL H5Q_AVX2 H5Q_KERNEL

enum { LANES = 8, BATCH = 64 };

typedef int32_t ints __attribute__((vector_size(32)));

typedef struct {
    __m128i digits[BATCH];
    int32_t stencils[BATCH];
    uint64_t unfit; /* a bit for each number that has no stencil */
} batch;

/* The digits of values below 10^4, one to a byte; see eight_digits in integer.h. */
KERNEL ints four_digits(ints value) {
    ints hundreds = value * 5243 >> 19;
    ints twos = hundreds | (value - hundreds * 100) << 16;
    ints tens = (ints)_mm256_mulhi_epu16((__m256i)twos, _mm256_set1_epi16(6554));
    return tens | (twos - tens * 10) << 8;
}

/* Transpose three words of digits for each of eight numbers. */
KERNEL void store_digits(batch *b, size_t at, ints high, ints middle, ints low, ints stencils) {
    __m256i pairs_0 = _mm256_unpacklo_epi32((__m256i)high, (__m256i)middle),
            pairs_2 = _mm256_unpackhi_epi32((__m256i)high, (__m256i)middle);
    __m256i lows_0 = _mm256_unpacklo_epi32((__m256i)low, (__m256i)low),
            lows_2 = _mm256_unpackhi_epi32((__m256i)low, (__m256i)low);
    __m128i *out = b->digits + at;
    _mm256_storeu2_m128i(out + 4, out + 0, _mm256_unpacklo_epi64(pairs_0, lows_0));
    _mm256_storeu2_m128i(out + 5, out + 1, _mm256_unpackhi_epi64(pairs_0, lows_0));
    _mm256_storeu2_m128i(out + 6, out + 2, _mm256_unpacklo_epi64(pairs_2, lows_2));
    _mm256_storeu2_m128i(out + 7, out + 3, _mm256_unpackhi_epi64(pairs_2, lows_2));
    stencils *= (int)sizeof(stencil);
    memcpy(b->stencils + at, &stencils, sizeof stencils);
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

/* Take the multiples of `unit` out of whole numbers. The half keeps the product clear of rounding. */
KERNEL __m128i take_units(__m256d *value, double unit) {
    __m256d units = _mm256_floor_pd((*value + 0.5) * (1 / unit));
    *value -= units * unit;
    return _mm256_cvttpd_epi32(units);
}

/* Integers come as doubles, which hold twelve digits exactly and make them easy to split. */
KERNEL void analyse_integers(batch *b, size_t at, __m256d first, __m256d second) {
    ints negative = narrow_signs(first, second);
    first = magnitude_of(first), second = magnitude_of(second);
    const __m256d limit = _mm256_set1_pd(1e12);
    mark_unfit(b, at, _mm256_cmp_pd(first, limit, _CMP_GE_OQ), _mm256_cmp_pd(second, limit, _CMP_GE_OQ));
    first = _mm256_min_pd(first, limit - 1), second = _mm256_min_pd(second, limit - 1);
    ints high = join(take_units(&first, 1e8), take_units(&second, 1e8));
    ints middle = join(take_units(&first, 1e4), take_units(&second, 1e4));
    ints low = join(_mm256_cvttpd_epi32(first), _mm256_cvttpd_epi32(second));
    ints has_high = high > 0, has_more = (high | middle) > 0;
    ints leading = high | (middle & ~has_high) | (low & ~has_more);
    ints extra_digits = -(4 * (has_high + has_more) + (leading > 9) + (leading > 99) + (leading > 999));
    store_digits(b, at, four_digits(high), four_digits(middle), four_digits(low),
                 2 * extra_digits - negative);
}

typedef struct {
    __m256d digits, unfit;
    __m128i exponent;
} rounded;

/* As round_to_six in general.c. Near-ties and values that are not ordinary are left to that. */
KERNEL rounded round_to_six(__m256d value) {
    const __m256d one = _mm256_set1_pd(1);
    value = magnitude_of(value);
    __m256d is_zero = _mm256_cmp_pd(value, _mm256_setzero_pd(), _CMP_EQ_OQ);
    __m256d is_ordinary = _mm256_and_pd(_mm256_cmp_pd(value, one * 1e-290, _CMP_GT_OQ),
                                        _mm256_cmp_pd(value, one * 1e290, _CMP_LT_OQ));
    value = _mm256_blendv_pd(one, value, is_ordinary);
    __m256i binary = _mm256_permutevar8x32_epi32(_mm256_srli_epi64(_mm256_castpd_si256(value), 52),
                                                 _mm256_setr_epi32(0, 2, 4, 6, 0, 2, 4, 6));
    ints guess = ((ints)binary - 1023) * 78913 >> 18;
    __m256d scaled = value * _mm256_setr_pd(power_of_ten(5 - guess[0]), power_of_ten(5 - guess[1]),
                                            power_of_ten(5 - guess[2]), power_of_ten(5 - guess[3]));
    /* The guess may be one too low, or the digits may round up to a seventh. */
    __m256d has_seven = _mm256_cmp_pd(scaled, one * 999999.75, _CMP_GE_OQ);
    scaled = _mm256_blendv_pd(scaled, scaled * 0.1, has_seven);
    __m256d nearest = _mm256_round_pd(scaled, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
    __m256d in_doubt =
        _mm256_or_pd(_mm256_cmp_pd(magnitude_of(scaled - nearest), one * (0.5 - 1e-8), _CMP_GT_OQ),
                     _mm256_cmp_pd(nearest, one * 1e6, _CMP_GE_OQ));
    __m256d is_unusual =
        _mm256_cmp_pd(_mm256_and_pd(_mm256_or_pd(is_ordinary, is_zero), one), one, _CMP_NEQ_OQ);
    __m128i carry = _mm256_cvttpd_epi32(_mm256_and_pd(has_seven, one));
    return (rounded){_mm256_andnot_pd(is_zero, nearest), _mm256_or_pd(in_doubt, is_unusual),
                     _mm_add_epi32(_mm256_castsi256_si128((__m256i)guess), carry)};
}

KERNEL void analyse_floats(batch *b, size_t at, __m256d first, __m256d second) {
    rounded x = round_to_six(first), y = round_to_six(second);
    mark_unfit(b, at, x.unfit, y.unfit);
    ints high = four_digits(join(take_units(&x.digits, 1e4), take_units(&y.digits, 1e4)));
    ints low = four_digits(join(_mm256_cvttpd_epi32(x.digits), _mm256_cvttpd_epi32(y.digits)));
    ints exponent = join(x.exponent, y.exponent);
    ints more_digits =
        -(((high >> 24 | low) > 0) + (low > 0) + (low > 0xff) + (low > 0xffff) + (low > 0xffffff));
    ints size = (ints)_mm256_abs_epi32((__m256i)exponent),
         is_plain = (exponent >= -4) & (exponent < FLOAT_DIGITS);
    ints form = (is_plain & (exponent + 4)) | (~is_plain & (FORM_PLUS_2 - (exponent < 0) - 2 * (size > 99)));
    store_digits(b, at, high, low, four_digits(size),
                 (form * FLOAT_DIGITS + more_digits) * 2 - narrow_signs(first, second));
}

KERNEL uint32_t stamp(const batch *b, size_t i, const stencil *stencils, char *base, uint32_t at) {
    const stencil *s = (const stencil *)((const char *)stencils + b->stencils[i]);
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
    for (size_t i = 0; i < count; i += LANES) {
        __m256d first = _mm256_load_pd(values + i), second = _mm256_load_pd(values + i + 4);
        if (type >= H5Q_FLOAT32)
            analyse_floats(&b, i, first, second);
        else
            analyse_integers(&b, i, first, second);
    }
    const stencil *stencils = type >= H5Q_FLOAT32 ? get_float_stencils() : get_integer_stencils();
    for (size_t i = 0;; i++, b.unfit &= b.unfit - 1) {
        for (size_t fit_end = h5q_min(count, _tzcnt_u64(b.unfit)); i < fit_end; i++) {
            starts[i] = at;
            at = stamp(&b, i, stencils, base, at);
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
