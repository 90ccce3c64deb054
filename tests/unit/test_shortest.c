/* The shortest spelling of floats, against the C library's printing and parsing. */
#include "testing.h"
#include "toolkit/text/number/shortest.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double read_back(const char *spelling, float_format format) {
    if (format.precision == FLT_MANT_DIG) return strtof(spelling, NULL);
    double value = strtod(spelling, NULL);
    if (format.precision == DBL_MANT_DIG || value == 0) return value;
    int unit = (int)fmax(ilogb(value) + 1 - format.precision, format.least_exponent);
    return ldexp(rint(ldexp(value, -unit)), unit);
}

static int count_digits(const char *spelling) {
    int count = 0;
    for (const char *p = spelling + strspn(spelling, "-0."); *p && *p != 'e'; p++) count += *p != '.';
    return count;
}

static void check(double value, float_format format) {
    char ours[SHORTEST_ROOM], theirs[SHORTEST_ROOM];
    if (!isfinite(value)) return;
    *h5q_put_shortest_as(ours, value, format) = '\0';
    if (read_back(ours, format) != value) fail_msg("%a does not read back from %s", value, ours);
    if (fabs(value) < 1e16 && value == trunc(value)) return;
    int digits = count_digits(ours);
    snprintf(theirs, sizeof theirs, "%.*e", digits - 1, value);
    if (read_back(theirs, format) == value && strtold(theirs, NULL) != strtold(ours, NULL))
        fail_msg("%a gives %s, but %s is nearer", value, ours, theirs);
    snprintf(theirs, sizeof theirs, "%.*e", digits - 2, value);
    if (digits > 1 && read_back(theirs, format) == value)
        fail_msg("%a gives %s, but %s is shorter", value, ours, theirs);
}

TEST(layout_is_pythons) {
    const char *const spellings[] = {"0",
                                     "-0",
                                     "1",
                                     "-1.5",
                                     "0.1",
                                     "0.0001",
                                     "1e-05",
                                     "1e+16",
                                     "1e+23",
                                     "5e-324",
                                     "123.456",
                                     "1.7976931348623157e+308",
                                     "1000000000000000",
                                     "nan",
                                     "inf",
                                     "-inf",
                                     "0.30000000000000004"};
    char ours[SHORTEST_ROOM];
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        *h5q_put_shortest(ours, strtod(spellings[i], NULL)) = '\0';
        assert_string_equal(ours, spellings[i]);
    }
    *h5q_put_shortest_as(ours, 65504, (float_format){11, -24, true}) = '\0';
    assert_string_equal(ours, "65504.0");
}

TEST(random_bit_patterns_are_shortest) {
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        union {
            uint64_t bits;
            double twice;
            float single;
        } random = {next_random(&seed)};
        check(random.twice, DOUBLE_FORMAT);
        check(random.single, SINGLE_FORMAT);
        check((double)(random.bits % 100000) / 1000, DOUBLE_FORMAT);
    }
}

TEST(powers_of_two_and_their_neighbours_are_shortest) {
    for (int exponent = -1074; exponent <= 1023; exponent++) {
        double power = ldexp(1, exponent);
        check(nextafter(power, 0), DOUBLE_FORMAT);
        check(power, DOUBLE_FORMAT);
        check(nextafter(power, INFINITY), DOUBLE_FORMAT);
        if (exponent >= -149 && exponent <= 127) check(power, SINGLE_FORMAT);
    }
}

TEST(every_half_is_shortest) {
    for (int exponent = -24; exponent <= 5; exponent++)
        for (int significand = 1; significand < 2048; significand++)
            check(ldexp(significand, exponent), HALF_FORMAT);
}

TEST(long_doubles_read_back) {
    char ours[SHORTEST_ROOM];
    *h5q_put_shortest_long(ours, 0.1L) = '\0';
    assert_string_equal(ours, "0.1");
    const long double values[] = {1.0L / 3, LDBL_MAX, -LDBL_MIN, LDBL_TRUE_MIN, 1 + LDBL_EPSILON};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        *h5q_put_shortest_long(ours, values[i]) = '\0';
        assert_true(strtold(ours, NULL) == values[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layout_is_pythons),
        cmocka_unit_test(random_bit_patterns_are_shortest),
        cmocka_unit_test(powers_of_two_and_their_neighbours_are_shortest),
        cmocka_unit_test(every_half_is_shortest),
        cmocka_unit_test(long_doubles_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
