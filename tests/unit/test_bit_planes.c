/* Both kernels of bitshuffle against the definition, at every width around their strides. */
#include "testing.h"

#include "core/filter/bit_planes.h"

static void check_width(void (*join)(uint8_t *, const uint8_t *, size_t), size_t width) {
    uint64_t seed = width;
    uint8_t *rows = test_malloc(8 * width), *out = test_malloc(8 * width);
    for (size_t i = 0; i < 8 * width; i++) rows[i] = (uint8_t)next_random(&seed);
    join(out, rows, width);
    for (size_t element = 0; element < 8 * width; element++)
        for (size_t bit = 0; bit < 8; bit++)
            assert_int_equal(out[element] >> bit & 1, rows[bit * width + element / 8] >> element % 8 & 1);

    /* The columns after the last whole stride take the portable kernel. */
    uint8_t *again = test_malloc(8 * width);
    h5q_split_bit_planes(again, out, width);
    assert_memory_equal(again, rows, 8 * width);
    test_free(again);
    test_free(out);
    test_free(rows);
}

TEST(the_fastest_kernel_transposes_bits) {
    for (size_t width = 1; width <= 110; width++) check_width(h5q_join_bit_planes, width);
}

TEST(the_portable_kernel_transposes_bits) {
    for (size_t width = 1; width <= 110; width++) check_width(h5q_join_bit_planes_portably, width);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fastest_kernel_transposes_bits),
        cmocka_unit_test(the_portable_kernel_transposes_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
