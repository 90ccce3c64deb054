/* What a file keeps between reads. The file is in memory, and its chunk is spoiled between two reads: the
 * second succeeds only if it does not decode the chunk again. */
#include "testing.h"

#include "core/base/checksum.h"
#include "core/base/cursor.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROWS = 12, COLUMNS = 10, CHUNK_BYTES = ROWS * COLUMNS * 4 };
/* In a version 3 superblock with 8-byte offsets. */
enum { FLAGS_AT = 11, CHECKSUM_AT = 44, OPEN_FOR_WRITING = 1 };

static uint8_t bytes[64 << 10];
static size_t size;
static h5q_file *file;
static h5q_object *dataset;

static int load_bytes(void **state __attribute__((unused))) {
    FILE *stream = fopen(FIXTURES "library/layouts.h5", "rb");
    if (!stream) return -1;
    size = fread(bytes, 1, sizeof bytes, stream);
    return fclose(stream);
}

static int close_dataset(void **state __attribute__((unused))) {
    h5q_close_object(dataset);
    h5q_close(file);
    return 0;
}

/* It has a single chunk, compressed. */
static void open_dataset(uint64_t cache_bytes) {
    h5q_options options = {.size = sizeof options, .chunk_cache_bytes = cache_bytes};
    file = h5q_open_memory(bytes, size, &options, NULL);
    assert_non_null(file);
    dataset = open_object(file, "single");
}

static void spoil_chunk(void) {
    h5q_chunk chunk;
    assert_int_equal(h5q_read_chunk(dataset, (uint64_t[]){0, 0}, &chunk, NULL, 0, NULL), H5Q_OK);
    memset(bytes + chunk.offset, 0xff, chunk.size);
}

static h5q_status read_rows(uint64_t first, uint64_t count) {
    int32_t values[ROWS][COLUMNS];
    h5q_range ranges[] = {{first, 1, count, 1}, {0, 1, COLUMNS, 1}};
    h5q_status status = h5q_read(dataset, ranges, H5Q_INT32, values, sizeof values, NULL);
    if (status == H5Q_OK) assert_int_equal(values[0][3], 100 * first + 3);
    return status;
}

static h5q_status read_again_after(uint64_t rows) {
    assert_int_equal(read_rows(0, rows), H5Q_OK);
    spoil_chunk();
    return read_rows(7, 1);
}

TEST(row_after_row_decodes_once_even_through_another_handle) {
    open_dataset(0);
    assert_int_equal(read_again_after(1), H5Q_OK);
    h5q_close_object(dataset);
    dataset = open_object(file, "single");
    assert_int_equal(read_rows(9, 2), H5Q_OK);
}

TEST(a_whole_pass_keeps_nothing) {
    open_dataset(0);
    assert_int_equal(read_again_after(ROWS), H5Q_CORRUPT);
}

TEST(a_chunk_larger_than_the_cache_is_not_kept) {
    open_dataset(CHUNK_BYTES - 1);
    assert_int_equal(read_again_after(1), H5Q_CORRUPT);
}

TEST(nothing_is_kept_of_a_file_that_a_writer_has_open) {
    bytes[FLAGS_AT] = OPEN_FOR_WRITING;
    h5q_store_le(bytes + CHECKSUM_AT, 4, h5q_lookup3(bytes, CHECKSUM_AT));
    open_dataset(0);
    assert_true(h5q_describe_file(file)->left_open);
    assert_int_equal(read_again_after(1), H5Q_CORRUPT);
}

TEST(a_chunk_comes_as_it_is_stored) {
    open_dataset(0);
    uint8_t stored[CHUNK_BYTES];
    h5q_chunk chunk;
    const uint64_t origin[] = {0, 0}, inside[] = {1, 0}, unwritten[] = {0, 2};
    assert_int_equal(h5q_read_chunk(dataset, origin, &chunk, stored, sizeof stored, NULL), H5Q_OK);
    assert_in_range(chunk.size, 1, CHUNK_BYTES - 1);
    assert_memory_equal(stored, bytes + chunk.offset, chunk.size);
    assert_int_equal(h5q_read_chunk(dataset, origin, NULL, stored, chunk.size - 1, NULL), H5Q_INVALID);
    assert_int_equal(h5q_read_chunk(dataset, inside, &chunk, NULL, 0, NULL), H5Q_INVALID);

    h5q_close_object(dataset);
    dataset = open_object(file, "holes/partial");
    assert_int_equal(h5q_read_chunk(dataset, unwritten, &chunk, NULL, 0, NULL), H5Q_NOT_FOUND);
}

/* The fixture is copied to a file, in which the first column of a chunk is read twice. */
TEST(a_chunk_that_is_overwritten_is_read_anew_after_a_refresh) {
    enum { SIDE = 100 };
    char name[] = "overwritten-XXXXXX";
    FILE *original = fopen(FIXTURES "library/plain_chunk.h5", "rb");
    assert_non_null(original);
    size = fread(bytes, 1, sizeof bytes, original);
    fclose(original);
    int descriptor = mkstemp(name);
    assert_int_equal(write(descriptor, bytes, size), size);
    const struct timespec long_ago[2] = {{0}};
    assert_int_equal(futimens(descriptor, long_ago), 0);
    file = h5q_open(name, &(h5q_options){.size = sizeof(h5q_options), .follow_writer = true}, NULL);
    unlink(name);
    dataset = open_object(file, "zeros");

    h5q_chunk chunk;
    assert_int_equal(h5q_read_chunk(dataset, (uint64_t[]){0, 0}, &chunk, NULL, 0, NULL), H5Q_OK);
    h5q_range column[] = {{0, 1, SIDE, 1}, {0, 1, 1, 1}};
    for (uint8_t expected = 0, values[SIDE]; expected < 2; expected++) {
        assert_int_equal(h5q_read(dataset, column, H5Q_RAW, values, sizeof values, NULL), H5Q_OK);
        assert_int_equal(values[0], expected);
        assert_int_equal(pwrite(descriptor, "\1", 1, (off_t)chunk.offset), 1);
        h5q_object *fresh = h5q_refresh(dataset, NULL);
        assert_non_null(fresh);
        h5q_close_object(dataset);
        dataset = fresh;
    }
    close(descriptor);
}

#define ON_FRESH_BYTES(test) cmocka_unit_test_setup_teardown(test, load_bytes, close_dataset)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_FRESH_BYTES(row_after_row_decodes_once_even_through_another_handle),
        ON_FRESH_BYTES(a_whole_pass_keeps_nothing),
        ON_FRESH_BYTES(a_chunk_larger_than_the_cache_is_not_kept),
        ON_FRESH_BYTES(nothing_is_kept_of_a_file_that_a_writer_has_open),
        ON_FRESH_BYTES(a_chunk_that_is_overwritten_is_read_anew_after_a_refresh),
        ON_FRESH_BYTES(a_chunk_comes_as_it_is_stored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
