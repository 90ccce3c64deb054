/* There is a loop for each pair of types. None has a branch, so that compilers vectorise them. */
#include "core/type/native_cast.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */

/* The x87's numbers leave six bytes undefined, which must not reach a file. */
#define DEFINED_SIZE(type) (sizeof(type) > sizeof(double) && LDBL_MANT_DIG == 64 ? 10 : sizeof(type))

#define IS_SIGNED(type) ((type)-1 < 1)
#define IS_NEGATIVE(type, number) (IS_SIGNED(type) && (uint64_t)(number) >> 63)

#define LOAD(type, name)                                                                                     \
    type name;                                                                                               \
    memcpy(&name, in + i * sizeof name, sizeof name)

#define STORE(type, value)                                                                                   \
    do {                                                                                                     \
        type stored = (value);                                                                               \
        memcpy(out + i * sizeof stored, &stored, DEFINED_SIZE(type));                                        \
        memset(out + i * sizeof stored + DEFINED_SIZE(type), 0, sizeof stored - DEFINED_SIZE(type));         \
    } while (0)

/* An integer fits if it comes back from the cast unchanged, and with its sign. */
#define INTEGERS_TO_INTEGERS(from_type, to_type)                                                             \
    {                                                                                                        \
        from_type changed_bits = 0, all_bits = 0;                                                            \
        to_type all_cast_bits = 0;                                                                           \
        for (size_t i = 0; i < count; i++) {                                                                 \
            LOAD(from_type, number);                                                                         \
            to_type cast = (to_type)number;                                                                  \
            from_type back = (from_type)cast;                                                                \
            changed_bits |= back ^ number;                                                                   \
            all_bits |= number;                                                                              \
            all_cast_bits |= cast;                                                                           \
            STORE(to_type, cast);                                                                            \
        }                                                                                                    \
        return !changed_bits && IS_NEGATIVE(from_type, all_bits) == IS_NEGATIVE(to_type, all_cast_bits);     \
    }

#define INTEGERS_TO_FLOATS(from_type, to_type)                                                               \
    {                                                                                                        \
        for (size_t i = 0; i < count; i++) {                                                                 \
            LOAD(from_type, number);                                                                         \
            STORE(to_type, (to_type)number);                                                                 \
        }                                                                                                    \
        return true;                                                                                         \
    }

/* A float that overflows becomes infinite, although it was not. */
#define FLOATS_TO_FLOATS(from_type, to_type)                                                                 \
    {                                                                                                        \
        int infinities = 0;                                                                                  \
        for (size_t i = 0; i < count; i++) {                                                                 \
            LOAD(from_type, number);                                                                         \
            to_type cast = (to_type)number;                                                                  \
            infinities |= (cast == INFINITY) | (cast == -INFINITY);                                          \
            STORE(to_type, cast);                                                                            \
        }                                                                                                    \
        return sizeof(to_type) >= sizeof(from_type) || !infinities;                                          \
    }

/* C leaves the cast of a float that is out of range undefined, so a first loop looks for those. */
#define FLOATS_TO_INTEGERS(from_type, to_type)                                                               \
    {                                                                                                        \
        const from_type half = (from_type)(UINT64_C(1) << (8 * sizeof(to_type) - 1));                        \
        const from_type least = IS_SIGNED(to_type) ? -half : 0, beyond = least + 2 * half;                   \
        from_type misfit = 0;                                                                                \
        for (size_t i = 0; i < count; i++) {                                                                 \
            LOAD(from_type, number);                                                                         \
            misfit = ((number >= least) & (number < beyond)) ? misfit : 1;                                   \
        }                                                                                                    \
        if (misfit != 0) return false;                                                                       \
        for (size_t i = 0; i < count; i++) {                                                                 \
            LOAD(from_type, number);                                                                         \
            STORE(to_type, (to_type)number);                                                                 \
        }                                                                                                    \
        return true;                                                                                         \
    }

#define DEFINE_CASTS(name, from_type, TO_INTEGERS, TO_FLOATS)                                                \
    static bool name(const uint8_t *restrict in, h5q_native to, uint8_t *restrict out, size_t count) {       \
        switch (to) {                                                                                        \
        case H5Q_INT8: TO_INTEGERS(from_type, int8_t)                                                        \
        case H5Q_INT16: TO_INTEGERS(from_type, int16_t)                                                      \
        case H5Q_INT32: TO_INTEGERS(from_type, int32_t)                                                      \
        case H5Q_INT64: TO_INTEGERS(from_type, int64_t)                                                      \
        case H5Q_UINT8: TO_INTEGERS(from_type, uint8_t)                                                      \
        case H5Q_UINT16: TO_INTEGERS(from_type, uint16_t)                                                    \
        case H5Q_UINT32: TO_INTEGERS(from_type, uint32_t)                                                    \
        case H5Q_UINT64: TO_INTEGERS(from_type, uint64_t)                                                    \
        case H5Q_FLOAT32: TO_FLOATS(from_type, float)                                                        \
        case H5Q_FLOAT64: TO_FLOATS(from_type, double)                                                       \
        case H5Q_LONG_DOUBLE: TO_FLOATS(from_type, long double)                                              \
        default: return false;                                                                               \
        }                                                                                                    \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_CASTS(cast_int8, int8_t, INTEGERS_TO_INTEGERS, INTEGERS_TO_FLOATS)
DEFINE_CASTS(cast_int16, int16_t, INTEGERS_TO_INTEGERS, INTEGERS_TO_FLOATS)
DEFINE_CASTS(cast_int32, int32_t, INTEGERS_TO_INTEGERS, INTEGERS_TO_FLOATS)
DEFINE_CASTS(cast_int64, int64_t, INTEGERS_TO_INTEGERS, INTEGERS_TO_FLOATS)
DEFINE_CASTS(cast_uint8, uint8_t, INTEGERS_TO_INTEGERS, INTEGERS_TO_FLOATS)
DEFINE_CASTS(cast_uint16, uint16_t, INTEGERS_TO_INTEGERS, INTEGERS_TO_FLOATS)
DEFINE_CASTS(cast_uint32, uint32_t, INTEGERS_TO_INTEGERS, INTEGERS_TO_FLOATS)
DEFINE_CASTS(cast_uint64, uint64_t, INTEGERS_TO_INTEGERS, INTEGERS_TO_FLOATS)
DEFINE_CASTS(cast_float, float, FLOATS_TO_INTEGERS, FLOATS_TO_FLOATS)
DEFINE_CASTS(cast_double, double, FLOATS_TO_INTEGERS, FLOATS_TO_FLOATS)
DEFINE_CASTS(cast_long_double, long double, FLOATS_TO_INTEGERS, FLOATS_TO_FLOATS)

bool h5q_cast_natives(h5q_native from, const uint8_t *in, h5q_native to, uint8_t *out, size_t count) {
    static bool (*const casts[])(const uint8_t *, h5q_native, uint8_t *,
                                 size_t) = {[H5Q_INT8] = cast_int8,
                                            [H5Q_INT16] = cast_int16,
                                            [H5Q_INT32] = cast_int32,
                                            [H5Q_INT64] = cast_int64,
                                            [H5Q_UINT8] = cast_uint8,
                                            [H5Q_UINT16] = cast_uint16,
                                            [H5Q_UINT32] = cast_uint32,
                                            [H5Q_UINT64] = cast_uint64,
                                            [H5Q_FLOAT32] = cast_float,
                                            [H5Q_FLOAT64] = cast_double,
                                            [H5Q_LONG_DOUBLE] = cast_long_double};
    assert(from > H5Q_RAW && from <= H5Q_LONG_DOUBLE);
    return casts[from](in, to, out, count);
}
