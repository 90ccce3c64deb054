/* Whatever goes wrong, the library does not crash, hang or leak; and it neither invents nor loses in silence.
 */
#include "explore.h"
#include "saboteur.h"
#include "testing.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_FILE = 16 << 10, CHANGES_PER_FILE = 300 };

static const h5q_options options = {.size = sizeof options,
                                    .threads = 1,
                                    .memory = 64 << 10,
                                    .no_external = true,
                                    .max_heap_bytes = 1 << 20,
                                    .max_chunk_bytes = 1 << 20};

static struct {
    const char *name;
    uint8_t bytes[LARGEST_FILE];
    size_t size;
    exploration whole; /* with its facts sorted */
} fixture;

static exploration seen;

static int by_value(const void *a, const void *b) {
    return memcmp(a, b, sizeof(uint32_t));
}

static void explore_memory(size_t size) {
    long before = live_blocks;
    explore(h5q_open_memory(fixture.bytes, size, &options, NULL), &seen);
    assert_int_equal(live_blocks, before);
}

static void learn_fixture(h5q_file *file) {
    explore(file, &fixture.whole);
    assert_in_range(fixture.whole.count, 1, MOST_FACTS - 1);
    qsort(fixture.whole.facts, fixture.whole.count, sizeof(uint32_t), by_value);
}

static void for_each_fixture(void (*attack)(void)) {
    glob_t found;
    assert_int_equal(glob(FIXTURES "tiny/*.h5", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        fixture.name = found.gl_pathv[i];
        FILE *stream = fopen(fixture.name, "rb");
        assert_non_null(stream);
        fixture.size = fread(fixture.bytes, 1, LARGEST_FILE, stream);
        fclose(stream);
        learn_fixture(h5q_open_memory(fixture.bytes, fixture.size, &options, NULL));
        attack();
    }
    globfree(&found);
}

static void assert_honest(const char *event, long number) {
    for (size_t i = 0; i < seen.count; i++)
        if (!bsearch(&seen.facts[i], fixture.whole.facts, fixture.whole.count, sizeof(uint32_t), by_value))
            fail_msg("%s, %s %ld: a name or a value was invented", fixture.name, event, number);
    if (seen.count < fixture.whole.count && !seen.failures)
        fail_msg("%s, %s %ld: something was lost in silence", fixture.name, event, number);
}

static void cut_at_every_length(void) {
    size_t known = 0;
    for (size_t size = 0; size < fixture.size; size++) {
        explore_memory(size);
        assert_honest("cut to", (long)size);
        if (!seen.verify_failures) fail_msg("%s, cut to %zu: passed as sound", fixture.name, size);
        if (seen.count < known) fail_msg("%s, cut to %zu: more bytes gave less", fixture.name, size);
        known = seen.count;
    }
}

static void change_bytes(void) {
    uint64_t seed = fixture.size;
    for (int done = 0; done < CHANGES_PER_FILE;) {
        size_t at = 1 + next_random(&seed) % (fixture.size - 1);
        uint8_t original = fixture.bytes[at];
        if (!original && !fixture.bytes[at - 1]) continue; /* mostly padding */
        fixture.bytes[at] = (uint8_t)next_random(&seed);
        explore_memory(fixture.size);
        fixture.bytes[at] = original;
        done++;
    }
}

static int read_or_fail(void *context, uint64_t offset, void *buffer, size_t count) {
    (void)context;
    assert_true(offset + count <= fixture.size);
    memcpy(buffer, fixture.bytes + offset, count);
    return is_doomed(&reads) ? EIO : 0;
}

static h5q_file *open_behind_reader(void) {
    return h5q_open_custom(read_or_fail, NULL, fixture.size, &options, NULL);
}

/* So little memory makes many slabs of a small dataset, for the threads to share. */
static h5q_file *open_with_threads_and_external_files(void) {
    h5q_options wider = {.size = sizeof wider, .threads = 3, .memory = 400};
    return h5q_open(fixture.name, &wider, NULL);
}

static void fail_each(saboteur *s, const char *event, h5q_file *(*open_file)(void)) {
    for (s->count = s->doomed = 0; s->count >= s->doomed;) {
        s->count = 0;
        s->doomed++;
        long before = live_blocks;
        explore(open_file(), &seen);
        if (live_blocks != before) fail_msg("%s, %s %ld: a leak", fixture.name, event, s->doomed);
        assert_honest(event, s->doomed);
    }
    assert_true(s->doomed > 1);
    s->doomed = 0;
}

static void fail_each_allocation(void) {
    fail_each(&allocations, "failing allocation", open_behind_reader);
}

static void fail_each_read(void) {
    fail_each(&reads, "failing read", open_behind_reader);
}

TEST(truncation) {
    for_each_fixture(cut_at_every_length);
}

TEST(changed_bytes) {
    for_each_fixture(change_bytes);
}

TEST(failed_allocations) {
    for_each_fixture(fail_each_allocation);
}

TEST(failed_reads) {
    for_each_fixture(fail_each_read);
}

static void fail_each_in_file_sets(saboteur *s, const char *event) {
    static const char *const names[] = {FIXTURES "library/virtual.h5", FIXTURES "library/groups.h5",
                                        FIXTURES "library/layouts.h5"};
    setenv("HDF5_EXTFILE_PREFIX", "${ORIGIN}", 1);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        fixture.name = names[i];
        learn_fixture(open_with_threads_and_external_files());
        fail_each(s, event, open_with_threads_and_external_files);
    }
}

TEST(failed_allocations_on_threads) {
    fail_each_in_file_sets(&allocations, "failing allocation");
}

TEST(failed_reads_on_threads) {
    fail_each_in_file_sets(&reads, "failing read");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(truncation),
                                       cmocka_unit_test(changed_bytes),
                                       cmocka_unit_test(failed_allocations),
                                       cmocka_unit_test(failed_reads),
                                       cmocka_unit_test(failed_allocations_on_threads),
                                       cmocka_unit_test(failed_reads_on_threads)};
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
