/* Which ranges of a remote file are fetched, and which are kept. Nothing here makes a request. */
#include "testing.h"

#include "core/base/checked.h"
#include "core/io/remote/batch.h"

#include <stdlib.h>

#define KB UINT64_C(1024)
#define MB (KB * KB)

static h5q_resource resource = {.size = 1024 * MB};
static h5q_cached_file file;
static h5q_range_cache cache;
static h5q_plan plans[2];
static uint64_t batches, requests, fetched;

static int start(void **state) {
    (void)state;
    file = (h5q_cached_file){.resource = &resource};
    cache = (h5q_range_cache){.budget = 16 * MB};
    batches = requests = fetched = 0;
    return 0;
}

static int finish(void **state) {
    (void)state;
    while (file.ranges.count) h5q_drop_range(&cache, h5q_range_from(&file, 0));
    h5q_vector_free(&file.ranges);
    h5q_vector_free(&plans[H5Q_METADATA].wanted);
    h5q_vector_free(&plans[H5Q_RAW_DATA].wanted);
    return 0;
}

static void fetch_batch(h5q_extent missed) {
    h5q_error err;
    h5q_vector batch = {0};
    assert_true(h5q_choose_batch(&cache, plans, &file, missed, false, &batch, h5q_clear(&err)));
    h5q_trim_ranges(&cache);
    assert_true(cache.lists[H5Q_METADATA].bytes + cache.lists[H5Q_RAW_DATA].bytes <= cache.budget);
    for (size_t i = 0; i < batch.count; i++) {
        h5q_cached_range *range = ((h5q_cached_range **)batch.items)[i];
        range->bytes = calloc(range->end - range->start, 1);
        fetched += range->end - range->start;
    }
    batches++;
    requests += batch.count;
    h5q_vector_free(&batch);
}

static void read_bytes(uint64_t offset, uint64_t size) {
    static uint8_t buffer[2 * MB];
    for (uint64_t end = offset + size; offset < end;) {
        if (!h5q_range_at(&file, offset)) fetch_batch((h5q_extent){offset, end - offset});
        h5q_cached_range *range = h5q_range_at(&file, offset);
        size_t part = h5q_min(end, range->end) - offset;
        h5q_read_range(&cache, range, offset, buffer, part);
        offset += part;
    }
}

/* Announce `count` extents, and read them in that order. A negative `step` goes backwards. */
static void read_planned(uint64_t first, int64_t step, uint64_t size, size_t count, h5q_content content) {
    h5q_extent *extents = calloc(count, sizeof *extents);
    for (size_t i = 0; i < count; i++) extents[i] = (h5q_extent){first + (uint64_t)step * i, size};
    h5q_add_to_plan(&plans[content], &file, extents, count, content);
    for (size_t i = 0; i < count; i++) read_bytes(extents[i].offset, size);
    free(extents);
}

TEST(distant_chunks_come_in_one_batch_without_their_gaps) {
    read_planned(0, MB, 20 * KB, 100, H5Q_RAW_DATA);
    assert_int_equal(batches, 1);
    assert_int_equal(requests, 100);
    assert_int_equal(fetched, 100 * (20 * KB));
}

TEST(near_chunks_share_a_request_in_either_direction) {
    read_planned(0, 10 * KB, 8 * KB, 100, H5Q_RAW_DATA);
    read_planned(100 * MB, -10 * (int64_t)KB, 8 * KB, 100, H5Q_RAW_DATA);
    assert_int_equal(requests, 2);
}

TEST(values_come_once_and_leave_the_metadata) {
    read_planned(500 * MB, MB, 2 * KB, 200, H5Q_METADATA);
    uint64_t before = fetched;
    read_planned(0, 100 * KB, 100 * KB, 1000, H5Q_RAW_DATA);
    assert_int_equal(fetched - before, 1000 * (100 * KB));
    assert_in_range(batches, 2, 20);
    before = fetched;
    read_planned(500 * MB, MB, 2 * KB, 200, H5Q_METADATA);
    assert_int_equal(fetched, before);
}

TEST(guesses_grow_while_they_are_used_and_stop_when_they_are_not) {
    for (uint64_t at = 0; at < 4 * MB; at += KB) read_bytes(at, 600);
    assert_in_range(batches, 1, 12);
    uint64_t before = fetched;
    for (uint64_t i = 0; i < 1000; i++) read_bytes(20 * MB + i * MB, 600);
    assert_in_range(fetched - before, 1, 20 * MB);
}

TEST(any_mix_of_plans_and_reads_keeps_within_the_budget) {
    uint64_t seed = 1;
    for (unsigned i = 0; i < 200; i++) {
        uint64_t first = next_random(&seed) % (40 * MB), size = 1 + next_random(&seed) % (64U << i % 14);
        int64_t step = (int64_t)(next_random(&seed) % (200 * KB));
        if (i % 3)
            read_planned(first, step, size, 1 + i % 20, i % 3 == 1 ? H5Q_METADATA : H5Q_RAW_DATA);
        else
            read_bytes(first, size);
    }
    assert_true(fetched > cache.budget);
}

#define WITH_A_FILE(test) cmocka_unit_test_setup_teardown(test, start, finish)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_A_FILE(distant_chunks_come_in_one_batch_without_their_gaps),
        WITH_A_FILE(near_chunks_share_a_request_in_either_direction),
        WITH_A_FILE(values_come_once_and_leave_the_metadata),
        WITH_A_FILE(guesses_grow_while_they_are_used_and_stop_when_they_are_not),
        WITH_A_FILE(any_mix_of_plans_and_reads_keeps_within_the_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
