/* Our number formatting against the C library's. */
#include "testing.h"
#include "text/general.h"
#include "text/integer.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void check_general(double value) {
    char ours[GENERAL_ROOM], theirs[GENERAL_ROOM];
    *put_general(ours, value) = '\0';
    snprintf(theirs, sizeof theirs, "%g", value);
    if (strcmp(ours, theirs) != 0) fail_msg("%a gives %s, not %s", value, ours, theirs);
}

static void check_neighbourhood(double value) {
    check_general(nextafter(value, 0));
    check_general(value);
    check_general(-nextafter(value, INFINITY));
}

TEST(special_floats_match) {
    const double values[] = {0,       -0.0,    INFINITY,     -INFINITY, NAN,         -NAN,
                             DBL_MAX, DBL_MIN, DBL_TRUE_MIN, FLT_MAX,   FLT_TRUE_MIN};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) check_general(values[i]);
}

TEST(random_bit_patterns_match) {
    uint64_t seed = 1;
    for (int i = 0; i < 200000; i++) {
        union {
            uint64_t bits;
            double twice;
            float single;
        } random = {next_random(&seed)};
        check_general(random.twice);
        check_general(random.single);
    }
}

TEST(near_ties_match_at_every_exponent) {
    uint64_t seed = 2;
    char decimal[40];
    for (int exponent = -329; exponent <= 302; exponent++) {
        for (int i = 0; i < 100; i++) {
            uint64_t digits = i == 0 ? 999999 : 100000 + next_random(&seed) % 900000;
            snprintf(decimal, sizeof decimal, "%" PRIu64 ".5e%d", digits, exponent);
            check_neighbourhood(strtod(decimal, NULL));
        }
        snprintf(decimal, sizeof decimal, "1e%d", exponent);
        check_neighbourhood(strtod(decimal, NULL));
    }
}

TEST(exact_ties_round_to_even) {
    for (int numerator = 1; numerator < 4000000; numerator += 97)
        for (int shift = -6; shift <= 2; shift += 2) check_general(ldexp(numerator, shift));
}

static void check_integer(uint64_t bits) {
    char ours[INTEGER_ROOM], theirs[INTEGER_ROOM];
    *put_unsigned(ours, bits) = '\0';
    snprintf(theirs, sizeof theirs, "%" PRIu64, bits);
    assert_string_equal(ours, theirs);
    *put_signed(ours, (int64_t)bits) = '\0';
    snprintf(theirs, sizeof theirs, "%" PRId64, (int64_t)bits);
    assert_string_equal(ours, theirs);
}

TEST(integers_of_every_length_match) {
    uint64_t seed = 3, power = 1;
    for (int i = 0; i < 20; i++, power *= 10)
        check_integer(power), check_integer(power - 1), check_integer(-power);
    check_integer(UINT64_C(1) << 63);
    for (int i = 0; i < 200000; i++) check_integer(next_random(&seed) >> i % 64);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(special_floats_match),
        cmocka_unit_test(random_bit_patterns_match),
        cmocka_unit_test(near_ties_match_at_every_exponent),
        cmocka_unit_test(exact_ties_round_to_even),
        cmocka_unit_test(integers_of_every_length_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
