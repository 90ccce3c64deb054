/* h5q_read, h5q_scan, h5q_fetch and h5q_each_chunk, on the files of make_library.py. */
#include "testing.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 12, COLUMNS = 10, ELEMENTS = ROWS * COLUMNS };

static h5q_error error;
static h5q_file *file;
static h5q_object *dataset;
static atomic_uint warnings;

static void count_warning(void *context, const h5q_error *warning) {
    (void)context, (void)warning;
    warnings++;
}

static int close_dataset(void **state) {
    (void)state;
    h5q_close_object(dataset);
    h5q_close(file);
    dataset = NULL;
    file = NULL;
    return 0;
}

static void open_dataset(const char *name, const char *path) {
    close_dataset(NULL);
    warnings = 0;
    file = open_fixture(name, &(h5q_options){.size = sizeof(h5q_options), .warn = count_warning});
    dataset = open_object(file, path);
}

static void assert_refused(h5q_status status, h5q_status expected, const char *words) {
    assert_int_equal(status, expected);
    assert_int_equal(error.code, expected);
    if (!strstr(error.what, words)) fail_msg("\"%s\" lacks \"%s\"", error.what, words);
}

static h5q_range random_range(uint64_t extent, uint64_t *seed) {
    h5q_range range = {.start = next_random(seed) % extent};
    range.block = 1 + next_random(seed) % (extent - range.start) / 2;
    range.stride = range.block + next_random(seed) % 3;
    range.count = 1 + next_random(seed) % ((extent - range.start - range.block) / range.stride + 1);
    return range;
}

static int32_t coordinate(h5q_range range, uint64_t position) {
    return (int32_t)(range.start + position / range.block * range.stride + position % range.block);
}

typedef struct {
    int32_t values[ELEMENTS];
    size_t finished, lost, losses;
    h5q_loss loss;
} collection;

static bool collect(void *context, const h5q_slab *slab) {
    const h5q_type *type = h5q_describe(dataset)->type;
    return h5q_convert(type, slab->values[0], type->size, slab->count, H5Q_INT32,
                       ((collection *)context)->values + slab->first, NULL) == H5Q_OK;
}

static bool count_in_order(void *context, const h5q_slab *slab) {
    collection *c = context;
    for (size_t i = 0; slab->lost[0] && i < slab->count; i++) c->lost += slab->lost[0][i];
    c->finished += slab->count;
    return c->finished == slab->first + slab->count && slab->slot < 2 * h5q_describe_file(file)->threads;
}

static bool note_loss(void *context, const h5q_loss *loss) {
    collection *c = context;
    c->losses++;
    c->loss = *loss;
    return true;
}

static h5q_status scan(const h5q_range *selection, const h5q_consumer *consumer) {
    const h5q_object *array = dataset;
    return h5q_scan(&array, 1, selection, consumer, &error);
}

static void check_grid(const h5q_range ranges[2]) {
    size_t width = ranges[1].count * ranges[1].block, count = ranges[0].count * ranges[0].block * width;
    double read[ELEMENTS];
    collection scanned = {0};
    assert_int_equal(h5q_read(dataset, ranges, H5Q_FLOAT64, read, count * sizeof *read, &error), H5Q_OK);
    assert_int_equal(scan(ranges, &(h5q_consumer){.size = sizeof(h5q_consumer),
                                                  .context = &scanned,
                                                  .process = collect,
                                                  .finish = count_in_order}),
                     H5Q_OK);
    assert_int_equal(scanned.finished, count);
    for (size_t i = 0; i < count; i++) {
        int32_t expected = 100 * coordinate(ranges[0], i / width) + coordinate(ranges[1], i % width);
        assert_true(read[i] == expected);
        assert_int_equal(scanned.values[i], expected);
    }
}

static void check_grids(const char *name, h5q_options options, size_t expected) {
    file = open_fixture(name, &options);
    h5q_object *root = open_object(file, "/");
    h5q_list *links = h5q_list_links(root, H5Q_BY_NAME, NULL);
    uint64_t seed = options.memory;
    for (size_t i = 0; i < h5q_list_count(links); i++) {
        h5q_close_object(dataset);
        dataset = h5q_list_open(links, i, NULL);
        if (h5q_describe(dataset)->kind != H5Q_DATASET) continue;
        check_grid((h5q_range[]){{0, 1, ROWS, 1}, {0, 1, 1, COLUMNS}});
        for (int n = 0; n < 20; n++)
            check_grid((h5q_range[]){random_range(ROWS, &seed), random_range(COLUMNS, &seed)});
        expected--;
    }
    assert_int_equal(expected, 0);
    h5q_close_list(links);
    h5q_close_object(root);
    close_dataset(NULL);
}

TEST(every_layout_gives_any_hyperslab_whatever_the_threads_and_memory) {
    static const h5q_options settings[] = {
        {.threads = 1}, {.threads = 3, .memory = 1}, {.threads = 2, .memory = 150}};
    for (size_t i = 0; i < 3; i++) {
        h5q_options options = settings[i];
        options.size = sizeof options;
        check_grids("library/layouts.h5", options, 9);
        check_grids("library/old_layouts.h5", options, 9);
        check_grids("library/virtual.h5", options, 7);
    }
}

TEST(a_corner_of_a_terabyte_is_read_alone) {
    open_dataset("library/large.h5", "terabyte");
    uint8_t values[2][4];
    h5q_range ranges[] = {{0, 700000, 2, 1}, {899999, 1, 4, 1}};
    assert_int_equal(h5q_read(dataset, ranges, H5Q_RAW, values, sizeof values, &error), H5Q_OK);
    assert_memory_equal(values, "\0\0\0\0\0\1\2\3", sizeof values);
}

TEST(bad_arguments_are_refused) {
    int32_t values[ELEMENTS];
    open_dataset("library/layouts.h5", "fixed");
    assert_refused(h5q_read(dataset, NULL, H5Q_INT32, values, sizeof values - 1, &error), H5Q_INVALID,
                   "480 bytes");
    assert_refused(h5q_read(dataset, NULL, (h5q_native)99, values, sizeof values, &error), H5Q_INVALID,
                   "target");
    assert_refused(scan((h5q_range[]){{0, 1, 1, 1}, {9, 1, 2, 1}}, NULL), H5Q_INVALID,
                   "index 10 of dimension 1");
    assert_refused(scan((h5q_range[]){{0, 1, 2, 2}, {0, 1, 1, 1}}, NULL), H5Q_INVALID, "overlap");
    assert_refused(scan((h5q_range[]){{2, UINT64_MAX, 2, 1}, {0, 1, 1, 1}}, NULL), H5Q_INVALID,
                   "dimension 0");
    assert_refused(h5q_scan(NULL, 0, NULL, NULL, &error), H5Q_INVALID, "no array");
    h5q_object *other = open_object(file, "holes/partial");
    assert_refused(h5q_scan((const h5q_object *[]){dataset, other}, 2, NULL, NULL, &error), H5Q_INVALID,
                   "shape");
    h5q_close_object(other);
    open_dataset("library/layouts.h5", "holes");
    assert_refused(h5q_read(dataset, NULL, H5Q_RAW, values, sizeof values, &error), H5Q_INVALID, "group");
    assert_refused(h5q_each_chunk(dataset, NULL, NULL, &error), H5Q_INVALID, "chunked");
    open_dataset("library/classes.h5", "words");
    assert_refused(h5q_read(dataset, NULL, H5Q_INT32, values, sizeof values, &error), H5Q_INVALID, "numbers");
}

static bool stop(void *context, const h5q_slab *slab) {
    (void)context, (void)slab;
    return false;
}

TEST(a_scan_stops_when_told_and_makes_no_call_for_nothing) {
    h5q_consumer stopper = {.size = sizeof stopper, .process = stop};
    open_dataset("library/layouts.h5", "fixed");
    assert_refused(scan(NULL, &stopper), H5Q_STOPPED, "stopped");
    assert_int_equal(scan((h5q_range[]){{0, 1, 0, 1}, {0, 1, 1, 1}}, &stopper), H5Q_OK);
    open_dataset("library/classes.h5", "null");
    assert_int_equal(scan(NULL, &stopper), H5Q_OK);
    assert_int_equal(h5q_read(dataset, NULL, H5Q_RAW, NULL, 0, &error), H5Q_OK);
}

static bool count_equal(void *context, const h5q_slab *slab) {
    *(size_t *)context += memcmp(slab->values[0], slab->values[1], 4 * slab->count) == 0 ? slab->count : 0;
    return true;
}

TEST(arrays_of_different_layouts_are_scanned_in_step) {
    open_dataset("library/layouts.h5", "btree");
    h5q_object *other = open_object(file, "plain edges");
    size_t equal = 0;
    h5q_consumer consumer = {.size = sizeof consumer, .context = &equal, .finish = count_equal};
    assert_int_equal(h5q_scan((const h5q_object *[]){dataset, other}, 2, NULL, &consumer, &error), H5Q_OK);
    assert_int_equal(equal, ELEMENTS);
    h5q_close_object(other);
}

TEST(values_out_of_range_are_clamped_and_reported) {
    uint8_t values[ELEMENTS];
    open_dataset("library/layouts.h5", "fixed");
    assert_refused(h5q_read(dataset, NULL, H5Q_UINT8, values, sizeof values, &error), H5Q_RANGE, "fit");
    assert_true(values[29] == 209 && values[30] == 255);
    /* Here the fill value, -1, and a covered mapping's 800 lie under the first row. */
    open_dataset("library/virtual.h5", "covered");
    assert_int_equal(h5q_read(dataset, (h5q_range[]){{0, 1, 1, 1}, {0, 1, COLUMNS, 1}}, H5Q_UINT8, values,
                              sizeof values, &error),
                     H5Q_OK);
    assert_int_equal(values[9], 9);
}

static void assert_fetches(const char *name, const char *path, size_t index, const void *expected,
                           size_t count) {
    open_dataset(name, path);
    const h5q_type *type = h5q_describe(dataset)->type;
    uint8_t raw[3 * 16];
    assert_int_equal(h5q_read(dataset, NULL, H5Q_RAW, raw, sizeof raw, &error), H5Q_OK);
    h5q_heap *heap = h5q_open_heap(file, NULL);
    const void *values;
    size_t found;
    assert_int_equal(h5q_fetch(heap, dataset, type, raw + index * type->size, &values, &found, &error),
                     H5Q_OK);
    assert_int_equal(found, count);
    assert_int_equal(!values, !expected);
    if (count) assert_memory_equal(values, expected, count * type->base->size);
    assert_refused(h5q_fetch(heap, dataset, type->base, raw, &values, &found, &error), H5Q_INVALID,
                   "not a variable");
    h5q_close_heap(heap);
}

TEST(variable_values_are_fetched_from_their_own_file) {
    assert_fetches("library/classes.h5", "words", 1, "", 0);
    assert_fetches("library/classes.h5", "words", 2, "three", 5);
    assert_fetches("library/classes.h5", "sequences", 0, "\1\0\2\0\3\0", 3);
    assert_fetches("library/classes.h5", "sequences", 2, NULL, 0);
    assert_fetches("library/groups.h5", "outside", 0, "one", 3);
    assert_fetches("library/virtual.h5", "converted/words", 2, "three", 5);
}

static bool note_longest(void *context, const h5q_slab *slab) {
    size_t *most = context;
    if (slab->count > *most) *most = slab->count;
    return true;
}

TEST(a_slab_holds_bounded_variable_length_bytes) {
    static const char *const paths[] = {"pictures", "records"};
    for (size_t i = 0; i < 2; i++) {
        size_t most = 0;
        open_dataset("library/large.h5", paths[i]);
        assert_int_equal(
            scan(NULL,
                 &(h5q_consumer){.size = sizeof(h5q_consumer), .context = &most, .finish = note_longest}),
            H5Q_OK);
        assert_int_equal(most, (64 << 10) / 4000);
    }
}

static bool check_chunk(void *context, const h5q_chunk *chunk) {
    bool is_edge = chunk->start[0] == 10 || chunk->start[1] == 8;
    bool is_plain = is_edge || !h5q_describe(dataset)->storage->filter_count;
    if (is_plain) assert_int_equal(chunk->size, 80);
    assert_int_equal(chunk->skipped, is_edge && h5q_describe(dataset)->storage->filter_count);
    assert_true(chunk->offset + chunk->size <= h5q_describe_file(file)->size);
    return --*(int *)context >= 0;
}

TEST(chunks_are_listed_within_the_extent) {
    static const char *const paths[] = {"implicit", "plain edges"};
    for (size_t i = 0; i < 2; i++) {
        int left = 9;
        open_dataset("library/layouts.h5", paths[i]);
        assert_int_equal(h5q_each_chunk(dataset, check_chunk, &left, &error), H5Q_OK);
        assert_int_equal(left, 0);
        assert_refused(h5q_each_chunk(dataset, check_chunk, &left, &error), H5Q_STOPPED, "stopped");
    }
}

static void assert_reads_row(const char *path, unsigned expected_warnings) {
    open_dataset("library/doubtful.h5", path);
    for (int pass = 0; pass < 2; pass++) {
        uint8_t values[COLUMNS];
        assert_int_equal(h5q_read(dataset, NULL, H5Q_UINT8, values, sizeof values, &error), H5Q_OK);
        assert_memory_equal(values, "\0\1\2\3\4\5\6\7\10\11", sizeof values);
    }
    assert_int_equal(warnings, expected_warnings);
}

TEST(the_slips_of_other_writers_are_read_with_one_warning_if_in_doubt) {
    assert_reads_row("short", 1);
    assert_reads_row("short gzip", 1);
    assert_reads_row("element size", 1);
    assert_reads_row("dimension width", 0);
}

TEST(a_chunk_that_lacks_elements_fails_a_read_but_a_scan_gives_the_rest) {
    collection c = {0};
    open_dataset("library/doubtful.h5", "too short");
    assert_refused(h5q_read(dataset, NULL, H5Q_RAW, c.values, sizeof c.values, &error), H5Q_CORRUPT,
                   "4 bytes");
    assert_refused(scan(NULL, NULL), H5Q_CORRUPT, "4 bytes");
    assert_int_equal(scan(NULL, &(h5q_consumer){.size = sizeof(h5q_consumer),
                                                .context = &c,
                                                .process = collect,
                                                .finish = count_in_order,
                                                .lose = note_loss}),
                     H5Q_OK);
    assert_true(c.values[7] == 7 && c.lost == 2 && c.losses == 1);
    assert_true(c.loss.count == 2 && c.loss.first[0] == 8 && c.loss.last[0] == 9);
}

int main(void) {
    setenv("HDF5_EXTFILE_PREFIX", "${ORIGIN}", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(every_layout_gives_any_hyperslab_whatever_the_threads_and_memory,
                                  close_dataset),
        cmocka_unit_test_teardown(a_corner_of_a_terabyte_is_read_alone, close_dataset),
        cmocka_unit_test_teardown(bad_arguments_are_refused, close_dataset),
        cmocka_unit_test_teardown(a_scan_stops_when_told_and_makes_no_call_for_nothing, close_dataset),
        cmocka_unit_test_teardown(arrays_of_different_layouts_are_scanned_in_step, close_dataset),
        cmocka_unit_test_teardown(values_out_of_range_are_clamped_and_reported, close_dataset),
        cmocka_unit_test_teardown(variable_values_are_fetched_from_their_own_file, close_dataset),
        cmocka_unit_test_teardown(a_slab_holds_bounded_variable_length_bytes, close_dataset),
        cmocka_unit_test_teardown(chunks_are_listed_within_the_extent, close_dataset),
        cmocka_unit_test_teardown(the_slips_of_other_writers_are_read_with_one_warning_if_in_doubt,
                                  close_dataset),
        cmocka_unit_test_teardown(a_chunk_that_lacks_elements_fails_a_read_but_a_scan_gives_the_rest,
                                  close_dataset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
