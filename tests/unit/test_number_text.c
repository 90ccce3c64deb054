/* Our number formatting, portable and vectorised, against the C library's. */
#include "cli/ddl/data/user_format.h"
#include "cli/text/number/number_cells.h"
#include "testing.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* More than two batches of the vector code, and not a multiple of its width. */
enum { RUN = 139 };

typedef union {
    int8_t int8;
    int16_t int16;
    int32_t int32;
    int64_t int64;
    uint8_t uint8;
    uint16_t uint16;
    uint32_t uint32;
    uint64_t uint64;
    float float32;
    double float64;
} number;

static const size_t sizes[] = {[H5Q_INT8] = 1, 2, 4, 8, [H5Q_UINT8] = 1, 2, 4, 8, [H5Q_FLOAT32] = 4, 8};

static int expected_cell(char *out, h5q_native type, number n) {
    const int64_t wide[] = {[H5Q_INT8] = n.int8, n.int16, n.int32, n.int64, n.uint8, n.uint16, n.uint32};
    if (type >= H5Q_FLOAT32) return sprintf(out, " %g,", type == H5Q_FLOAT32 ? n.float32 : n.float64);
    return type == H5Q_UINT64 ? sprintf(out, " %" PRIu64 ",", n.uint64)
                              : sprintf(out, " %" PRId64 ",", wide[type]);
}

typedef struct {
    h5q_native type;
    size_t count;
    number numbers[RUN];
} run;

static void check_function(number_cells_fn *cells, const run *r, size_t stride, const char *expected,
                           const uint32_t *expected_starts) {
    uint8_t packed[RUN * sizeof(number)];
    char actual[RUN * LONGEST_NUMBER_CELL + NUMBER_CELLS_SLACK];
    uint32_t starts[RUN];
    for (size_t i = 0; i < r->count; i++) memcpy(packed + i * stride, &r->numbers[i], stride);
    actual[cells(packed, stride, r->count, actual, 0, starts)] = '\0';
    assert_string_equal(actual, expected);
    assert_memory_equal(starts, expected_starts, r->count * sizeof *starts);
}

static void check_run(run *r) {
    char expected[RUN * LONGEST_NUMBER_CELL + 1] = "";
    uint32_t starts[RUN + 1] = {0};
    for (size_t i = 0; i < r->count; i++)
        starts[i + 1] = starts[i] + (uint32_t)expected_cell(expected + starts[i], r->type, r->numbers[i]);
    check_function(portable_number_cells(r->type), r, sizes[r->type], expected, starts);
    check_function(number_cells_for(r->type), r, sizes[r->type], expected, starts);
    check_function(number_cells_for(r->type), r, sizeof(number), expected, starts);
    r->count = 0;
}

static void add(run *r, number n) {
    r->numbers[r->count++] = n;
    if (r->count == RUN) check_run(r);
}

static void add_neighbourhood(run *r, double value) {
    add(r, (number){.float64 = nextafter(value, 0)});
    add(r, (number){.float64 = value});
    add(r, (number){.float64 = -nextafter(value, INFINITY)});
}

TEST(special_floats_match) {
    const double values[] = {0,       -0.0,    INFINITY,     -INFINITY, NAN,         -NAN,
                             DBL_MAX, DBL_MIN, DBL_TRUE_MIN, FLT_MAX,   FLT_TRUE_MIN};
    run r = {.type = H5Q_FLOAT64};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) add_neighbourhood(&r, values[i]);
    check_run(&r);
}

TEST(random_bit_patterns_of_every_type_match) {
    uint64_t seed = 1;
    for (run r = {.type = H5Q_INT8}; r.type <= H5Q_FLOAT64; r.type++) {
        for (int i = 0; i < 100000; i++)
            add(&r, (number){.uint64 = next_random(&seed) >> (r.type < H5Q_FLOAT32 ? i % 64 : 0)});
        check_run(&r);
    }
}

TEST(near_ties_match_at_every_exponent) {
    uint64_t seed = 2;
    char decimal[40];
    run r = {.type = H5Q_FLOAT64};
    for (int exponent = -329; exponent <= 302; exponent++) {
        for (int i = 0; i < 100; i++) {
            uint64_t digits = i < 9 ? 999999 : 100000 + next_random(&seed) % 900000;
            snprintf(decimal, sizeof decimal, "%" PRIu64 ".%de%d", digits, i < 9 ? i + 1 : 5, exponent);
            add_neighbourhood(&r, strtod(decimal, NULL));
        }
    }
    check_run(&r);
}

TEST(short_decimals_match_at_every_exponent) {
    char decimal[40];
    run r = {.type = H5Q_FLOAT64};
    for (int exponent = -324; exponent <= 308; exponent++) {
        for (int digits = 0; digits < 12; digits++) {
            snprintf(decimal, sizeof decimal, "1.%.*se%d", digits % 6, digits < 6 ? "23456" : "01001",
                     exponent);
            add_neighbourhood(&r, strtod(decimal, NULL));
        }
    }
    check_run(&r);
}

TEST(exact_ties_round_to_even) {
    run r = {.type = H5Q_FLOAT64};
    for (int numerator = 1; numerator < 4000000; numerator += 97)
        for (int shift = -6; shift <= 2; shift += 2) add(&r, (number){.float64 = ldexp(numerator, shift)});
    check_run(&r);
}

TEST(integers_at_each_change_of_length_match) {
    for (run r = {.type = H5Q_INT8}; r.type <= H5Q_UINT64; r.type++) {
        uint64_t ten = 1;
        for (int i = 0; i < 64; i++, ten *= 10) {
            const uint64_t edges[] = {ten, ten - 1, -ten, 1 - ten, UINT64_C(1) << i, (UINT64_C(1) << i) - 1};
            for (size_t e = 0; e < sizeof edges / sizeof *edges; e++) add(&r, (number){.uint64 = edges[e]});
        }
        check_run(&r);
    }
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

TEST(user_formats_match) {
    static const char *const flags[] = {"", "+", " ", "#", "-30", "030", "+25", "-+012"};
    uint64_t seed = 5;
    h5q_textbuf ours = {0};
    for (int i = 0; i < 200000; i++) {
        bool is_long = i % 4 == 0;
        char text[32], expected[512];
        snprintf(text, sizeof text, "%%%s.%d%s%c", flags[next_random(&seed) % 8],
                 (int)(next_random(&seed) % 21), is_long ? "L" : "", "efgEFG"[next_random(&seed) % 6]);
        /* Short significands give ties, and nines give carries. */
        uint64_t significand = next_random(&seed) >> next_random(&seed) % 64;
        long double value = ldexpl((long double)significand, (int)(next_random(&seed) % 200) - 130);
        if (i % 5 == 0) value = powl(10, i % 41 - 20) * (1 - powl(10, -(i % 19)) / 2);
        if (i % 3 == 0) value = -value;
        if (is_long)
            snprintf(expected, sizeof expected, text, value);
        else
            snprintf(expected, sizeof expected, text, (double)value);
        user_format format;
        assert_true(parse_user_format(text, is_long, &format));
        ours.size = 0;
        append_formatted(&ours, &format, value);
        assert_string_equal(h5q_text_string(&ours), expected);
    }
    h5q_text_free(&ours);
}

TEST(a_batch_of_floats_is_rounded_as_each_alone) {
    static const char *const formats[] = {"%.17g", "%.2f", "%+14.6e", "%g", "%#.0f"};
    uint64_t seed = 6, left_to_printf = 0;
    for (size_t round = 0; round < 2000; round++) {
        double values[ROWS_AT_ONCE];
        size_t count = round % ROWS_AT_ONCE + 1;
        for (size_t i = 0; i < count; i++)
            values[i] = ldexp((double)(int32_t)next_random(&seed), (int)(next_random(&seed) % 40) - 35);
        user_format format;
        assert_true(parse_user_format(formats[round % 5], false, &format));
        rounded_floats rounded;
        round_doubles(&format.conversion, values, count, &rounded);
        for (size_t i = 0; i < count; i++) {
            left_to_printf += !rounded.forms[i].is_rounded;
            if (!rounded.forms[i].is_rounded) continue;
            char expected[2 * CONVERSION_ROOM], actual[2 * CONVERSION_ROOM];
            snprintf(expected, sizeof expected, format.text, values[i]);
            *put_rounded(actual, &format.conversion, &rounded, i) = '\0';
            assert_string_equal(actual, expected);
        }
    }
    assert_in_range(left_to_printf, 0, 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(special_floats_match),
        cmocka_unit_test(user_formats_match),
        cmocka_unit_test(a_batch_of_floats_is_rounded_as_each_alone),
        cmocka_unit_test(random_bit_patterns_of_every_type_match),
        cmocka_unit_test(near_ties_match_at_every_exponent),
        cmocka_unit_test(short_decimals_match_at_every_exponent),
        cmocka_unit_test(exact_ties_round_to_even),
        cmocka_unit_test(integers_at_each_change_of_length_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
