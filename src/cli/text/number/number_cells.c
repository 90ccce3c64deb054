#include "cli/text/number/number_cells.h"

#include "cli/text/number/general.h"
#include "core/base/cpu.h"
#include "toolkit/text/number/integer.h"

#define NUMBER_CELLS(name, c_type, put)                                                                      \
    uint32_t name(const uint8_t *numbers, size_t stride, size_t count, char *base, uint32_t start,           \
                  uint32_t *starts) {                                                                        \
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

static NUMBER_CELLS(int8_cells, int8_t, put_signed) static NUMBER_CELLS(int16_cells, int16_t, put_signed) static NUMBER_CELLS(int32_cells, int32_t, put_signed) static NUMBER_CELLS(
    int64_cells, int64_t,
    put_signed) static NUMBER_CELLS(uint8_cells, uint8_t,
                                    put_unsigned) static NUMBER_CELLS(uint16_cells, uint16_t,
                                                                      put_unsigned) static NUMBER_CELLS(uint32_cells,
                                                                                                        uint32_t,
                                                                                                        put_unsigned) static NUMBER_CELLS(uint64_cells,
                                                                                                                                          uint64_t,
                                                                                                                                          put_unsigned) static NUMBER_CELLS(float32_cells,
                                                                                                                                                                            float,
                                                                                                                                                                            put_general) static NUMBER_CELLS(float64_cells,
                                                                                                                                                                                                             double,
                                                                                                                                                                                                             put_general)
    NUMBER_CELLS(fifteen_digit_cells, double, put_fifteen_digits)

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
#endif

number_cells_fn *number_cells_for(h5q_native type) {
    number_cells_fn *fast = vector_number_cells(type);
    return fast ? fast : portable_number_cells(type);
}
