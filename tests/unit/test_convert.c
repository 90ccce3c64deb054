/* h5q_convert against the compiler's own arithmetic in long double. */
#include "testing.h"

#include "core/type/any_float.h"
#include "core/type/fast_conversion.h"
#include "core/type/number.h"

#include <math.h>
#include <string.h>

enum { COUNT = 1100, STRIDE = 19 }; /* more than two blocks, and unaligned */

typedef union {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
    long double extended;
} number;

static long double value_of(h5q_native native, const uint8_t *bytes) {
    number n;
    memcpy(&n, bytes, h5q_native_type(native)->size);
    switch (native) {
    case H5Q_INT8: return n.i8;
    case H5Q_INT16: return n.i16;
    case H5Q_INT32: return n.i32;
    case H5Q_INT64: return (long double)n.i64;
    case H5Q_UINT8: return n.u8;
    case H5Q_UINT16: return n.u16;
    case H5Q_UINT32: return n.u32;
    case H5Q_UINT64: return (long double)n.u64;
    case H5Q_FLOAT32: return n.f32;
    case H5Q_FLOAT64: return n.f64;
    default: return n.extended;
    }
}

static long double nearest(const h5q_type *to, long double value, bool *fits) {
    if (to->type_class == H5Q_FLOAT) {
        long double rounded = to->size == 4 ? (float)value : to->size == 8 ? (double)value : value;
        *fits = !isinf(rounded) || isinf(value);
        return rounded;
    }
    long double beyond = ldexpl(1, (int)to->precision - to->is_signed), least = to->is_signed ? -beyond : 0;
    long double clamped = isnan(value) ? 0 : fmaxl(least, fminl(truncl(value), beyond - 1));
    *fits = clamped == truncl(value);
    return clamped;
}

/* To each C type: all at once, and then one by one for the status of each. */
static void check_conversions(const h5q_type *from, const uint8_t *in, const long double *values) {
    static uint8_t out[COUNT * sizeof(long double)];
    for (h5q_native to = H5Q_INT8; to <= H5Q_LONG_DOUBLE; to++) {
        h5q_status status = h5q_convert(from, in, STRIDE, COUNT, to, out, NULL);
        bool all_fit = true, fits;
        for (size_t i = 0; i < COUNT; i++) {
            long double expected = nearest(h5q_native_type(to), values[i], &fits);
            long double found = value_of(to, out + i * h5q_native_type(to)->size);
            if (found != expected && !(isnan(found) && isnan(expected)))
                fail_msg("%Lg of type %d became %Lg of type %d", values[i], from->native, found, to);
            number one;
            assert_int_equal(h5q_convert(from, in + i * STRIDE, 0, 1, to, &one, NULL),
                             fits ? H5Q_OK : H5Q_RANGE);
            /* Adjacent numbers take another way. */
            number adjacent;
            assert_int_equal(h5q_convert(from, in + i * STRIDE, from->size, 1, to, &adjacent, NULL),
                             fits ? H5Q_OK : H5Q_RANGE);
            assert_true(value_of(to, (uint8_t *)&adjacent) == expected || isnan(expected));
            all_fit &= fits;
        }
        assert_int_equal(status, all_fit ? H5Q_OK : H5Q_RANGE);
    }
}

static const h5q_type *fixture_type(const char *path, h5q_type *copy) {
    h5q_file *file = open_fixture("library/numbers.h5", NULL);
    h5q_object *dataset = open_object(file, path);
    *copy = *h5q_describe(dataset)->type;
    h5q_close_object(dataset);
    h5q_close(file);
    return copy;
}

/* Random bits, and numbers at and next to each power of two, where the ranges end. */
static void make_number(const h5q_type *type, size_t i, uint64_t *seed, uint8_t *out) {
    static const long double steps[] = {0, 1, -1, 0.5L, -0.5L};
    long double edge = (ldexpl(1, (int)(i / 10 % 66)) + steps[i / 2 % 5]) * (i % 2 ? -1 : 1);
    uint64_t bits = next_random(seed);
    memcpy(out, &bits, type->size);
    if (i < 660) h5q_convert_numbers(h5q_native_type(H5Q_LONG_DOUBLE), (uint8_t *)&edge, 0, type, out, 1);
}

TEST(plain_numbers_of_either_byte_order) {
    static const char *const paths[] = {"i1",  "u1",  "<i2", ">u2", ">i4", "<u4",
                                        "<i8", ">u8", "<f4", ">f4", "<f8", ">f8"};
    static uint8_t in[COUNT * STRIDE];
    static long double values[COUNT];
    uint64_t seed = 1;
    for (size_t p = 0; p < sizeof paths / sizeof *paths; p++) {
        h5q_type type;
        fixture_type(paths[p], &type);
        for (size_t i = 0; i < COUNT; i++) {
            uint8_t native[8];
            make_number(&type, i, &seed, in + i * STRIDE);
            for (size_t b = 0; b < type.size; b++)
                native[b] = in[i * STRIDE + (type.is_native ? b : type.size - 1 - b)];
            values[i] = value_of(type.native, native);
        }
        check_conversions(&type, in, values);
    }
}

TEST(small_floats_agree_with_the_reading_of_any_float) {
    static const char *const paths[] = {"<f2",    ">f2",    "BFLOAT16LE", "F8E4M3",
                                        "F8E5M2", "F6E2M3", "F6E3M2",     "F4E2M1"};
    static uint8_t in[COUNT * STRIDE];
    static long double values[COUNT];
    uint64_t seed = 2;
    for (size_t p = 0; p < sizeof paths / sizeof *paths; p++) {
        h5q_type type;
        fixture_type(paths[p], &type);
        for (size_t i = 0; i < COUNT; i++) {
            make_number(&type, i, &seed, in + i * STRIDE);
            values[i] = h5q_load_float(&type, in + i * STRIDE);
        }
        check_conversions(&type, in, values);
    }
}

TEST(a_number_that_does_not_fit_is_found_among_many_that_do) {
    enum { MANY = 5000 };
    static uint8_t in[MANY * sizeof(long double)], out[sizeof in];
    static const long double misfits[] = {-1, 200, 0x1p31L, -0x1p40L, 0x1p63L, 1e200L};
    const h5q_type *widest = h5q_native_type(H5Q_LONG_DOUBLE);
    for (h5q_native from = H5Q_INT8; from <= H5Q_LONG_DOUBLE; from++)
        for (size_t m = 0; m < sizeof misfits / sizeof *misfits; m++) {
            size_t size = h5q_native_type(from)->size;
            for (size_t i = 0; i < MANY; i++) {
                long double value = i == 2500 + m ? misfits[m] : (long double)(i % 100);
                h5q_convert_numbers(widest, (uint8_t *)&value, 0, h5q_native_type(from), in + i * size, 1);
            }
            for (h5q_native to = H5Q_INT8; to <= H5Q_LONG_DOUBLE; to++) {
                const h5q_type *target = h5q_native_type(to);
                bool all_fit = true, fits,
                     result = h5q_convert_numbers(h5q_native_type(from), in, size, target, out, MANY);
                for (size_t i = 0; i < MANY; i++) {
                    assert_true(value_of(to, out + i * target->size) ==
                                nearest(target, value_of(from, in + i * size), &fits));
                    all_fit &= fits;
                }
                assert_int_equal(result, all_fit);
            }
        }
}

static void check_small_float(const h5q_type *type, double value) {
    uint8_t expected[sizeof value], found[sizeof value];
    assert_int_equal(h5q_convert_numbers(h5q_native_type(H5Q_FLOAT64), (uint8_t *)&value, 0, type, found, 1),
                     h5q_store_float(type, value, expected));
    assert_memory_equal(found, expected, type->size);
}

TEST(small_floats_agree_with_the_storing_of_any_float) {
    static const char *const paths[] = {"<f2",    ">f2",    "BFLOAT16LE", "F8E4M3",
                                        "F8E5M2", "F6E2M3", "F6E3M2",     "F4E2M1"};
    for (size_t p = 0; p < sizeof paths / sizeof *paths; p++) {
        h5q_type type;
        fixture_type(paths[p], &type);
        assert_true(h5q_has_fast_conversion(h5q_native_type(H5Q_FLOAT64), &type));
        /* The ties after some numbers at each end of each binade, and the doubles next to them. */
        for (int exponent = -150; exponent < 130; exponent++)
            for (int halves = -5; halves <= 5; halves++) {
                double value = ldexp(1 + ldexp(halves, -2 - (int)type.mantissa_bits), exponent);
                check_small_float(&type, halves % 2 ? -value : value);
                check_small_float(&type, nextafter(value, 0));
                check_small_float(&type, nextafter(value, INFINITY));
            }
        const double specials[] = {0, -0.0, INFINITY, -INFINITY, NAN, 1e308, 5e-324};
        for (size_t i = 0; i < sizeof specials / sizeof *specials; i++) check_small_float(&type, specials[i]);
    }
}

TEST(padding_bits_are_no_part_of_an_integer) {
    h5q_type type;
    int32_t values[2];
    static const uint8_t padded[] = {0xff, 0xc0, 0x00, 0x3f, 0x00, 0x3f, 0xff, 0xc0}; /* 17 bits from bit 5 */
    assert_int_equal(h5q_convert(fixture_type("17 bits", &type), padded, 4, 2, H5Q_INT32, values, NULL),
                     H5Q_OK);
    assert_true(values[0] == 1 && values[1] == -2);
}

TEST(vax_floats_have_their_words_reversed) {
    h5q_type type;
    fixture_type("<f4", &type);
    type.is_native = false;
    type.order = H5Q_VAX_ORDER;
    type.exponent_bias = 129;
    double value;
    assert_int_equal(h5q_convert(&type, "\xc0\xc0\x01\x00", 4, 1, H5Q_FLOAT64, &value, NULL), H5Q_OK);
    assert_true(value == -(1.5 + 0x1p-23));
}

TEST(both_byte_swaps_reverse_each_word) {
    uint8_t in[8 * 70 + 1], fast[sizeof in], portable[sizeof in];
    for (size_t i = 0; i < sizeof in; i++) in[i] = (uint8_t)(i * 7);
    for (size_t size = 1; size <= 8; size *= 2) {
        for (size_t count = 0; count <= 70; count++) {
            h5q_gather_numbers(in + 1, size, fast, count, size, true);
            h5q_portable_gather_numbers(in + 1, size, portable, count, size, true);
            for (size_t i = 0; i < count * size; i++)
                assert_true(fast[i] == in[1 + (i ^ (size - 1))] && portable[i] == fast[i]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_numbers_of_either_byte_order),
        cmocka_unit_test(small_floats_agree_with_the_reading_of_any_float),
        cmocka_unit_test(a_number_that_does_not_fit_is_found_among_many_that_do),
        cmocka_unit_test(small_floats_agree_with_the_storing_of_any_float),
        cmocka_unit_test(padding_bits_are_no_part_of_an_integer),
        cmocka_unit_test(vax_floats_have_their_words_reversed),
        cmocka_unit_test(both_byte_swaps_reverse_each_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
