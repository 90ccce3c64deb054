/* Reads that overlap a writer's. */
#include "testing.h"

#include "core/io/live.h"

#include <string.h>

/* Until `torn_reads` have passed, a write has reached a different byte at each read. */
static int read_during_write(void *context, uint64_t offset, void *buffer, size_t count) {
    (void)offset;
    size_t *torn_reads = context;
    memset(buffer, 'n', count);
    memset(buffer, 'o', *torn_reads);
    if (*torn_reads) --*torn_reads;
    return 0;
}

TEST(a_torn_read_is_repeated_until_it_settles) {
    for (size_t torn = 0; torn < 5; torn++) {
        h5q_error err;
        size_t left = torn;
        char bytes[9] = "";
        h5q_store *live =
            h5q_live_store(h5q_custom_store(read_during_write, &left, 8, h5q_clear(&err)), false, &err);
        assert_true(live->read(live, 0, bytes, 8, &err));
        assert_string_equal(bytes, "nnnnnnnn");
        live->close(live);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_torn_read_is_repeated_until_it_settles)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
