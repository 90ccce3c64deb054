/* A file under edit among other threads, processes and files, and the space that it takes. */
#include "editing.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WIDTH = 64, THREADS = 4 };

static h5q_object *make_log(const char *path) {
    const h5q_filter gzip = {.id = 1, .value_count = 1, .values = (uint32_t[]){1}};
    return make_ints(
        path, (h5q_shape){.rank = 2, .dims = DIMS(0, WIDTH), .max_dims = DIMS(H5Q_UNLIMITED, WIDTH)},
        &(h5q_storage){
            .layout = H5Q_CHUNKED, .chunk_dims = DIMS(5, WIDTH), .filters = &gzip, .filter_count = 1});
}

/* Each element of a log holds its own index. */
static h5q_status append_row(const h5q_object *log, int32_t row) {
    int32_t values[WIDTH];
    for (int32_t i = 0; i < WIDTH; i++) values[i] = row * WIDTH + i;
    return h5q_append(log, SOURCE(NULL, values), NULL);
}

static h5q_status check_rows(const h5q_object *log, uint64_t rows, h5q_error *err) {
    int32_t *values = calloc(rows * WIDTH + 1, sizeof *values);
    const h5q_range all[] = {{0, 1, rows, 1}, {0, 1, WIDTH, 1}};
    h5q_status status = h5q_read(log, all, H5Q_INT32, values, rows * WIDTH * sizeof *values, err);
    for (size_t i = 0; status == H5Q_OK && i < rows * WIDTH; i++)
        if (values[i] != (int32_t)i) status = H5Q_CORRUPT;
    free(values);
    return status;
}

static uint64_t rows_of(const h5q_object *log) {
    return h5q_describe(log)->shape->dims[0];
}

static void expect_success_of(pid_t child) {
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

/* ---- Threads ---- */

enum { ROWS_OF_THREAD = 300 };

/* Returns its argument unless a call fails. */
static void *append_and_read(void *log) {
    for (int32_t row = 0; row < ROWS_OF_THREAD; row++) {
        if (append_row(log, row) != H5Q_OK ||
            h5q_set_number_attribute(log, "rows", H5Q_INT32, &row, NULL) != H5Q_OK ||
            (row % 7 == 0 && check_rows(log, (uint64_t)row + 1, NULL) != H5Q_OK) ||
            (row % 31 == 0 && h5q_flush(file, NULL) != H5Q_OK))
            return NULL;
    }
    return log;
}

TEST(threads_write_and_read_at_once) {
    static const char *const paths[THREADS] = {"a", "b", "c", "d"};
    unlink(name);
    edit(H5Q_CREATE_NEW, (h5q_edit_options){.reading = &(h5q_options){sizeof(h5q_options), .threads = 3,
                                                                      .chunk_cache_bytes = 4000}});
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, append_and_read, make_log(paths[i])), 0);
    for (int i = 0; i < THREADS; i++) {
        void *log;
        pthread_join(threads[i], &log);
        assert_non_null(log);
        h5q_close_object(log);
    }
    reopen();
    for (int i = 0; i < THREADS; i++) {
        h5q_object *log = open_object(file, paths[i]);
        assert_ok(check_rows(log, ROWS_OF_THREAD, &error));
        h5q_close_object(log);
    }
    close_and_check();
}

/* ---- Processes ---- */

TEST(a_second_writer_is_refused) {
    create();
    put_number("x", 1);
    for (h5q_edit_mode mode = H5Q_EDIT_EXISTING; mode <= H5Q_CREATE_OVER; mode++) {
        assert_null(h5q_edit(name, mode, NULL, &error));
        assert_int_equal(error.cause, mode == H5Q_CREATE_NEW ? H5Q_CAUSE_NAME_TAKEN : H5Q_CAUSE_FILE_LOCKED);
    }
    close_and_check();
}

TEST(a_child_can_read_but_neither_change_nor_commit) {
    create();
    h5q_object *log = make_log("log");
    assert_ok(append_row(log, 0));
    pid_t child = fork();
    if (child == 0) {
        bool is_right = check_rows(log, 1, NULL) == H5Q_OK && append_row(log, 1) == H5Q_INVALID &&
                        h5q_flush(file, NULL) == H5Q_INVALID;
        h5q_close_object(log);
        h5q_close(file);
        _exit(!is_right);
    }
    expect_success_of(child);
    h5q_file *committed = made(h5q_open(name, NULL, &error));
    assert_null(h5q_open_object(committed, "log", NULL));
    h5q_close(committed);
    assert_null(h5q_edit(name, H5Q_EDIT_EXISTING, NULL, NULL));
    h5q_close_object(log);
    close_and_check();
}

/* The child opens the file afresh for each hundred rows, so that space is reused and the file is cut. */
static pid_t start_writer(int32_t rows) {
    create();
    h5q_close_object(make_log("log"));
    close_and_check();
    pid_t child = fork();
    if (child) return child;
    for (int32_t row = 0; row < rows;) {
        edit(H5Q_EDIT_EXISTING, (h5q_edit_options){0});
        h5q_object *log = open_object(file, "log");
        do
            if (append_row(log, row) != H5Q_OK || h5q_flush(file, NULL) != H5Q_OK) _exit(1);
        while (++row % 100);
        h5q_close_object(log);
        h5q_close(file);
    }
    _exit(0);
}

TEST(a_follower_gets_each_commit_and_never_an_error) {
    enum { ROWS = 1500 };
    pid_t writer = start_writer(ROWS);
    h5q_file *followed =
        made(h5q_open(name, &(h5q_options){sizeof(h5q_options), .follow_writer = true}, &error));
    h5q_object *log = open_object(followed, "log");
    while (rows_of(log) < ROWS) {
        h5q_object *later = made(h5q_refresh(log, &error));
        assert_true(rows_of(later) >= rows_of(log));
        h5q_close_object(log);
        log = later;
        assert_ok(check_rows(log, rows_of(log), &error));
    }
    h5q_close_object(log);
    h5q_close(followed);
    expect_success_of(writer);
}

TEST(a_plain_reader_gets_a_commit_or_hears_that_the_file_changed) {
    enum { ROWS = 1500 };
    pid_t writer = start_writer(ROWS);
    for (uint64_t rows = 0; rows < ROWS;) {
        h5q_file *opened = h5q_open(name, NULL, &error);
        h5q_object *log = opened ? h5q_open_object(opened, "log", &error) : NULL;
        h5q_status status = log ? check_rows(log, rows_of(log), &error) : error.code;
        if (status == H5Q_OK)
            rows = rows_of(log);
        else if (error.cause != H5Q_CAUSE_FILE_CHANGED)
            fail_msg("status %d: %s", status, error.what);
        h5q_close_object(log);
        h5q_close(opened);
    }
    expect_success_of(writer);
}

/* ---- Other files ---- */

static bool has_committed(const char *path) {
    h5q_file *committed = made(h5q_open(name, NULL, &error));
    h5q_object *object = h5q_open_object(committed, path, NULL);
    h5q_close_object(object);
    h5q_close(committed);
    return object;
}

TEST(a_file_is_replaced_at_the_first_commit_through_its_link) {
    char alias[64];
    snprintf(alias, sizeof alias, "%s.link", name);
    create();
    put_number("old", 1);
    close_and_check();
    assert_int_equal(chmod(name, 0640) | symlink(name, alias), 0);

    for (int commits = 0; commits < 2; commits++) {
        file = made(h5q_edit(alias, H5Q_CREATE_OVER, NULL, &error));
        root = h5q_root(file);
        put_number("new", 2);
        assert_true(has_committed("old"));
        assert_ok(commits ? h5q_flush(file, &error) : h5q_abandon(file, &error));
        assert_int_equal(has_committed("new"), commits);
        close_and_check();
        assert_int_equal(has_committed("old"), !commits);
    }
    struct stat status;
    assert_int_equal(stat(name, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0640);
    assert_true(lstat(alias, &status) == 0 && S_ISLNK(status.st_mode));
    unlink(alias);
}

TEST(an_empty_file_is_written_in_place) {
    FILE *temporary = made(fopen(name, "w+b"));
    edit(H5Q_CREATE_OVER, (h5q_edit_options){0});
    close_and_check();
    assert_int_equal(getc(temporary), 0x89);
    fclose(temporary);
}

static void copy_group(const h5q_file *from, const char *path, h5q_copy_options options) {
    options.size = sizeof options;
    h5q_object *group = open_object((h5q_file *)from, "g");
    assert_ok(h5q_copy_object(group, root, path, &options, &error));
    h5q_close_object(group);
}

static bool has(const char *path, const char *attribute) {
    h5q_object *object = h5q_open_object(file, path, NULL);
    h5q_object *found = object && attribute ? h5q_open_attribute(object, attribute, NULL) : NULL;
    h5q_close_object(found);
    h5q_close_object(object);
    return attribute ? found : object;
}

TEST(an_object_is_copied_in_from_another_file) {
    h5q_file *other = file = made(h5q_edit_memory(NULL, 0, NULL, &error));
    root = h5q_root(file);
    put_number("g/inner/x", 1);
    put_number("outer", 2);
    h5q_entry soft = {.name = "g/soft", .link = H5Q_SOFT_LINK, .target = "/outer"};
    assert_ok(h5q_make_link(root, &(h5q_new_link){sizeof(h5q_new_link), .entry = &soft}, &error));
    h5q_object *group = open_object(file, "g");
    assert_ok(h5q_set_string_attribute(group, "units", "m", &error));
    h5q_close_object(group);

    create();
    copy_group(other, "whole", (h5q_copy_options){0});
    copy_group(other, "shallow", (h5q_copy_options){.is_shallow = true, .omits_attributes = true});
    copy_group(other, "expanded", (h5q_copy_options){.expands_soft_links = true});
    h5q_close(other);
    reopen();
    expect_ints("whole/inner/x", (int32_t[]){1}, 1);
    expect_ints("expanded/soft", (int32_t[]){2}, 1);
    assert_true(has("whole", "units") && !has("whole/soft", NULL));
    assert_true(has("shallow/inner", NULL) && !has("shallow/inner/x", NULL) && !has("shallow", "units"));
    close_and_check();
}

/* ---- Space ---- */

static void write_noise(const char *compression, bool replaces, uint64_t *seed) {
    enum { COUNT = 30000 };
    static int32_t values[COUNT];
    for (size_t i = 0; i < COUNT; i++) values[i] = (int32_t)(next_random(seed) % 1000);
    if (replaces) h5q_unlink(root, "d", NULL);
    h5q_object *dataset = h5q_open_object(file, "d", NULL);
    if (!dataset)
        dataset = made(h5q_make_dataset(root, "d", h5q_type_of(H5Q_INT32),
                                        &(h5q_shape){.rank = 1, .dims = DIMS(COUNT)}, compression, &error));
    assert_ok(h5q_write_from(dataset, NULL, SOURCE(NULL, values), &error));
    h5q_close_object(dataset);
}

TEST(rewriting_a_dataset_a_hundred_times_takes_little_more_space) {
    uint64_t seed = 1;
    for (int variant = 0; variant < 8; variant++) {
        const char *compression = variant & 1 ? "gzip:1" : NULL;
        bool replaces = variant & 2, reopens = variant & 4;
        create();
        write_noise(compression, false, &seed);
        put_number("after it", 1);
        reopen();
        uint64_t live_size = file_size();
        for (int i = 0; i < 100; i++) {
            write_noise(compression, replaces, &seed);
            assert_ok(h5q_flush(file, &error));
            if (!reopens) continue;
            reopen();
            assert_in_range(file_size(), 0, live_size * 3 / 2);
        }
        close_and_check();
        assert_in_range(file_size(), 0, live_size * 3 / 2);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_write_and_read_at_once),
        cmocka_unit_test(a_second_writer_is_refused),
        cmocka_unit_test(a_child_can_read_but_neither_change_nor_commit),
        cmocka_unit_test(a_follower_gets_each_commit_and_never_an_error),
        cmocka_unit_test(a_plain_reader_gets_a_commit_or_hears_that_the_file_changed),
        cmocka_unit_test(a_file_is_replaced_at_the_first_commit_through_its_link),
        cmocka_unit_test(an_empty_file_is_written_in_place),
        cmocka_unit_test(an_object_is_copied_in_from_another_file),
        cmocka_unit_test(rewriting_a_dataset_a_hundred_times_takes_little_more_space),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
