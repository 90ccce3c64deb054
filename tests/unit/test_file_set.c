/* A file and its external files, in a process that changes folder, calls back into the library and forks. */
#include "testing.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* More copies than stay awake. A deadlock ends the test after SECONDS_ALLOWED. */
enum { COPIES = 40, ELEMENTS = 120, COLUMNS = 10, SECONDS_ALLOWED = 300 };

static char folder[] = "file-set-XXXXXX";

/* Where a copy of sources.h5 lies, or with `name` empty its folder. */
static const char *path_of_copy(int number, const char *name) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d/%s", folder, number, name);
    return path;
}

/* Each copy is longer than it records, so opening it raises a warning. */
static int make_copies(void **state __attribute__((unused))) {
    static char bytes[64 << 10];
    FILE *original = fopen(FIXTURES "library/sources.h5", "rb");
    if (!original) return -1;
    size_t size = fread(bytes, 1, sizeof bytes, original) + 1000;
    fclose(original);
    if (!mkdtemp(folder)) return -1;
    for (int i = 0; i < COPIES; i++) {
        mkdir(path_of_copy(i, ""), S_IRWXU);
        FILE *copy = fopen(path_of_copy(i, "sources.h5"), "wb");
        if (!copy) return -1;
        fwrite(bytes, 1, size, copy);
        fclose(copy);
    }
    alarm(SECONDS_ALLOWED);
    return 0;
}

static int remove_copies(void **state __attribute__((unused))) {
    for (int i = 0; i < COPIES; i++) {
        unlink(path_of_copy(i, "sources.h5"));
        rmdir(path_of_copy(i, ""));
    }
    return rmdir(folder);
}

/* Follow the external link of groups.h5 into one of the copies. */
static h5q_object *open_in_copy(h5q_file *groups, int number) {
    setenv("HDF5_EXT_PREFIX", path_of_copy(number, ""), 1);
    h5q_object *object = open_object(groups, "outside");
    unsetenv("HDF5_EXT_PREFIX");
    return object;
}

static bool holds_grid(const h5q_object *dataset) {
    int32_t values[ELEMENTS];
    if (!dataset || h5q_read(dataset, NULL, H5Q_INT32, values, sizeof values, NULL) != H5Q_OK) return false;
    for (int i = 0; i < ELEMENTS; i++)
        if (values[i] != i / COLUMNS * 100 + i % COLUMNS) return false;
    return true;
}

static bool opens_as_grid(h5q_file *file, const char *path) {
    h5q_object *dataset = h5q_open_object(file, path, NULL);
    bool holds = holds_grid(dataset);
    h5q_close_object(dataset);
    return holds;
}

TEST(files_beside_a_relative_name_are_found_after_chdir) {
    int home = open(".", O_RDONLY);
    assert_int_equal(chdir(FIXTURES), 0);
    h5q_file *virtual = h5q_open("library/virtual.h5", NULL, NULL);
    h5q_file *groups = h5q_open("library/groups.h5", NULL, NULL);
    assert_int_equal(fchdir(home), 0);
    close(home);

    assert_true(opens_as_grid(virtual, "strided"));
    assert_true(opens_as_grid(virtual, "numbered"));
    h5q_object *outside = open_object(groups, "outside");
    assert_string_equal(h5q_describe_file(groups)->name, "library/groups.h5");
    assert_string_equal(h5q_describe_file(h5q_describe(outside)->file)->name, "library/sources.h5");
    h5q_close_object(outside);
    h5q_close(groups);
    h5q_close(virtual);
}

TEST(a_file_that_went_to_sleep_wakes_even_after_chdir) {
    h5q_file *groups = open_fixture("library/groups.h5", NULL), *copies[COPIES];
    for (int i = 0; i < COPIES; i++) {
        h5q_object *object = open_in_copy(groups, i);
        copies[i] = h5q_describe(object)->file;
        assert_int_equal(h5q_describe_file(copies[i])->number, i + 1);
        h5q_close_object(object);
    }
    int home = open(".", O_RDONLY), woken = 0;
    assert_int_equal(chdir("/"), 0);
    for (int i = 0; i < COPIES; i++) woken += opens_as_grid(copies[i], "grid");
    assert_int_equal(fchdir(home), 0);
    close(home);
    assert_int_equal(woken, COPIES);
    h5q_close(groups);
}

static void close_on_warning(void *context, const h5q_error *warning) {
    (void)warning;
    h5q_object **held = context;
    h5q_close_object(*held);
    *held = NULL;
}

TEST(a_warning_may_close_an_external_object) {
    h5q_object *held = NULL;
    h5q_options options = {.size = sizeof options, .warn = close_on_warning, .warn_context = &held};
    h5q_file *groups = open_fixture("library/groups.h5", &options);
    held = open_in_copy(groups, 0);
    h5q_object *second = open_in_copy(groups, 1);
    assert_null(held);
    h5q_close_object(second);
    h5q_close(groups);
}

typedef struct {
    int descriptor;
    h5q_file *file; /* set for the next read to use it */
    bool inner_read_worked;
} reentrant_reader;

static int read_and_reenter(void *context, uint64_t offset, void *buffer, size_t count) {
    reentrant_reader *reader = context;
    h5q_file *file = reader->file;
    reader->file = NULL;
    if (file) reader->inner_read_worked = opens_as_grid(file, "btree");
    return pread(reader->descriptor, buffer, count, (off_t)offset) != (ssize_t)count;
}

TEST(a_custom_reader_may_read_its_own_file) {
    reentrant_reader reader = {.descriptor = open(FIXTURES "library/old_layouts.h5", O_RDONLY)};
    h5q_options options = {.size = sizeof options, .threads = 1};
    uint64_t size = (uint64_t)lseek(reader.descriptor, 0, SEEK_END);
    h5q_file *file = reader.file = h5q_open_custom(read_and_reenter, &reader, size, &options, NULL);
    assert_true(opens_as_grid(file, "btree"));
    assert_true(reader.inner_read_worked);
    h5q_close(file);
    close(reader.descriptor);
}

typedef struct {
    h5q_file *layouts, *virtual;
    h5q_object *chunked, *mapped;
    atomic_bool stop, failed;
} workload;

static bool reads_everything(workload *w) {
    return holds_grid(w->chunked) && holds_grid(w->mapped) && opens_as_grid(w->layouts, "extensible") &&
           opens_as_grid(w->virtual, "numbered");
}

static void *read_until_stopped(void *context) {
    workload *w = context;
    while (!w->stop)
        if (!reads_everything(w)) w->failed = true;
    return NULL;
}

TEST(a_child_forked_while_threads_read_can_read_and_close) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__) || defined(UNDER_QEMU)
    skip(); /* Such a child can inherit a held lock of the sanitizer's allocator, or of qemu's paths. */
#endif
    enum { READERS = 3, CHILDREN = 200 };
    workload w = {.layouts = open_fixture("library/layouts.h5", NULL),
                  .virtual = open_fixture("library/virtual.h5", NULL)};
    w.chunked = open_object(w.layouts, "btree");
    w.mapped = open_object(w.virtual, "strided");
    pthread_t readers[READERS];
    for (int i = 0; i < READERS; i++)
        assert_int_equal(pthread_create(&readers[i], NULL, read_until_stopped, &w), 0);
    int succeeded = 0;
    for (bool failed = false; succeeded < CHILDREN && !failed; succeeded += !failed) {
        pid_t child = fork();
        if (child == 0) {
            alarm(SECONDS_ALLOWED / 10);
            bool is_right = reads_everything(&w);
            h5q_close_object(w.chunked);
            h5q_close_object(w.mapped);
            h5q_close(w.layouts);
            h5q_close(w.virtual);
            _exit(!is_right);
        }
        int status;
        failed = waitpid(child, &status, 0) != child || status != 0;
    }
    w.stop = true;
    for (int i = 0; i < READERS; i++) pthread_join(readers[i], NULL);
    assert_int_equal(succeeded, CHILDREN);
    assert_false(w.failed);
    h5q_close_object(w.chunked);
    h5q_close_object(w.mapped);
    h5q_close(w.layouts);
    h5q_close(w.virtual);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_beside_a_relative_name_are_found_after_chdir),
        cmocka_unit_test(a_file_that_went_to_sleep_wakes_even_after_chdir),
        cmocka_unit_test(a_warning_may_close_an_external_object),
        cmocka_unit_test(a_custom_reader_may_read_its_own_file),
        cmocka_unit_test(a_child_forked_while_threads_read_can_read_and_close),
    };
    return cmocka_run_group_tests(tests, make_copies, remove_copies);
}
