#include "editing.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/h5quill-edit-XXXXXX";
char name[sizeof folder + sizeof "/edited.h5"];
h5q_error error;
h5q_file *file;
const h5q_object *root;

void *made(void *handle) {
    if (!handle) fail_msg("%s", error.what);
    return handle;
}

void edit(h5q_edit_mode mode, h5q_edit_options options) {
    options.size = sizeof options;
    options.no_sync = true;
    file = made(h5q_edit(name, mode, &options, &error));
    root = h5q_root(file);
}

void create(void) {
    unlink(name);
    edit(H5Q_CREATE_NEW, (h5q_edit_options){0});
}

void edit_copy_of(const char *fixture) {
    h5q_file *original = open_fixture(fixture, NULL);
    FILE *in = made(fopen(h5q_describe_file(original)->name, "rb")), *out = made(fopen(name, "wb"));
    for (int byte; (byte = getc(in)) != EOF;) putc(byte, out);
    fclose(in);
    fclose(out);
    h5q_close(original);
    edit(H5Q_EDIT_EXISTING, (h5q_edit_options){0});
}

void close_and_check(void) {
    assert_ok(h5q_commit_and_close(file, &error));
    h5q_check_report *report = made(h5q_check(name, NULL, &error));
    if (report->verdict != H5Q_SOUND) fail_msg("%s", report->json);
    h5q_free_check_report(report);
}

void reopen(void) {
    close_and_check();
    edit(H5Q_EDIT_EXISTING, (h5q_edit_options){0});
}

uint64_t file_size(void) {
    struct stat status;
    assert_int_equal(stat(name, &status), 0);
    return (uint64_t)status.st_size;
}

h5q_object *make_ints(const char *path, h5q_shape shape, const h5q_storage *storage) {
    h5q_new_object dataset = {.size = sizeof dataset,
                              .kind = H5Q_DATASET,
                              .type = h5q_type_of(H5Q_INT32),
                              .shape = &shape,
                              .storage = storage};
    return made(h5q_make_object(root, path, &dataset, &error));
}

void put_number(const char *path, int32_t value) {
    h5q_object *dataset = make_ints(path, (h5q_shape){0}, NULL);
    assert_ok(h5q_write(dataset, NULL, H5Q_INT32, &value, sizeof value, &error));
    h5q_close_object(dataset);
}

void expect_ints(const char *path, const int32_t *expected, size_t count) {
    h5q_object *dataset = open_object(file, path);
    assert_int_equal(h5q_describe(dataset)->shape->elements, count);
    int32_t *found = made(calloc(count + 1, sizeof *found));
    assert_ok(h5q_read(dataset, NULL, H5Q_INT32, found, count * sizeof *found, &error));
    assert_memory_equal(found, expected, count * sizeof *found);
    free(found);
    h5q_close_object(dataset);
}

int make_folder(void **state __attribute__((unused))) {
    if (!mkdtemp(folder)) return 1;
    snprintf(name, sizeof name, "%s/edited.h5", folder);
    return 0;
}

int remove_folder(void **state __attribute__((unused))) {
    unlink(name);
    return rmdir(folder);
}
