#include "cli/text/number/number_cells.h"

#include "cli/text/number/digit_row.h"
#include "cli/text/number/general.h"
#include "core/base/checked.h"
#include "core/base/cpu.h"
#include "toolkit/text/number/integer.h"

#define NUMBER_CELLS(name, c_type, put)                                                                      \
    static uint32_t name(const uint8_t *numbers, size_t stride, size_t count, char *base, uint32_t start,    \
                         uint32_t *starts) {                                                                 \
        char *out = base + start;                                                                            \
        for (size_t i = 0; i < count; i++) {                                                                 \
            c_type number;                                                                                   \
            memcpy(&number, numbers + i * stride, sizeof number);                                            \
            starts[i] = (uint32_t)(out - base);                                                              \
            *out = ' ';                                                                                      \
            out = put(out + 1, number);                                                                      \
            *out++ = ',';                                                                                    \
        }                                                                                                    \
        return (uint32_t)(out - base);                                                                       \
    }

NUMBER_CELLS(int8_cells, int8_t, put_signed)
NUMBER_CELLS(int16_cells, int16_t, put_signed)
NUMBER_CELLS(int32_cells, int32_t, put_signed)
NUMBER_CELLS(uint8_cells, uint8_t, put_unsigned)
NUMBER_CELLS(uint16_cells, uint16_t, put_unsigned)
NUMBER_CELLS(uint32_cells, uint32_t, put_unsigned)
NUMBER_CELLS(float32_cells, float, put_general)
NUMBER_CELLS(float64_cells, double, put_general)
NUMBER_CELLS(long_float64_cells, double, put_fifteen_digits)

void spell_rows(const uint64_t *values, size_t count, digit_row *rows) {
    enum { FEWEST_FOR_VECTORS = 4 };
    const uint64_t eight = 100000000;
    if (count >= FEWEST_FOR_VECTORS && spell_rows_with_vectors(values, count, rows)) return;
    for (size_t i = 0; i < count; i++) {
        char *out = put_eight(rows[i], (uint32_t)(values[i] / eight / eight));
        put_eight(put_eight(out, (uint32_t)(values[i] / eight % eight)), (uint32_t)(values[i] % eight));
    }
}

static inline uint32_t long_integer_cells(bool is_signed, const uint8_t *numbers, size_t stride, size_t count,
                                          char *base, uint32_t start, uint32_t *starts) {
    char *out = base + start;
    for (size_t done = 0; done < count; done += ROWS_AT_ONCE) {
        size_t batch = h5q_min(ROWS_AT_ONCE, count - done);
        digit_row rows[ROWS_AT_ONCE];
        uint64_t signs[ROWS_AT_ONCE], magnitudes[ROWS_AT_ONCE];
        for (size_t i = 0; i < batch; i++) {
            uint64_t number;
            memcpy(&number, numbers + (done + i) * stride, sizeof number);
            signs[i] = is_signed ? number >> 63 : 0;
            magnitudes[i] = (number ^ -signs[i]) + signs[i];
        }
        spell_rows(magnitudes, batch, rows);
        for (size_t i = 0; i < batch; i++) {
            starts[done + i] = (uint32_t)(out - base);
            out[0] = ' ';
            out[1] = '-';
            out += 1 + signs[i];
            size_t length = count_digits(magnitudes[i]);
            memcpy(out, rows[i] + ROW_DIGITS - length, ROW_DIGITS);
            out += length;
            *out++ = ',';
        }
    }
    return (uint32_t)(out - base);
}

static uint32_t int64_cells(const uint8_t *numbers, size_t stride, size_t count, char *base, uint32_t start,
                            uint32_t *starts) {
    return long_integer_cells(true, numbers, stride, count, base, start, starts);
}

static uint32_t uint64_cells(const uint8_t *numbers, size_t stride, size_t count, char *base, uint32_t start,
                             uint32_t *starts) {
    return long_integer_cells(false, numbers, stride, count, base, start, starts);
}

number_cells_fn *const fifteen_digit_cells = long_float64_cells;

number_cells_fn *portable_number_cells(h5q_native type) {
    static number_cells_fn *const functions[] = {
        [H5Q_INT8] = int8_cells,       [H5Q_INT16] = int16_cells,   [H5Q_INT32] = int32_cells,
        [H5Q_INT64] = int64_cells,     [H5Q_UINT8] = uint8_cells,   [H5Q_UINT16] = uint16_cells,
        [H5Q_UINT32] = uint32_cells,   [H5Q_UINT64] = uint64_cells, [H5Q_FLOAT32] = float32_cells,
        [H5Q_FLOAT64] = float64_cells,
    };
    return functions[type];
}

#if !defined(H5Q_AVX2) && !defined(H5Q_NEON)
number_cells_fn *vector_number_cells(h5q_native type) {
    (void)type;
    return NULL;
}

bool spell_rows_with_vectors(const uint64_t *values, size_t count, digit_row *rows) {
    (void)values, (void)count, (void)rows;
    return false;
}
#endif

number_cells_fn *number_cells_for(h5q_native type) {
    number_cells_fn *fast = vector_number_cells(type);
    return fast ? fast : portable_number_cells(type);
}
