#include "testing.h"

#include "core/model/name_order.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT = 3000, LONGEST_NAME = 320 };

/* Few letters, so that names repeat and tie in their first bytes; one of them is negative as a char. */
static void make_name(char *name, size_t shared, uint64_t *seed) {
    size_t length = shared + next_random(seed) % 20;
    memset(name, 'x', shared);
    for (size_t i = shared; i < length; i++) name[i] = next_random(seed) % 8 ? 'a' : '\xe9';
    name[length] = '\0';
}

TEST(names_take_the_order_of_strcmp_and_equal_ones_keep_theirs) {
    static const size_t shared_lengths[] = {0, 5, 8, 250, 300};
    static char names[COUNT][LONGEST_NAME];
    static h5q_item items[COUNT];
    uint64_t seed = 1;
    for (size_t round = 0; round < sizeof shared_lengths / sizeof *shared_lengths; round++) {
        for (size_t i = 0; i < COUNT; i++) {
            make_name(names[i], shared_lengths[round], &seed);
            items[i] = (h5q_item){.entry = {.name = names[i]}, .stored_order = (uint32_t)i};
        }
        h5q_error error;
        assert_true(h5q_sort_by_name(items, COUNT, h5q_clear(&error)));
        for (size_t i = 1; i < COUNT; i++) {
            int order = strcmp(items[i - 1].entry.name, items[i].entry.name);
            assert_true(order < 0 || (order == 0 && items[i - 1].stored_order < items[i].stored_order));
            assert_ptr_equal(items[i].entry.name, names[items[i].stored_order]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_take_the_order_of_strcmp_and_equal_ones_keep_theirs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
