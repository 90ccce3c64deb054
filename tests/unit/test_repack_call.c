/* What h5q_repack offers beyond the command, whose tests cover the copy itself. */
#include "h5quill_toolkit.h"
#include "h5quill_write.h"
#include "testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { GROUPS = 50 };

static char folder[] = "/tmp/h5quill-repack-XXXXXX";
static char original[sizeof folder + sizeof "/original.h5"], copy[sizeof original];
static h5q_error error;

/* It has no values, so that all progress comes from its objects. */
static h5q_file *open_original(void) {
    unlink(copy);
    h5q_write_options options = {.size = sizeof options, .replace = true};
    h5q_writer *writer = h5q_create(original, &options, &error);
    assert_non_null(writer);
    for (uint64_t id = 1; id <= GROUPS; id++) {
        h5q_add_object(writer, &(h5q_new_object){.size = sizeof(h5q_new_object), .id = id}, &error);
        h5q_new_link link = {.size = sizeof link, .entry = &(h5q_entry){.name = "g", .address = id}};
        if (id > 1) h5q_add_link(writer, id - 1, &link, &error);
    }
    assert_int_equal(h5q_finish(writer, &error), H5Q_OK);
    h5q_close_writer(writer);
    return h5q_open(original, NULL, &error);
}

typedef struct {
    unsigned calls, most_calls;
    uint64_t done, total;
} observer;

static bool observe(void *context, uint64_t done, uint64_t total) {
    observer *o = context;
    assert_true(done >= o->done && done <= total);
    o->done = done;
    o->total = total;
    return ++o->calls < o->most_calls;
}

TEST(progress_reaches_its_total) {
    h5q_file *file = open_original();
    observer o = {.most_calls = UINT32_MAX};
    h5q_repack_options options = {.size = sizeof options, .progress = observe, .context = &o};
    assert_int_equal(h5q_repack(file, copy, &options, &error), H5Q_OK);
    assert_true(o.calls >= GROUPS);
    assert_int_equal(o.done, h5q_describe_file(file)->size);
    assert_int_equal(o.done, o.total);
    h5q_close(file);
}

TEST(a_stopped_copy_leaves_nothing) {
    h5q_file *file = open_original();
    observer o = {.most_calls = GROUPS / 2};
    h5q_repack_options options = {.size = sizeof options, .progress = observe, .context = &o};
    assert_int_equal(h5q_repack(file, copy, &options, &error), H5Q_STOPPED);
    assert_int_equal(o.calls, GROUPS / 2);
    assert_int_not_equal(access(copy, F_OK), 0);
    h5q_close(file);
}

TEST(failures_can_be_told_apart) {
    h5q_file *file = open_original();
    h5q_repack_options options = {.size = sizeof options, .compress = "zip"};
    assert_int_equal(h5q_repack(file, copy, &options, &error), H5Q_INVALID);
    options = (h5q_repack_options){.size = sizeof options, .only = (const char *[]){"absent", NULL}};
    assert_int_equal(h5q_repack(file, copy, &options, &error), H5Q_NOT_FOUND);
    assert_int_equal(h5q_repack(file, copy, NULL, NULL), H5Q_OK);
    assert_int_equal(h5q_repack(file, copy, NULL, &error), H5Q_IO);
    assert_int_equal(error.cause, H5Q_CAUSE_NAME_TAKEN);
    options = (h5q_repack_options){.size = sizeof options, .force = true};
    assert_int_equal(h5q_repack(file, copy, &options, &error), H5Q_OK);
    assert_int_equal(h5q_repack(file, original, &options, &error), H5Q_INVALID);
    h5q_close(file);
}

int main(void) {
    if (!mkdtemp(folder)) return EXIT_FAILURE;
    snprintf(original, sizeof original, "%s/original.h5", folder);
    snprintf(copy, sizeof copy, "%s/copy.h5", folder);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(progress_reaches_its_total),
        cmocka_unit_test(a_stopped_copy_leaves_nothing),
        cmocka_unit_test(failures_can_be_told_apart),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(original);
    unlink(copy);
    rmdir(folder);
    return failures;
}
