/* Numbers are loaded as 64-bit words, widened to 64-bit integers or doubles, clamped, and stored. */
#include "core/type/fast_conversion.h"

#include "core/base/checked.h"
#include "core/base/cpu.h"
#include "core/format/ieee.h"
#include "core/format/message/datatype.h"

#include <math.h>
#include <string.h>

enum { BLOCK = 512, DOUBLE_FRACTION_BITS = 52, DOUBLE_BIAS = 1023 };

typedef union {
    uint64_t bits;
    int64_t integer;
    double real;
} word;

static bool is_word(const h5q_type *t) {
    return t->size <= 8 && h5q_is_power_of_two(t->size) && t->order != H5Q_VAX_ORDER;
}

bool h5q_is_plain_number(const h5q_type *t) {
    if (!is_word(t)) return false;
    if (t->is_native) return true;
    if (t->type_class != H5Q_FLOAT) return t->precision == 8 * t->size;
    return t->size >= sizeof(float) && h5q_is_ieee(t);
}

/* Half, bfloat16 and the like: each finite value is a normal double, or zero. */
static bool is_small_float(const h5q_type *t) {
    return t->leading_bit == H5Q_LEADING_IMPLIED && t->exponent_bits <= 8 && t->exponent_bias < 256 &&
           t->mantissa_bits <= DOUBLE_FRACTION_BITS;
}

/* Such a float whose exponent lies just above its mantissa, so that rounding up may carry into it. */
static bool is_packed_small_float(const h5q_type *t) {
    return t->type_class == H5Q_FLOAT && is_small_float(t) && t->mantissa_position == 0 &&
           t->exponent_position == t->mantissa_bits && t->mantissa_bits > 0 &&
           t->mantissa_bits < DOUBLE_FRACTION_BITS;
}

bool h5q_has_fast_conversion(const h5q_type *from, const h5q_type *to) {
    enum { HALF_EXPONENT_BITS = 5 };
    if (!is_word(from) || !is_word(to) || !(h5q_is_plain_number(to) || is_packed_small_float(to)))
        return false;
    if (from->type_class == H5Q_FLOAT) return h5q_is_plain_number(from) || is_small_float(from);
    /* By way of a double, a longer integer would be rounded twice, unless it is out of range anyway. */
    return h5q_is_plain_number(to) || from->precision <= DOUBLE_FRACTION_BITS ||
           to->exponent_bits <= HALF_EXPONENT_BITS;
}

/* The loops take their sizes as constants, so that each is compiled four times. */
#define FOR_SIZE(size, loop, ...)                                                                            \
    ((size) == 1   ? loop(1, __VA_ARGS__)                                                                    \
     : (size) == 2 ? loop(2, __VA_ARGS__)                                                                    \
     : (size) == 4 ? loop(4, __VA_ARGS__)                                                                    \
                   : loop(8, __VA_ARGS__))

static inline uint64_t reversed(size_t size, uint64_t bits) {
    return __builtin_bswap64(bits) >> (64 - 8 * size);
}

/* Compilers vectorise a copy to or from a variable of just that size, and not the use of a union's member. */
#define LOAD(type, in) (*(const type *)memcpy(&(type){0}, in, sizeof(type)))
#define STORE(type, value, out) memcpy(out, &(type){(type)(value)}, sizeof(type))

static inline uint64_t load(size_t size, const uint8_t *in, bool swap) {
    uint64_t bits = size == 1   ? *in
                    : size == 2 ? LOAD(uint16_t, in)
                    : size == 4 ? LOAD(uint32_t, in)
                                : LOAD(uint64_t, in);
    return swap ? reversed(size, bits) : bits;
}

static inline void store(size_t size, uint64_t bits, uint8_t *out) {
    if (size == 1) *out = (uint8_t)bits;
    if (size == 2) STORE(uint16_t, bits, out);
    if (size == 4) STORE(uint32_t, bits, out);
    if (size == 8) STORE(uint64_t, bits, out);
}

static inline void copy_all(size_t size, const uint8_t *restrict in, size_t stride, bool swap,
                            uint8_t *restrict out, size_t count) {
    for (size_t i = 0; i < count; i++) store(size, load(size, in + i * stride, swap), out + i * size);
}

/* The first loop of each of these is one that compilers vectorise. */

static inline void load_all(size_t size, const uint8_t *restrict in, size_t stride, bool swap,
                            word *restrict words, size_t count) {
    if (stride == size && !swap)
        for (size_t i = 0; i < count; i++) STORE(uint64_t, load(size, in + i * size, false), &words[i]);
    else
        for (size_t i = 0; i < count; i++) words[i].bits = load(size, in + i * stride, swap);
}

static inline void store_all(size_t size, const word *restrict words, bool swap, uint8_t *restrict out,
                             size_t count) {
    if (!swap)
        for (size_t i = 0; i < count; i++) store(size, LOAD(uint64_t, &words[i]), out + i * size);
    else
        for (size_t i = 0; i < count; i++) store(size, reversed(size, words[i].bits), out + i * size);
}

/* With no stride, and each size's own instruction, these loops are ones that compilers vectorise. */
#define SWAP_ALL(bits, in, out, count)                                                                       \
    for (size_t i = 0; i < (count); i++) {                                                                   \
        uint##bits##_t value;                                                                                \
        memcpy(&value, (in) + i * sizeof value, sizeof value);                                               \
        value = __builtin_bswap##bits(value);                                                                \
        memcpy((out) + i * sizeof value, &value, sizeof value);                                              \
    }

H5Q_KERNEL void swap_packed(const uint8_t *restrict in, uint8_t *restrict out, size_t count, size_t size) {
    if (size == 2) SWAP_ALL(16, in, out, count)
    if (size == 4) SWAP_ALL(32, in, out, count)
    if (size == 8) SWAP_ALL(64, in, out, count)
}

#ifdef H5Q_AVX2
H5Q_AVX2 static void avx2_swap_packed(const uint8_t *in, uint8_t *out, size_t count, size_t size) {
    swap_packed(in, out, count, size);
}
#endif

void h5q_portable_gather_numbers(const uint8_t *in, size_t stride, uint8_t *out, size_t count, size_t size,
                                 bool swap) {
    if (stride != size)
        FOR_SIZE(size, copy_all, in, stride, swap, out, count);
    else if (swap && size > 1)
        swap_packed(in, out, count, size);
    else if (count)
        memcpy(out, in, count * size);
}

void h5q_gather_numbers(const uint8_t *in, size_t stride, uint8_t *out, size_t count, size_t size,
                        bool swap) {
#ifdef H5Q_AVX2
    if (stride == size && swap && size > 1 && h5q_has_avx2()) {
        avx2_swap_packed(in, out, count, size);
        return;
    }
#endif
    h5q_portable_gather_numbers(in, stride, out, count, size, swap);
}

static void widen_integers(const h5q_type *t, word *words, size_t count) {
    uint64_t mask = h5q_low_bits(t->precision), sign = (uint64_t)t->is_signed << (t->precision - 1);
    unsigned offset = t->bit_offset;
    for (size_t i = 0; i < count; i++) words[i].bits = ((words[i].bits >> offset & mask) ^ sign) - sign;
}

static void widen_singles(word *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        float single;
        store(sizeof single, words[i].bits, (uint8_t *)&single);
        words[i].real = single;
    }
}

/* As in h5q_load_float, an exponent of all ones is infinity or NaN. */
static void widen_small_floats(h5q_type t, word *words, size_t count) {
    const uint64_t special = h5q_low_bits(t.exponent_bits), mantissa_mask = h5q_low_bits(t.mantissa_bits);
    const double least = ldexp(1, 1 - (int)(t.exponent_bias + t.mantissa_bits));
    for (size_t i = 0; i < count; i++) {
        uint64_t exponent = words[i].bits >> t.exponent_position & special;
        uint64_t mantissa = words[i].bits >> t.mantissa_position & mantissa_mask;
        word wide = {.bits = (exponent + DOUBLE_BIAS - t.exponent_bias) << DOUBLE_FRACTION_BITS |
                             mantissa << (DOUBLE_FRACTION_BITS - t.mantissa_bits)};
        if (exponent == 0) wide.real = (double)(int64_t)mantissa * least;
        if (exponent == special) wide.real = mantissa ? NAN : INFINITY;
        words[i].bits = wide.bits | words[i].bits >> t.sign_position << 63;
    }
}

static void widen(const h5q_type *t, word *words, size_t count) {
    if (t->type_class != H5Q_FLOAT)
        widen_integers(t, words, count);
    else if (!h5q_is_plain_number(t))
        widen_small_floats(*t, words, count);
    else if (t->size == sizeof(float))
        widen_singles(words, count);
}

static void integers_to_doubles(const h5q_type *from, word *words, size_t count) {
    bool fits_signed = from->is_signed || from->precision < 64;
    for (size_t i = 0; i < count; i++)
        words[i].real = fits_signed ? (double)words[i].integer : (double)words[i].bits;
}

/* By way of a double, a long integer would be rounded twice. */
static void integers_to_singles(const h5q_type *from, word *words, size_t count) {
    bool is_signed = from->is_signed;
    for (size_t i = 0; i < count; i++) {
        float single = is_signed ? (float)words[i].integer : (float)words[i].bits;
        words[i].bits = LOAD(uint32_t, &single);
    }
}

/* These return false if some value was out of range. */

static bool doubles_to_singles(word *words, size_t count) {
    bool all_fit = true;
    for (size_t i = 0; i < count; i++) {
        float single = (float)words[i].real;
        if (isinf(single) && !isinf(words[i].real)) all_fit = false;
        words[i].bits = load(sizeof single, (const uint8_t *)&single, false);
    }
    return all_fit;
}

/* It rounds to the nearest, with ties to even. Below the normal numbers, an addition does that: the sum's
 * last bit is worth the least subnormal number. */
H5Q_KERNEL bool round_to_small_floats(h5q_type to, word *words, size_t count) {
    const unsigned dropped = DOUBLE_FRACTION_BITS - to.mantissa_bits;
    const int64_t infinity = (int64_t)h5q_low_bits(to.exponent_bits) << to.mantissa_bits;
    const int64_t quiet_nan = infinity | INT64_C(1) << (to.mantissa_bits - 1);
    const uint64_t rebias = (uint64_t)(DOUBLE_BIAS - to.exponent_bias) << DOUBLE_FRACTION_BITS;
    const uint64_t almost_half = h5q_low_bits(dropped - 1);
    const word least_normal = {.real = ldexp(1, 1 - (int)to.exponent_bias)},
               wide_infinity = {.real = INFINITY};
    const word addend = {.real = ldexp(least_normal.real, (int)dropped)};
    int64_t room_left = 0; /* It turns negative once a number overflows. */
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = LOAD(uint64_t, &words[i]);
        int64_t magnitude = (int64_t)(bits & INT64_MAX);
        double sum = LOAD(double, &magnitude) + addend.real;
        uint64_t normal = (uint64_t)magnitude - rebias;
        normal = (normal + almost_half + (normal >> dropped & 1)) >> dropped;
        uint64_t is_tiny = -(uint64_t)(magnitude < least_normal.integer);
        int64_t small = (int64_t)((is_tiny & (LOAD(uint64_t, &sum) - addend.bits)) | (~is_tiny & normal));
        room_left |= (infinity - 1 - small) & (magnitude - wide_infinity.integer);
        small = small > infinity ? infinity : small;
        small = magnitude > wide_infinity.integer ? quiet_nan : small;
        STORE(uint64_t, (uint64_t)small | bits >> 63 << to.sign_position, &words[i]);
    }
    return room_left >= 0;
}

#ifdef H5Q_AVX2
H5Q_AVX2 static bool avx2_round_to_small_floats(h5q_type to, word *words, size_t count) {
    return round_to_small_floats(to, words, count);
}
#endif

static bool doubles_to_small_floats(const h5q_type *to, word *words, size_t count) {
#ifdef H5Q_AVX2
    if (h5q_has_avx2()) return avx2_round_to_small_floats(*to, words, count);
#endif
    return round_to_small_floats(*to, words, count);
}

static bool doubles_to_integers(const h5q_type *to, word *words, size_t count) {
    const uint64_t largest = h5q_low_bits(to->precision - to->is_signed);
    const double beyond = ldexp(1, (int)to->precision - to->is_signed), least = to->is_signed ? -beyond : 0;
    bool all_fit = true;
    for (size_t i = 0; i < count; i++) {
        double real = words[i].real;
        if (real < beyond && least - real < 1) {
            words[i].bits = real < 0x1p63 ? (uint64_t)(int64_t)real : (uint64_t)real;
        } else {
            words[i].bits = real > 0 ? largest : real < 0 ? (uint64_t)(int64_t)least : 0;
            all_fit = false;
        }
    }
    return all_fit;
}

static bool clamp_integers(const h5q_type *from, const h5q_type *to, word *words, size_t count) {
    const uint64_t largest = h5q_low_bits(to->precision - to->is_signed);
    const int64_t least = to->is_signed ? -(int64_t)largest - 1 : 0;
    const int64_t largest_signed = (int64_t)h5q_min(largest, INT64_MAX);
    const bool is_signed = from->is_signed;
    uint64_t changed = 0;
    for (size_t i = 0; i < count; i++) {
        word fitted = words[i];
        if (!is_signed) fitted.bits = h5q_min(fitted.bits, largest);
        if (is_signed && fitted.integer > largest_signed) fitted.integer = largest_signed;
        if (is_signed && fitted.integer < least) fitted.integer = least;
        changed |= fitted.bits ^ words[i].bits;
        words[i] = fitted;
    }
    return !changed;
}

static bool narrow(const h5q_type *from, const h5q_type *to, word *words, size_t count) {
    bool is_real = from->type_class == H5Q_FLOAT;
    if (to->type_class != H5Q_FLOAT)
        return is_real ? doubles_to_integers(to, words, count) : clamp_integers(from, to, words, count);
    bool is_plain = h5q_is_plain_number(to);
    if (!is_real && is_plain && to->size == sizeof(float)) {
        integers_to_singles(from, words, count);
        return true;
    }
    if (!is_real) integers_to_doubles(from, words, count);
    if (!is_plain) return doubles_to_small_floats(to, words, count);
    return to->size == sizeof(double) || doubles_to_singles(words, count);
}

bool h5q_convert_fast(const h5q_type *from, const uint8_t *in, size_t stride, const h5q_type *to,
                      uint8_t *out, size_t count) {
    word words[BLOCK];
    bool all_fit = true;
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t part = h5q_min(count - done, BLOCK);
        FOR_SIZE(from->size, load_all, in + done * stride, stride, from->order != H5Q_HOST_ORDER, words,
                 part);
        widen(from, words, part);
        all_fit &= narrow(from, to, words, part);
        FOR_SIZE(to->size, store_all, words, to->order != H5Q_HOST_ORDER, out + done * to->size, part);
    }
    return all_fit;
}
