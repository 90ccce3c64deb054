/* Checksums and unshuffling, portable and vectorised, against their definitions. */
#include "core/base/checksum.h"
#include "core/filter/unshuffle.h"
#include "testing.h"

enum { LONGEST = 70001 };

static uint8_t bytes[LONGEST];

static void fill_randomly(void) {
    uint64_t seed = 7;
    for (size_t i = 0; i < LONGEST; i++) bytes[i] = (uint8_t)next_random(&seed);
}

static uint32_t fletcher_by_definition(size_t size) {
    uint32_t words = 0, sums = 0;
    for (size_t i = 0; i < size; i += 2) {
        words += 256U * bytes[i] + (i + 1 < size ? bytes[i + 1] : 0U);
        words = (words & 0xffff) + (words >> 16);
        sums += words;
        sums = (sums & 0xffff) + (sums >> 16);
    }
    return sums << 16 | words;
}

static void check_fletcher_at_many_sizes(void) {
    for (size_t size = 0; size <= LONGEST; size += size < 200 ? 1 : 997) {
        assert_int_equal(h5q_fletcher32(bytes, size), fletcher_by_definition(size));
        assert_int_equal(h5q_portable_fletcher32(bytes, size), fletcher_by_definition(size));
    }
}

TEST(fletcher32_matches_its_definition) {
    fill_randomly();
    check_fletcher_at_many_sizes();
    memset(bytes, 0xff, LONGEST);
    check_fletcher_at_many_sizes();
    memset(bytes, 0, LONGEST);
    check_fletcher_at_many_sizes();
}

/* The values that Bob Jenkins published with it. */
TEST(lookup3_matches_its_published_values) {
    assert_int_equal(h5q_lookup3("", 0), 0xdeadbeef);
    assert_int_equal(h5q_lookup3("Four score and seven years ago", 30), 0x17770551);
}

TEST(unshuffling_puts_each_plane_in_its_place) {
    fill_randomly();
    uint8_t expected[3000], actual[3000];
    for (size_t size = 1; size <= 17; size++) {
        for (size_t total = 0; total <= sizeof expected; total += 111) {
            size_t count = total / size;
            for (size_t i = 0; i < total; i++)
                expected[i] = bytes[i < count * size ? i % size * count + i / size : i];
            h5q_unshuffle(actual, (h5q_span){bytes, total}, size);
            assert_memory_equal(actual, expected, total);
            h5q_portable_unshuffle(memset(actual, 0, total), (h5q_span){bytes, total}, size);
            assert_memory_equal(actual, expected, total);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fletcher32_matches_its_definition),
        cmocka_unit_test(lookup3_matches_its_published_values),
        cmocka_unit_test(unshuffling_puts_each_plane_in_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
