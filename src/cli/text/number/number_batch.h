/* Number cells by the batch. Each number is split into three parts of four digits, the parts are turned into
 * digits and a mask, and the digits are shuffled into place. The steps are separate loops because short
 * ones overlap better in the processor. A number that fits no mask takes the portable way.
 *
 * A processor's file defines TARGET, the attribute of its functions, and LANES, the 32-bit integers in one of
 * its vectors. It then includes this file, and defines the steps that are only declared here. */
#ifndef H5Q_CLI_TEXT_NUMBER_NUMBER_BATCH_H
#define H5Q_CLI_TEXT_NUMBER_NUMBER_BATCH_H

#include "cli/text/number/digit_row.h"
#include "cli/text/number/number_cells.h"
#include "cli/text/number/shuffle_masks.h"
#include "core/base/checked.h"
#include "core/base/cpu.h"

#include <string.h>

#define KERNEL TARGET H5Q_KERNEL

enum { BATCH = 64, FEWEST_IN_BATCH = 4 };

typedef int32_t ints __attribute__((vector_size(4 * LANES)));

/* Of LANES numbers. A float's third part is its exponent. */
typedef struct {
    ints high, middle, low, negative;
} parts;

typedef struct {
    parts parts[BATCH / LANES];
    _Alignas(16) uint8_t digits[BATCH][16];
    int32_t masks[BATCH]; /* offsets in the table */
    uint64_t unfit;       /* a bit for each number that has no mask */
} batch;

/* For values and factors below 2^15. */
KERNEL ints times(ints value, int factor);
KERNEL ints absolute(ints value);
/* The digits of values below 10^4, one to a byte; see eight_digits in integer.h. */
KERNEL ints four_digits(ints value);
/* Transpose three words of digits for each of LANES numbers, into 16 bytes that lie `stride` apart. */
KERNEL void store_digits(void *out, size_t stride, ints high, ints middle, ints low);
/* These fill in `parts` and `unfit`, for a multiple of LANES numbers. */
KERNEL void split_all_integers(batch *b, const double *values, size_t count);
KERNEL void split_all_floats(batch *b, double *values, size_t count);
/* Write 16 bytes. */
KERNEL void apply_mask(const shuffle_mask *mask, const uint8_t *digits, char *out);

KERNEL void choose_masks(batch *b, size_t at, ints indices) {
    ints offsets = indices * (int)sizeof(shuffle_mask);
    memcpy(b->masks + at, &offsets, sizeof offsets);
}

KERNEL void spell_integers(batch *b, size_t at) {
    parts p = b->parts[at / LANES];
    ints has_high = p.high > 0, has_more = (p.high | p.middle) > 0;
    ints leading = p.high | (p.middle & ~has_high) | (p.low & ~has_more);
    ints more_digits = -(4 * (has_high + has_more) + (leading > 9) + (leading > 99) + (leading > 999));
    store_digits(b->digits[at], sizeof *b->digits, four_digits(p.high), four_digits(p.middle),
                 four_digits(p.low));
    choose_masks(b, at, 2 * more_digits - p.negative);
}

KERNEL void spell_floats(batch *b, size_t at) {
    parts p = b->parts[at / LANES];
    ints high = four_digits(p.high), low = four_digits(p.middle), exponent = p.low;
    ints more_digits =
        -(((high >> 24 | low) > 0) + (low > 0) + (low > 0xff) + (low > 0xffff) + (low > 0xffffff));
    ints size = absolute(exponent), is_plain = (exponent >= -4) & (exponent < FLOAT_DIGITS);
    ints form = (is_plain & (exponent + 4)) | (~is_plain & (FORM_PLUS_2 - (exponent < 0) - 2 * (size > 99)));
    store_digits(b->digits[at], sizeof *b->digits, high, low, four_digits(size));
    choose_masks(b, at, (times(form, FLOAT_DIGITS) + more_digits) * 2 - p.negative);
}

KERNEL uint32_t stamp(const batch *b, size_t i, const shuffle_mask *masks, char *base, uint32_t at) {
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it cannot see vector stores */
    const shuffle_mask *mask = (const shuffle_mask *)((const char *)masks + b->masks[i]);
    apply_mask(mask, b->digits[i], base + at);
    return at + mask->literal[15];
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

TARGET static void batch_rows(const uint64_t *values, size_t count, digit_row *rows) {
    typedef uint32_t words __attribute__((vector_size(4 * LANES)));
    const uint64_t eight = 100000000;
    const ints zeros = (ints){0} + 0x30303030;
    uint32_t eights[3][ROWS_AT_ONCE]; /* of eight digits, of which the first has four at most */
    for (size_t i = 0; i < h5q_round_up(count, LANES); i++) {
        uint64_t value = i < count ? values[i] : 0, high = value / eight;
        eights[0][i] = (uint32_t)(high / eight);
        eights[1][i] = (uint32_t)(high % eight);
        eights[2][i] = (uint32_t)(value % eight);
    }
    for (size_t i = 0; i < count; i += LANES) {
        words top, middle, low;
        memcpy(&top, &eights[0][i], sizeof top);
        memcpy(&middle, &eights[1][i], sizeof middle);
        memcpy(&low, &eights[2][i], sizeof low);
        store_digits(rows[i], sizeof *rows, zeros, four_digits((ints)top) | zeros,
                     four_digits((ints)(middle / 10000)) | zeros);
        store_digits(rows[i] + ROW_DIGITS / 2, sizeof *rows, four_digits((ints)(middle % 10000)) | zeros,
                     four_digits((ints)(low / 10000)) | zeros, four_digits((ints)(low % 10000)) | zeros);
    }
}

KERNEL bool has_long_integer(h5q_native type, const uint8_t *numbers, size_t stride, size_t count) {
    const uint64_t limit = UINT64_C(1) << 40; /* a little above the twelve digits that a mask takes */
    uint64_t bits = 0;
    for (size_t i = 0; (type == H5Q_INT64 || type == H5Q_UINT64) && i < count; i++) {
        uint64_t number;
        memcpy(&number, numbers + i * stride, sizeof number);
        bits |= type == H5Q_INT64 ? (number + limit) / 2 : number;
    }
    return bits >= limit;
}

KERNEL uint32_t batch_cells(h5q_native type, const uint8_t *numbers, size_t stride, size_t count, char *base,
                            uint32_t at, uint32_t *starts) {
    if (has_long_integer(type, numbers, stride, count))
        return portable_number_cells(type)(numbers, stride, count, base, at, starts);
    _Alignas(32) double values[BATCH + LANES];
    batch b;
    b.unfit = 0;
    load(type, numbers, stride, count, values);
    memset(values + count, 0, LANES * sizeof *values);
    size_t padded_count = h5q_round_up(count, LANES);
    if (type >= H5Q_FLOAT32) {
        split_all_floats(&b, values, padded_count);
        for (size_t i = 0; i < padded_count; i += LANES) spell_floats(&b, i);
    } else {
        split_all_integers(&b, values, padded_count);
        for (size_t i = 0; i < padded_count; i += LANES) spell_integers(&b, i);
    }
    const shuffle_mask *masks = type >= H5Q_FLOAT32 ? get_float_masks() : get_integer_masks();
    for (size_t i = 0;; i++, b.unfit &= b.unfit - 1) {
        size_t fit_end = b.unfit ? h5q_min(count, (size_t)__builtin_ctzll(b.unfit)) : count;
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
    TARGET static uint32_t name(const uint8_t *numbers, size_t stride, size_t count, char *base,             \
                                uint32_t at, uint32_t *starts) {                                             \
        if (count < FEWEST_IN_BATCH)                                                                         \
            return portable_number_cells(type)(numbers, stride, count, base, at, starts);                    \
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

static number_cells_fn *const batch_functions[] = {
    [H5Q_INT8] = int8_cells,       [H5Q_INT16] = int16_cells,   [H5Q_INT32] = int32_cells,
    [H5Q_INT64] = int64_cells,     [H5Q_UINT8] = uint8_cells,   [H5Q_UINT16] = uint16_cells,
    [H5Q_UINT32] = uint32_cells,   [H5Q_UINT64] = uint64_cells, [H5Q_FLOAT32] = float32_cells,
    [H5Q_FLOAT64] = float64_cells,
};

#endif
