/* What each call of the editor does. Every test ends by closing the file, checking all of it, and reading it
 * again. tests/reference/differential/run_edits.py has libhdf5 judge such files. */
#include "editing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void expect_number(const char *path, int32_t value) {
    expect_ints(path, &value, 1);
}

static void expect_missing(const char *path) {
    assert_null(h5q_open_object(file, path, &error));
    assert_int_equal(error.code, H5Q_NOT_FOUND);
}

static size_t count_links(const char *path) {
    h5q_object *group = open_object(file, path);
    h5q_list *list = made(h5q_list_links(group, H5Q_BY_NAME, &error));
    size_t count = h5q_list_count(list);
    assert_null(h5q_list_loss(list, 0));
    h5q_close_list(list);
    h5q_close_object(group);
    return count;
}

static uint32_t link_count_of(const char *path) {
    h5q_object *object = open_object(file, path);
    uint32_t count = h5q_describe(object)->link_count;
    h5q_close_object(object);
    return count;
}

static h5q_status add_link(h5q_entry entry) {
    return h5q_make_link(root, &(h5q_new_link){.size = sizeof(h5q_new_link), .entry = &entry}, &error);
}

static void add_hard_link(const char *path, const char *target) {
    h5q_object *object = open_object(file, target);
    assert_ok(add_link((h5q_entry){.name = path, .address = h5q_describe(object)->address}));
    h5q_close_object(object);
}

static void expect_text_attribute(const h5q_object *owner, const char *attribute, const char *expected) {
    char *text = made(h5q_read_string_attribute(owner, attribute, &error));
    assert_string_equal(text, expected);
    free(text);
}

/* ---- Links ---- */

TEST(an_empty_file_is_sound) {
    create();
    reopen();
    assert_int_equal(count_links("/"), 0);
    close_and_check();
}

TEST(a_path_makes_its_groups) {
    create();
    put_number("a/b/c", 7);
    expect_number("/a/b/c", 7);
    assert_null(h5q_make_group(root, "a/b", &error));
    assert_int_equal(error.cause, H5Q_CAUSE_NAME_TAKEN);
    assert_null(h5q_make_group(root, "a/b/c/d", &error));
    assert_int_equal(error.code, H5Q_INVALID);
    reopen();
    expect_number("/a/b/c", 7);
    close_and_check();
}

TEST(links_of_every_kind_lead_where_they_should) {
    create();
    put_number("x", 3);
    add_hard_link("g/hard", "x");
    assert_ok(add_link((h5q_entry){.name = "soft", .link = H5Q_SOFT_LINK, .target = "/g"}));
    assert_ok(add_link(
        (h5q_entry){.name = "outer", .link = H5Q_EXTERNAL_LINK, .target = "/x", .target_file = "edited.h5"}));
    put_number("soft/y", 4);
    for (int round = 0; round < 2; round++, reopen()) {
        expect_number("soft/hard", 3);
        expect_number("g/y", 4);
        expect_number("outer", 3);
        assert_int_equal(link_count_of("x"), 2);
    }
    assert_ok(h5q_unlink(root, "x", &error));
    assert_ok(h5q_unlink(root, "outer", &error));
    reopen();
    assert_int_equal(link_count_of("g/hard"), 1);
    expect_number("g/hard", 3);
    close_and_check();
}

TEST(moving_keeps_the_object_and_its_count) {
    create();
    put_number("a/x", 1);
    reopen();
    assert_ok(h5q_move(root, "a/x", "b/c/y", &error));
    assert_ok(h5q_move(root, "b", "renamed", &error));
    assert_int_equal(h5q_move(root, "renamed", "renamed/c/inside", &error), H5Q_INVALID);
    assert_int_equal(h5q_move(root, "a", "renamed", &error), H5Q_INVALID);
    assert_int_equal(h5q_move(root, "none", "other", &error), H5Q_NOT_FOUND);
    reopen();
    expect_missing("a/x");
    expect_number("renamed/c/y", 1);
    assert_int_equal(link_count_of("renamed/c/y"), 1);
    close_and_check();
}

TEST(a_group_grows_large_and_shrinks_again) {
    enum { COUNT = 6000, KEPT = 3 };
    for (int tracks = 0; tracks < 2; tracks++) {
        unlink(name);
        edit(H5Q_CREATE_NEW,
             (h5q_edit_options){.root_links = {.tracks_order = tracks, .indexes_order = tracks}});
        char path[32];
        for (int i = 0; i < COUNT; i++) {
            snprintf(path, sizeof path, "member %d", i);
            put_number(path, i);
            if (i % 1000 == 9) assert_ok(h5q_flush(file, &error));
            if (i == COUNT / 2) reopen();
        }
        reopen();
        assert_int_equal(count_links("/"), COUNT);
        for (int i = COUNT - 1; i >= KEPT; i--) {
            snprintf(path, sizeof path, "member %d", i);
            if (i % 97 == 0) expect_number(path, i);
            assert_ok(h5q_unlink(root, path, &error));
            if (i % 1500 == 0) reopen();
        }
        reopen();
        assert_int_equal(count_links("/"), KEPT);
        expect_number("member 2", 2);
        close_and_check();
    }
}

TEST(an_object_without_a_link_lives_while_it_is_open) {
    create();
    h5q_object *dataset = make_ints(NULL, (h5q_shape){0}, NULL);
    assert_ok(h5q_write(dataset, NULL, H5Q_INT32, &(int32_t){5}, sizeof(int32_t), &error));
    assert_ok(h5q_flush(file, &error));
    assert_ok(add_link((h5q_entry){.name = "named", .address = h5q_describe(dataset)->address}));
    h5q_close_object(dataset);
    h5q_close_object(make_ints(NULL, (h5q_shape){0}, NULL));
    reopen();
    expect_number("named", 5);
    close_and_check();
}

/* ---- Attributes ---- */

TEST(attributes_are_set_replaced_renamed_and_deleted) {
    create();
    char key[32], value[32];
    for (int i = 0; i < 40; i++) {
        snprintf(key, sizeof key, "key %d", i);
        snprintf(value, sizeof value, "value %d", i);
        assert_ok(h5q_set_string_attribute(root, key, value, &error));
        expect_text_attribute(root, key, value);
    }
    reopen();
    assert_ok(h5q_set_number_attribute(root, "key 1", H5Q_FLOAT64, &(double){2.5}, &error));
    assert_ok(h5q_rename_attribute(root, "key 2", "größe", &error));
    assert_int_equal(h5q_rename_attribute(root, "key 3", "key 4", &error), H5Q_INVALID);
    for (int i = 3; i < 40; i++) {
        snprintf(key, sizeof key, "key %d", i);
        assert_ok(h5q_delete_attribute(root, key, &error));
    }
    assert_int_equal(h5q_delete_attribute(root, "key 3", &error), H5Q_NOT_FOUND);
    reopen();
    double number;
    assert_ok(h5q_read_number_attribute(root, "key 1", H5Q_FLOAT64, &number, &error));
    assert_true(number == 2.5);
    expect_text_attribute(root, "größe", "value 2");
    h5q_list *list = made(h5q_list_attributes(root, H5Q_BY_NAME, &error));
    assert_int_equal(h5q_list_count(list), 3);
    h5q_close_list(list);
    close_and_check();
}

TEST(an_attribute_may_be_larger_than_a_header) {
    static int32_t values[100000], found[100000];
    create();
    for (int round = 0; round < 6; round++) {
        for (int i = 0; i < 100000; i++) values[i] = i + round;
        const h5q_type *type = h5q_type_of(H5Q_INT32);
        assert_ok(h5q_set_attribute(root, "large", type, &(h5q_shape){.rank = 1, .dims = DIMS(100000)},
                                    SOURCE(type, values), &error));
        reopen();
        h5q_object *attribute = made(h5q_open_attribute(root, "large", &error));
        assert_ok(h5q_read(attribute, NULL, H5Q_INT32, found, sizeof found, &error));
        assert_memory_equal(found, values, sizeof values);
        h5q_close_object(attribute);
    }
    close_and_check();
    assert_in_range(file_size(), sizeof values, sizeof values * 3 / 2);
}

/* ---- Values ---- */

enum { HEIGHT = 61, WIDTH = 47, FILL = -1 };

/* Write random boxes with strides, and compare with an array in memory. */
static void write_at_random(const h5q_storage *storage) {
    static int32_t model[HEIGHT][WIDTH];
    static int64_t values[HEIGHT * WIDTH];
    for (int i = 0; i < HEIGHT * WIDTH; i++) model[i / WIDTH][i % WIDTH] = FILL;
    create();
    h5q_close_object(make_ints("d", (h5q_shape){.rank = 2, .dims = DIMS(HEIGHT, WIDTH)}, storage));
    uint64_t seed = 1;
    for (int step = 0; step < 60; step++) {
        h5q_range box[2];
        for (int d = 0; d < 2; d++) {
            uint64_t length = d ? WIDTH : HEIGHT, start = next_random(&seed) % length;
            uint64_t stride = 1 + next_random(&seed) % 3;
            box[d] =
                (h5q_range){start, stride, 1 + next_random(&seed) % ((length - start - 1) / stride + 1), 1};
        }
        size_t count = 0;
        for (uint64_t y = 0; y < box[0].count; y++)
            for (uint64_t x = 0; x < box[1].count; x++)
                values[count++] = model[box[0].start + y * box[0].stride][box[1].start + x * box[1].stride] =
                    (int32_t)(next_random(&seed) % 1000);
        h5q_object *dataset = open_object(file, "d");
        assert_ok(h5q_write(dataset, box, H5Q_INT64, values, count * sizeof *values, &error));
        h5q_close_object(dataset);
        if (step % 7 == 0) assert_ok(h5q_flush(file, &error));
        if (step % 20 == 19) reopen();
        if (step % 3 == 2) expect_ints("d", model[0], (size_t)HEIGHT * WIDTH);
    }
    close_and_check();
}

TEST(any_box_is_written_in_every_layout) {
    const h5q_filter filters[] = {
        {.id = 2}, {.id = 1, .value_count = 1, .values = (uint32_t[]){4}}, {.id = 3}};
    h5q_storage storage = {.fill = &(int32_t){FILL}, .chunk_dims = DIMS(4, 3)};
    for (storage.layout = H5Q_COMPACT; storage.layout <= H5Q_CHUNKED; storage.layout++)
        write_at_random(&storage);
    storage.layout = H5Q_CHUNKED;
    storage.filters = filters;
    storage.filter_count = 3;
    write_at_random(&storage);
}

TEST(of_an_element_that_is_selected_twice_the_later_value_stays) {
    create();
    h5q_object *dataset = make_ints("d", (h5q_shape){.rank = 1, .dims = DIMS(5)},
                                    &(h5q_storage){.layout = H5Q_CHUNKED, .chunk_dims = DIMS(2)});
    const int32_t values[] = {10, 20, 30, 40};
    h5q_selection list = {sizeof list, .axes = &(h5q_axis){.indices = DIMS(3, 0, 3, 0), .index_count = 4}};
    h5q_selection points = {sizeof points, .points = DIMS(4, 4), .point_count = 2};
    assert_ok(h5q_write_from(dataset, &list, SOURCE(NULL, values), &error));
    assert_ok(h5q_write_from(dataset, &points, SOURCE(NULL, values), &error));
    h5q_close_object(dataset);
    expect_ints("d", (int32_t[]){40, 0, 0, 30, 20}, 5);
    close_and_check();
}

TEST(a_value_out_of_range_is_reported_and_the_rest_are_written) {
    create();
    h5q_object *dataset = make_ints("d", (h5q_shape){.rank = 1, .dims = DIMS(2)}, NULL);
    assert_int_equal(h5q_write(dataset, NULL, H5Q_FLOAT64, (double[]){1e30, 2}, 2 * sizeof(double), &error),
                     H5Q_RANGE);
    assert_int_equal(h5q_write(dataset, NULL, H5Q_FLOAT64, (double[]){5}, sizeof(double), &error),
                     H5Q_INVALID);
    h5q_close_object(dataset);
    expect_ints("d", (int32_t[]){INT32_MAX, 2}, 2);
    close_and_check();
}

TEST(what_was_cut_off_comes_back_as_fill) {
    create();
    h5q_object *dataset =
        make_ints("d", (h5q_shape){.rank = 2, .dims = DIMS(3, 3), .max_dims = DIMS(H5Q_UNLIMITED, 3)},
                  &(h5q_storage){.layout = H5Q_CHUNKED, .chunk_dims = DIMS(2, 2), .fill = &(int32_t){FILL}});
    const int32_t values[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    assert_ok(h5q_write_from(dataset, NULL, SOURCE(NULL, values), &error));
    assert_ok(h5q_flush(file, &error));
    assert_ok(h5q_resize(dataset, DIMS(1, 1), &error));
    assert_int_equal(h5q_resize(dataset, DIMS(1, 4), &error), H5Q_INVALID);
    assert_ok(h5q_resize(dataset, DIMS(3, 3), &error));
    h5q_close_object(dataset);
    reopen();
    expect_ints("d", (int32_t[]){1, FILL, FILL, FILL, FILL, FILL, FILL, FILL, FILL}, 9);
    close_and_check();
}

TEST(rows_are_appended_across_commits_and_openings) {
    enum { COUNT = 20000 };
    static int32_t expected[COUNT];
    create();
    h5q_object *dataset =
        make_ints("d", (h5q_shape){.rank = 1, .dims = DIMS(0), .max_dims = DIMS(H5Q_UNLIMITED)},
                  &(h5q_storage){.layout = H5Q_CHUNKED, .chunk_dims = DIMS(3)});
    for (int32_t i = 0; i < COUNT; i++) {
        const int32_t row[] = {expected[i] = 5 * i};
        assert_ok(h5q_append(dataset, SOURCE(NULL, row), &error));
        if (i % 50 == 0) assert_ok(h5q_flush(file, &error));
        if (i % 7001 != 0) continue;
        h5q_close_object(dataset);
        reopen();
        dataset = open_object(file, "d");
    }
    h5q_close_object(dataset);
    reopen();
    expect_ints("d", expected, COUNT);
    close_and_check();
}

TEST(records_with_strings_are_written_whole_or_by_member) {
    typedef struct {
        h5q_text name;
        double height;
    } person;
    h5q_type text = h5q_string_type(0);
    const h5q_member members[] = {{"name", &text, offsetof(person, name), NULL},
                                  {"height", h5q_type_of(H5Q_FLOAT64), offsetof(person, height), NULL}};
    const h5q_member height_alone = {"height", h5q_type_of(H5Q_INT32), 0, NULL};
    h5q_type record = h5q_compound_type(sizeof(person), members, 2);
    h5q_type partial = h5q_compound_type(sizeof(int32_t), &height_alone, 1);
    const person people[] = {{{"Ada", 3}, 1.5}, {{"Grace", 5}, 1.75}};
    const int32_t heights[] = {2, 3};

    create();
    h5q_object *table =
        made(h5q_make_dataset(root, "t", &record, &(h5q_shape){.rank = 1, .dims = DIMS(2)}, "gzip", &error));
    assert_ok(h5q_write_from(table, NULL, SOURCE(&record, people), &error));
    assert_ok(h5q_flush(file, &error));
    assert_ok(h5q_write_from(table, NULL, SOURCE(&partial, heights), &error));
    h5q_close_object(table);
    reopen();

    table = open_object(file, "t");
    person found[2];
    const h5q_field fields[] = {{"name", H5Q_TEXT, offsetof(person, name)},
                                {"height", H5Q_FLOAT64, offsetof(person, height)}};
    h5q_destination to = {sizeof to,
                          found,
                          sizeof found,
                          .fields = fields,
                          .field_count = 2,
                          .record_size = sizeof *found,
                          .heap = made(h5q_open_heap(file, &error))};
    assert_ok(h5q_read_into(table, NULL, &to, &error));
    assert_string_equal(found[1].name.bytes, "Grace");
    assert_true(found[0].height == 2 && found[1].height == 3);
    h5q_close_heap(to.heap);
    h5q_close_object(table);
    close_and_check();
}

TEST(a_committed_type_counts_its_uses) {
    create();
    h5q_new_object given = {.size = sizeof given, .kind = H5Q_DATATYPE, .type = h5q_type_of(H5Q_INT16)};
    h5q_object *committed = made(h5q_make_object(root, "type", &given, &error));
    h5q_type type = *h5q_describe(committed)->type;
    type.address = h5q_describe(committed)->address;
    h5q_close_object(made(h5q_make_dataset(root, "d", &type, NULL, NULL, &error)));
    assert_ok(h5q_set_attribute(root, "a", &type, NULL, NULL, &error));
    h5q_close_object(committed);
    reopen();
    assert_int_equal(link_count_of("type"), 3);
    assert_ok(h5q_unlink(root, "d", &error));
    assert_ok(h5q_delete_attribute(root, "a", &error));
    reopen();
    assert_int_equal(link_count_of("type"), 1);
    close_and_check();
}

TEST(a_stored_chunk_is_taken_as_it_is) {
    create();
    const h5q_shape shape = {.rank = 1, .dims = DIMS(4)};
    const int32_t values[] = {4, 3, 2, 1};
    h5q_object *from = made(h5q_make_dataset(root, "from", h5q_type_of(H5Q_INT32), &shape, "gzip", &error));
    h5q_object *to = made(h5q_make_dataset(root, "to", h5q_type_of(H5Q_INT32), &shape, "gzip", &error));
    assert_ok(h5q_write_from(from, NULL, SOURCE(NULL, values), &error));
    uint8_t bytes[256];
    h5q_chunk chunk;
    const uint64_t start[] = {0};
    assert_ok(h5q_read_chunk(from, start, &chunk, bytes, sizeof bytes, &error));
    assert_ok(h5q_store_chunk(to, &chunk, bytes, &error));
    h5q_close_object(from);
    h5q_close_object(to);
    expect_ints("to", values, 4);
    close_and_check();
}

TEST(a_virtual_dataset_shows_its_source_as_that_changes) {
    create();
    const h5q_shape shape = {.rank = 1, .dims = DIMS(2)};
    h5q_mapping all = {".", "source", {.kind = H5Q_REGION_ALL}, {.kind = H5Q_REGION_ALL}};
    h5q_object *source = make_ints("source", shape, NULL);
    h5q_object *virtual = make_ints(
        "virtual", shape, &(h5q_storage){.layout = H5Q_VIRTUAL, .mapping_count = 1, .mappings = &all});
    for (int32_t i = 0; i < 3; i++) {
        int32_t values[] = {i, -i}, found[2];
        assert_ok(h5q_write_from(source, NULL, SOURCE(NULL, values), &error));
        assert_ok(h5q_read(virtual, NULL, H5Q_INT32, found, sizeof found, &error));
        assert_memory_equal(found, values, sizeof values);
        assert_ok(h5q_flush(file, &error));
    }
    h5q_close_object(source);
    h5q_close_object(virtual);
    close_and_check();
}

/* ---- Files ---- */

TEST(abandoning_gives_back_the_last_commit) {
    create();
    put_number("kept", 1);
    assert_ok(h5q_flush(file, &error));
    h5q_object *kept = open_object(file, "kept"), *lost = make_ints("lost", (h5q_shape){0}, NULL);
    assert_ok(h5q_write(kept, NULL, H5Q_INT32, &(int32_t){2}, sizeof(int32_t), &error));
    assert_ok(h5q_move(root, "kept", "moved", &error));
    assert_ok(h5q_abandon(file, &error));
    int32_t value;
    assert_ok(h5q_read(kept, NULL, H5Q_INT32, &value, sizeof value, &error));
    assert_int_equal(value, 1);
    assert_int_equal(h5q_read(lost, NULL, H5Q_INT32, &value, sizeof value, &error), H5Q_INVALID);
    h5q_close_object(kept);
    h5q_close_object(lost);
    put_number("later", 3);
    reopen();
    expect_number("kept", 1);
    assert_int_equal(count_links("/"), 2);
    close_and_check();
}

TEST(abandoning_takes_back_appended_rows_and_any_number_of_new_objects) {
    create();
    h5q_object *log =
        make_ints("log", (h5q_shape){.rank = 1, .dims = DIMS(0), .max_dims = DIMS(H5Q_UNLIMITED)},
                  &(h5q_storage){.layout = H5Q_CHUNKED, .chunk_dims = DIMS(8), .fill = &(int32_t){FILL}});
    const int32_t row[] = {7};
    assert_ok(h5q_append(log, SOURCE(NULL, row), &error));
    assert_ok(h5q_flush(file, &error));
    assert_ok(h5q_append(log, SOURCE(NULL, row), &error));
    uint8_t bytes[64];
    h5q_chunk chunk;
    assert_ok(h5q_read_chunk(log, DIMS(0), &chunk, bytes, sizeof bytes, &error));
    for (int i = 0; i < 1000; i++) {
        char path[16];
        snprintf(path, sizeof path, "%d/x", i);
        put_number(path, i);
    }
    h5q_object *read = open_object(file, "1/x"), *changed = open_object(file, "2/x");
    assert_ok(h5q_set_string_attribute(changed, "a", "b", &error));
    expect_number("2/x", 2);
    assert_ok(h5q_abandon(file, &error));
    assert_int_equal(h5q_read(read, NULL, H5Q_INT32, bytes, sizeof bytes, &error), H5Q_INVALID);
    assert_int_equal(h5q_set_string_attribute(changed, "a", "b", &error), H5Q_INVALID);
    h5q_close_object(read);
    h5q_close_object(changed);
    assert_ok(h5q_resize(log, DIMS(2), &error));
    h5q_close_object(log);
    reopen();
    expect_ints("log", (int32_t[]){7, FILL}, 2);
    assert_int_equal(count_links("/"), 1);
    close_and_check();
}

TEST(paged_files_and_user_blocks_stay_so) {
    unlink(name);
    edit(H5Q_CREATE_NEW, (h5q_edit_options){.page_size = 1024, .user_block = 2048});
    for (int i = 0; i < 100; i++) {
        char path[16];
        snprintf(path, sizeof path, "g/%d", i);
        put_number(path, i);
        assert_ok(h5q_set_string_attribute(root, path, path, &error));
        if (i % 30 == 0) reopen();
    }
    reopen();
    assert_int_equal(h5q_describe_file(file)->space_page_size, 1024);
    assert_int_equal(h5q_describe_file(file)->user_block, 2048);
    expect_number("g/99", 99);
    close_and_check();
    assert_int_equal(file_size() % 1024, 0);
}

TEST(a_file_in_memory_becomes_an_image) {
    file = made(h5q_edit_memory(NULL, 0, NULL, &error));
    root = h5q_root(file);
    put_number("x", 9);
    size_t size;
    void *image = made(h5q_file_image(file, &size, &error));
    h5q_close(file);
    file = made(h5q_open_memory(image, size, NULL, &error));
    expect_number("x", 9);
    assert_null(h5q_root(file));
    h5q_object *x = open_object(file, "x");
    assert_int_equal(h5q_set_string_attribute(x, "a", "b", &error), H5Q_INVALID);
    assert_int_equal(error.cause, H5Q_CAUSE_READ_ONLY);
    h5q_close_object(x);
    h5q_close(file);
    free(image);
}

static h5q_walk_choice note_path(void *context, const h5q_visit *visit) {
    if (visit->object && !visit->is_repeat) fprintf(context, "%s%c", visit->escaped_path, '\0');
    return H5Q_WALK_INTO;
}

/* Each object gets an attribute and each group a member, and at last all is removed. */
TEST(every_object_that_libhdf5_wrote_can_be_changed) {
    const char *fixtures[] = {"tiny/chunks_new.h5", "tiny/chunks_old.h5",      "tiny/dense.h5",
                              "tiny/links_new.h5",  "tiny/heap_values_old.h5", "tiny/links_old.h5",
                              "tiny/huge.h5",       "tiny/types_old.h5",       "tiny/virtual_new.h5",
                              "netcdf.nc",          "library/old_groups.h5",   "library/groups.h5"};
    for (size_t i = 0; i < sizeof fixtures / sizeof *fixtures; i++) {
        edit_copy_of(fixtures[i]);
        char *paths;
        size_t size;
        FILE *list = made(open_memstream(&paths, &size));
        assert_ok(
            h5q_walk_group(root, &(h5q_visitor){sizeof(h5q_visitor), list, .enter = note_path}, &error));
        fclose(list);
        for (const char *path = paths; path < paths + size; path += strlen(path) + 1) {
            h5q_object *object = open_object(file, path);
            assert_ok(h5q_set_string_attribute(object, "seen at", path, &error));
            if (h5q_describe(object)->kind == H5Q_GROUP)
                h5q_close_object(made(h5q_make_group(object, "added", &error)));
            h5q_close_object(object);
        }
        reopen();
        for (const char *path = paths; path < paths + size; path += strlen(path) + 1) {
            h5q_object *object = open_object(file, path);
            expect_text_attribute(object, "seen at", path);
            h5q_close_object(object);
        }
        free(paths);
        h5q_list *links = made(h5q_list_links(root, H5Q_BY_NAME, &error));
        for (size_t k = 0; k < h5q_list_count(links); k++)
            assert_ok(h5q_unlink(root, h5q_list_entry(links, k)->name, &error));
        h5q_close_list(links);
        reopen();
        assert_int_equal(count_links("/"), 0);
        close_and_check();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_file_is_sound),
        cmocka_unit_test(a_path_makes_its_groups),
        cmocka_unit_test(links_of_every_kind_lead_where_they_should),
        cmocka_unit_test(moving_keeps_the_object_and_its_count),
        cmocka_unit_test(a_group_grows_large_and_shrinks_again),
        cmocka_unit_test(an_object_without_a_link_lives_while_it_is_open),
        cmocka_unit_test(attributes_are_set_replaced_renamed_and_deleted),
        cmocka_unit_test(an_attribute_may_be_larger_than_a_header),
        cmocka_unit_test(any_box_is_written_in_every_layout),
        cmocka_unit_test(of_an_element_that_is_selected_twice_the_later_value_stays),
        cmocka_unit_test(a_value_out_of_range_is_reported_and_the_rest_are_written),
        cmocka_unit_test(what_was_cut_off_comes_back_as_fill),
        cmocka_unit_test(rows_are_appended_across_commits_and_openings),
        cmocka_unit_test(records_with_strings_are_written_whole_or_by_member),
        cmocka_unit_test(a_committed_type_counts_its_uses),
        cmocka_unit_test(a_stored_chunk_is_taken_as_it_is),
        cmocka_unit_test(a_virtual_dataset_shows_its_source_as_that_changes),
        cmocka_unit_test(abandoning_gives_back_the_last_commit),
        cmocka_unit_test(abandoning_takes_back_appended_rows_and_any_number_of_new_objects),
        cmocka_unit_test(paged_files_and_user_blocks_stay_so),
        cmocka_unit_test(a_file_in_memory_becomes_an_image),
        cmocka_unit_test(every_object_that_libhdf5_wrote_can_be_changed),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
