/* The writer's own contract: order, refusals and the file's appearance. tests/cli/test_repack*.py have
 * libhdf5 read what it writes. */
#include "h5quill_write.h"
#include "testing.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROOT = 1, DATA, OTHER };

static char folder[] = "/tmp/h5quill-writer-XXXXXX", name[sizeof folder + sizeof "/new.h5"];
static h5q_error error;

#define assert_ok(call)                                                                                      \
    do {                                                                                                     \
        if ((call) != H5Q_OK) fail_msg("%s", error.what);                                                    \
    } while (0)

static size_t files_in_folder(void) {
    DIR *listing = opendir(folder);
    assert_non_null(listing);
    size_t count = 0;
    while (readdir(listing)) count++;
    closedir(listing);
    return count - 2; /* "." and ".." */
}

static h5q_writer *start(void) {
    unlink(name);
    h5q_writer *writer = h5q_create(name, NULL, &error);
    assert_non_null(writer);
    h5q_new_object root = {.size = sizeof root, .id = ROOT, .kind = H5Q_GROUP};
    assert_ok(h5q_add_object(writer, &root, &error));
    return writer;
}

static h5q_status link_to(h5q_writer *writer, const char *link_name, uint64_t id) {
    h5q_new_link link = {.size = sizeof link, .entry = &(h5q_entry){.name = link_name, .address = id}};
    return h5q_add_link(writer, ROOT, &link, &error);
}

/* It becomes /data. */
static void add_dataset(h5q_writer *writer, const h5q_type *type, const h5q_shape *shape,
                        const h5q_storage *storage) {
    h5q_new_object dataset = {.size = sizeof dataset,
                              .id = DATA,
                              .kind = H5Q_DATASET,
                              .type = type,
                              .shape = shape,
                              .storage = storage};
    assert_ok(h5q_add_object(writer, &dataset, &error));
    assert_ok(link_to(writer, "data", DATA));
}

static h5q_file *finish(h5q_writer *writer) {
    assert_ok(h5q_finish(writer, &error));
    h5q_close_writer(writer);
    h5q_file *file = h5q_open(name, NULL, &error);
    assert_non_null(file);
    return file;
}

static void expect_values(h5q_file *file, const void *expected, size_t size) {
    h5q_object *dataset = open_object(file, "/data");
    void *found = malloc(size);
    assert_ok(h5q_verify(dataset, NULL, &error));
    assert_ok(h5q_read(dataset, NULL, H5Q_RAW, found, size, &error));
    assert_true(memcmp(found, expected, size) == 0);
    free(found);
    h5q_close_object(dataset);
    h5q_close(file);
}

TEST(nothing_has_a_name_until_the_end) {
    h5q_writer *writer = start();
    assert_int_equal(files_in_folder(), 0);
    h5q_close_writer(writer);
    assert_int_equal(files_in_folder(), 0);
    h5q_close(finish(start()));
    assert_int_equal(files_in_folder(), 1);
}

TEST(a_file_is_replaced_only_on_request) {
    h5q_writer *late = start();
    h5q_close(finish(start()));
    assert_int_equal(h5q_finish(late, &error), H5Q_IO);
    h5q_close_writer(late);
    assert_null(h5q_create(name, NULL, &error));
    assert_string_equal(error.what, "it already exists");

    h5q_write_options options = {.size = sizeof options, .replace = true};
    h5q_writer *writer = h5q_create(name, &options, &error);
    assert_ok(h5q_add_object(writer, &(h5q_new_object){.size = sizeof(h5q_new_object), .id = ROOT}, &error));
    assert_ok(h5q_set_user_block(writer, "MATLAB", strlen("MATLAB"), &error));
    h5q_file *file = finish(writer);
    assert_int_equal(h5q_describe_file(file)->user_block, 512);
    assert_int_equal(files_in_folder(), 1);
    h5q_close(file);
}

TEST(a_refusal_changes_nothing) {
    h5q_writer *writer = start();
    const int32_t values[] = {1, 2, 3};
    add_dataset(writer, h5q_type_of(H5Q_INT32), &(h5q_shape){.rank = 1, .dims = (uint64_t[]){3}}, NULL);
    assert_int_equal(link_to(writer, "data", ROOT), H5Q_INVALID);
    assert_int_equal(link_to(writer, "a/b", OTHER), H5Q_INVALID);
    assert_int_equal(h5q_write_run(writer, DATA, 1, 3, values, &error), H5Q_INVALID);
    assert_int_equal(h5q_write_run(writer, ROOT, 0, 3, values, &error), H5Q_INVALID);
    assert_ok(h5q_write_run(writer, DATA, 0, 3, values, &error));
    expect_values(finish(writer), values, sizeof values);
}

TEST(loose_ends_keep_a_file_from_being_finished) {
    h5q_writer *writer = start();
    assert_ok(link_to(writer, "later", OTHER));
    assert_int_equal(h5q_finish(writer, &error), H5Q_INVALID);
    assert_string_equal(error.what, "the object with id 3 was used but never added");
    h5q_close_writer(writer);

    writer = start();
    assert_ok(h5q_add_object(writer, &(h5q_new_object){.size = sizeof(h5q_new_object), .id = OTHER}, &error));
    assert_int_equal(h5q_finish(writer, &error), H5Q_INVALID);
    assert_string_equal(error.what, "the object with id 3 was added, but nothing leads to it");
    h5q_close_writer(writer);
    assert_int_equal(files_in_folder(), 0);
}

/* Cut a dataset into strips of random widths and heights, and write most of them, from the last to the first.
 */
static void write_scattered(const h5q_storage *storage, uint64_t rows, uint64_t columns, uint64_t seed) {
    h5q_writer *writer = start();
    add_dataset(writer, h5q_type_of(H5Q_UINT64), &(h5q_shape){.rank = 2, .dims = (uint64_t[]){rows, columns}},
                storage);
    uint64_t *expected = malloc(rows * columns * sizeof *expected),
             *box = malloc(rows * columns * sizeof *box);
    for (uint64_t bottom = rows, height; bottom > 0; bottom -= height) {
        height = 1 + next_random(&seed) % (bottom < rows / 4 ? bottom : rows / 4);
        for (uint64_t right = columns, width; right > 0; right -= width) {
            width = 1 + next_random(&seed) % right;
            uint64_t corner[] = {bottom - height, right - width}, dims[] = {height, width};
            bool is_written = next_random(&seed) % 8;
            for (uint64_t i = 0; i < height * width; i++) {
                uint64_t at = (corner[0] + i / width) * columns + corner[1] + i % width;
                expected[at] = box[i] = is_written ? at : *(const uint64_t *)storage->fill;
            }
            if (is_written) assert_ok(h5q_write_box(writer, DATA, corner, dims, box, &error));
        }
    }
    expect_values(finish(writer), expected, rows * columns * sizeof *expected);
    free(box);
    free(expected);
}

TEST(boxes_come_in_any_order) {
    const uint64_t fill = 7;
    for (uint64_t seed = 0; seed < 4; seed++) {
        write_scattered(&(h5q_storage){.layout = H5Q_COMPACT, .fill = &fill}, 20, 30, seed);
        write_scattered(&(h5q_storage){.layout = H5Q_CONTIGUOUS, .fill = &fill}, 200, 300, seed);
        write_scattered(
            &(h5q_storage){.layout = H5Q_CHUNKED, .chunk_dims = (uint64_t[]){7, 11}, .fill = &fill}, 200, 300,
            seed);
    }
}

TEST(chunks_that_outgrow_memory_are_gathered_on_disk) {
    const uint64_t fill = 7;
    write_scattered(
        &(h5q_storage){.layout = H5Q_CHUNKED, .chunk_dims = (uint64_t[]){1000, 70}, .fill = &fill}, 1100,
        3000, 1);
}

TEST(a_chunk_is_written_once) {
    h5q_writer *writer = start();
    const int8_t values[4] = {0};
    add_dataset(writer, h5q_type_of(H5Q_INT8), &(h5q_shape){.rank = 1, .dims = (uint64_t[]){8}},
                &(h5q_storage){.layout = H5Q_CHUNKED, .chunk_dims = (uint64_t[]){4}});
    assert_ok(h5q_write_run(writer, DATA, 0, 4, values, &error));
    assert_int_equal(h5q_write_run(writer, DATA, 2, 1, values, &error), H5Q_INVALID);
    assert_int_equal(h5q_finish(writer, &error), H5Q_INVALID);
    assert_string_equal(error.what, "an element was written twice");
    h5q_close_writer(writer);
}

/* The two boxes share one element, and together have no more than a chunk holds. */
static void expect_repeat_is_refused(const h5q_storage *storage, uint64_t side) {
    const int8_t values[6] = {0};
    h5q_writer *writer = start();
    add_dataset(writer, h5q_type_of(H5Q_INT8), &(h5q_shape){.rank = 2, .dims = (uint64_t[]){side, side}},
                storage);
    assert_ok(h5q_write_box(writer, DATA, (uint64_t[]){1, 1}, (uint64_t[]){2, 3}, values, &error));
    assert_ok(h5q_write_run(writer, DATA, 0, 2, values, &error));
    h5q_write_box(writer, DATA, (uint64_t[]){2, 3}, (uint64_t[]){2, 2}, values, &error);
    assert_int_equal(h5q_finish(writer, &error), H5Q_INVALID);
    assert_string_equal(error.what, "an element was written twice");
    h5q_close_writer(writer);
}

TEST(an_element_is_written_once) {
    expect_repeat_is_refused(&(h5q_storage){.layout = H5Q_COMPACT}, 8);
    expect_repeat_is_refused(&(h5q_storage){.layout = H5Q_CONTIGUOUS}, 1 << 20);
    expect_repeat_is_refused(&(h5q_storage){.layout = H5Q_CHUNKED, .chunk_dims = (uint64_t[]){8, 8}}, 8);
    /* A chunk of this size is gathered on disk. */
    expect_repeat_is_refused(&(h5q_storage){.layout = H5Q_CHUNKED, .chunk_dims = (uint64_t[]){4100, 4100}},
                             4100);
}

/* Declare a dataset of one dimension. `words` are those of the refusal, or NULL if there must be none. */
static void declare(uint64_t length, uint64_t most, const h5q_storage *storage, const char *words) {
    h5q_writer *writer = start();
    h5q_new_object dataset = {.size = sizeof dataset,
                              .id = DATA,
                              .kind = H5Q_DATASET,
                              .type = h5q_type_of(H5Q_INT8),
                              .shape = &(h5q_shape){.rank = 1, .dims = &length, .max_dims = &most},
                              .storage = storage};
    assert_int_equal(h5q_add_object(writer, &dataset, &error), words ? H5Q_INVALID : H5Q_OK);
    if (words && !strstr(error.what, words)) fail_msg("%s", error.what);
    h5q_close_writer(writer);
}

TEST(a_shape_that_libhdf5_forbids_is_refused) {
    const h5q_storage chunked = {.layout = H5Q_CHUNKED, .chunk_dims = (uint64_t[]){4}};
    declare(INT64_MAX, H5Q_UNLIMITED, &chunked, NULL);
    declare((uint64_t)INT64_MAX + 1, H5Q_UNLIMITED, &chunked, "2^63 or more");
    declare(4, H5Q_UNLIMITED, NULL, "can grow");
    declare(4, 5, &(h5q_storage){.layout = H5Q_COMPACT}, "can grow");
    h5q_external raw = {.name = "values.raw", .size = 8};
    const h5q_storage external = {.layout = H5Q_CONTIGUOUS, .external_count = 1, .externals = &raw};
    declare(4, 8, &external, NULL);
    declare(4, H5Q_UNLIMITED, &external, "too small");
}

static void declare_mapping(const char *file, h5q_range source, h5q_range target, const char *words) {
    h5q_mapping mapping = {.file = file,
                           .dataset = "d",
                           .source = {.kind = H5Q_REGION_REGULAR, .rank = 1, .ranges = &source},
                           .target = {.kind = H5Q_REGION_REGULAR, .rank = 1, .ranges = &target}};
    declare(8, H5Q_UNLIMITED, &(h5q_storage){.layout = H5Q_VIRTUAL, .mapping_count = 1, .mappings = &mapping},
            words);
}

TEST(a_mapping_that_libhdf5_forbids_is_refused) {
    const h5q_range four = {0, 1, 1, 4}, endless_fours = {0, 4, H5Q_UNLIMITED, 4};
    declare_mapping("a.h5", four, (h5q_range){1, 2, 4, 1}, NULL);
    declare_mapping("a.h5", four, (h5q_range){2, 2, 4, 1}, "outside the shape");
    declare_mapping("a.h5", four, (h5q_range){0, 1, 1, 5}, "different numbers of elements");
    declare_mapping("a.h5", endless_fours, endless_fours, NULL);
    declare_mapping("a.h5", endless_fours, four, "an unlimited source for a limited target");
    declare_mapping("a-%b.h5", four, endless_fours, NULL);
    declare_mapping("a-%b.h5", (h5q_range){0, 1, 1, 3}, endless_fours, "different numbers of elements");
    declare_mapping("a-%%b.h5", four, endless_fours, "a single, limited source");
    declare_mapping("a-%b.h5", four, four, "%b in a name");
}

TEST(zstd_always_records_a_level) {
    h5q_writer *writer = start();
    add_dataset(writer, h5q_type_of(H5Q_INT8), &(h5q_shape){.rank = 1, .dims = (uint64_t[]){4}},
                &(h5q_storage){.layout = H5Q_CHUNKED,
                               .chunk_dims = (uint64_t[]){4},
                               .filter_count = 1,
                               .filters = &(h5q_filter){.id = 32015}});
    h5q_file *file = finish(writer);
    h5q_object *dataset = open_object(file, "/data");
    const h5q_filter *filter = h5q_describe(dataset)->storage->filters;
    assert_int_equal(filter->value_count, 1);
    assert_int_equal(filter->values[0], 3);
    h5q_close_object(dataset);
    h5q_close(file);
}

TEST(a_reference_in_a_sequence_may_precede_its_target) {
    const h5q_type reference = {.type_class = H5Q_REFERENCE,
                                .size = H5Q_OLD_OBJECT_REF_SIZE,
                                .address = H5Q_NO_ADDRESS,
                                .reference_form = H5Q_OLD_OBJECT_REF};
    const h5q_type sequence = {
        .type_class = H5Q_SEQUENCE, .size = H5Q_VARIABLE_SIZE, .address = H5Q_NO_ADDRESS, .base = &reference};
    uint8_t item[H5Q_OLD_OBJECT_REF_SIZE], element[H5Q_VARIABLE_SIZE];
    h5q_writer *writer = start();
    assert_ok(h5q_make_reference(writer, &reference, &(h5q_reference){.address = OTHER}, item, &error));
    assert_ok(h5q_make_variable(writer, &sequence, item, 1, element, &error));
    add_dataset(writer, &sequence, &(h5q_shape){0}, NULL);
    assert_ok(h5q_write_box(writer, DATA, NULL, NULL, element, &error));
    assert_ok(h5q_add_object(writer, &(h5q_new_object){.size = sizeof(h5q_new_object), .id = OTHER}, &error));
    assert_ok(link_to(writer, "target", OTHER));

    h5q_file *file = finish(writer);
    h5q_object *dataset = open_object(file, "/data"), *target = open_object(file, "/target");
    const h5q_type *type = h5q_describe(dataset)->type;
    h5q_heap *heap = h5q_open_heap(file, &error);
    const void *items;
    size_t count;
    assert_ok(h5q_read(dataset, NULL, H5Q_RAW, element, sizeof element, &error));
    assert_ok(h5q_fetch(heap, dataset, type, element, &items, &count, &error));
    assert_int_equal(count, 1);
    memcpy(item, items, sizeof item);
    assert_int_equal(h5q_fetch_reference(heap, dataset, type->base, item, &error)->address,
                     h5q_describe(target)->address);
    h5q_close_heap(heap);
    h5q_close_object(target);
    h5q_close_object(dataset);
    h5q_close(file);
}

TEST(an_element_of_another_file_is_refused) {
    uint8_t foreign[H5Q_VARIABLE_SIZE] = {5, 0, 0, 0, 0, 8};
    h5q_writer *writer = start();
    add_dataset(writer, h5q_type_of(H5Q_TEXT), &(h5q_shape){0}, NULL);
    assert_ok(h5q_write_box(writer, DATA, NULL, NULL, foreign, &error));
    assert_int_equal(h5q_finish(writer, &error), H5Q_INVALID);
    h5q_close_writer(writer);
    assert_int_equal(files_in_folder(), 0);
}

int main(void) {
    if (!mkdtemp(folder)) return EXIT_FAILURE;
    snprintf(name, sizeof name, "%s/new.h5", folder);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_has_a_name_until_the_end),
        cmocka_unit_test(a_file_is_replaced_only_on_request),
        cmocka_unit_test(a_refusal_changes_nothing),
        cmocka_unit_test(loose_ends_keep_a_file_from_being_finished),
        cmocka_unit_test(boxes_come_in_any_order),
        cmocka_unit_test(chunks_that_outgrow_memory_are_gathered_on_disk),
        cmocka_unit_test(a_chunk_is_written_once),
        cmocka_unit_test(an_element_is_written_once),
        cmocka_unit_test(a_shape_that_libhdf5_forbids_is_refused),
        cmocka_unit_test(a_mapping_that_libhdf5_forbids_is_refused),
        cmocka_unit_test(zstd_always_records_a_level),
        cmocka_unit_test(a_reference_in_a_sequence_may_precede_its_target),
        cmocka_unit_test(an_element_of_another_file_is_refused),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(name);
    rmdir(folder);
    return failures;
}
