/* From a path to an object, and from an object to its path. */
#include "testing.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static h5q_error error;

/* Closes the dataset. */
static int first_value(h5q_object *dataset) {
    if (!dataset) fail_msg("%s", error.what);
    int32_t value;
    assert_int_equal(h5q_read(dataset, &(h5q_range){0, 1, 1, 1}, H5Q_INT32, &value, sizeof value, NULL),
                     H5Q_OK);
    h5q_close_object(dataset);
    return value;
}

static uint64_t address_of(h5q_file *file, const char *path) {
    h5q_object *object = open_object(file, path);
    uint64_t address = h5q_describe(object)->address;
    h5q_close_object(object);
    return address;
}

static bool has_path(h5q_file *file, uint64_t address, const char *expected) {
    char *path = h5q_path_of(file, address, NULL);
    bool is_right = path && strcmp(path, expected) == 0;
    free(path);
    return is_right;
}

TEST(a_backslash_puts_a_slash_into_a_name) {
    h5q_file *file = open_fixture("paths.h5", NULL);
    assert_int_equal(first_value(h5q_open_object(file, "speed m\\/s", &error)), 1);
    assert_int_equal(first_value(h5q_open_object(file, "/in\\/out/./x\\/y\\/z", &error)), 4);
    assert_int_equal(first_value(h5q_open_object(file, "link a\\/b/data", &error)), 1);
    assert_null(h5q_open_object(file, "speed m/s", NULL));
    assert_null(h5q_open_object(file, "speed m\\/h", &error));
    assert_int_equal(error.code, H5Q_NOT_FOUND);
    assert_string_equal(error.what, "there is no object named \"speed m/h\"");
    h5q_close(file);
}

TEST(a_name_may_still_end_in_a_backslash) {
    h5q_file *file = open_fixture("paths.h5", NULL);
    assert_int_equal(first_value(h5q_open_object(file, "folder\\/plain", &error)), 5);
    assert_int_equal(first_value(h5q_open_object(file, "folder\\/p\\/q", &error)), 6);
    assert_int_equal(first_value(h5q_open_object(file, "both\\/ways", &error)), 7);
    assert_null(h5q_open_object(file, "folder\\/missing", &error));
    assert_string_equal(error.what, "there is no object named \"missing\"");
    h5q_close(file);
}

TEST(a_relative_path_starts_at_the_group) {
    h5q_file *file = open_fixture("paths.h5", NULL);
    h5q_object *group = open_object(file, "z"), *dataset = open_object(file, "typed");
    assert_int_equal(first_value(h5q_open_relative(group, "data", &error)), 1);
    assert_int_equal(first_value(h5q_open_relative(group, "soft/again", &error)), 1);
    assert_int_equal(first_value(h5q_open_relative(group, "up/in\\/out/x\\/y\\/z", &error)), 4);
    assert_int_equal(first_value(h5q_open_relative(group, "/typed", &error)), 9);
    h5q_object *same = h5q_open_relative(group, ".", NULL);
    assert_int_equal(h5q_describe(same)->address, h5q_describe(group)->address);
    assert_null(h5q_open_relative(group, "typed", &error));
    assert_int_equal(error.code, H5Q_NOT_FOUND);
    assert_null(h5q_open_relative(dataset, "x", &error));
    assert_int_equal(error.code, H5Q_INVALID);
    h5q_close_object(same);
    h5q_close_object(dataset);
    h5q_close_object(group);
    h5q_close(file);
}

TEST(an_object_has_its_first_path_by_name) {
    h5q_file *file = open_fixture("paths.h5", NULL);
    assert_true(has_path(file, address_of(file, "z/data"), "/b/again"));
    assert_true(has_path(file, address_of(file, "z/up"), "/"));
    assert_true(has_path(file, address_of(file, "in\\/out/x\\/y\\/z"), "/in\\/out/x\\/y\\/z"));
    h5q_object *typed = open_object(file, "typed");
    assert_null(h5q_path_of(file, h5q_describe(typed)->type->address, &error));
    assert_int_equal(error.code, H5Q_NOT_FOUND);
    h5q_close_object(typed);
    h5q_close(file);
}

/* The fixture behind a reader that can fail or hold up one read. */
static struct {
    uint8_t bytes[1 << 16];
    atomic_int failure;
    atomic_bool holds_next, is_holding;
} image;

static int read_image(void *context, uint64_t offset, void *buffer, size_t count) {
    (void)context;
    if (atomic_exchange(&image.holds_next, false))
        for (image.is_holding = true; image.is_holding;) sched_yield();
    memcpy(buffer, image.bytes + offset, count);
    return image.failure;
}

static h5q_file *open_image(void) {
    FILE *stream = fopen(FIXTURES "paths.h5", "rb");
    assert_non_null(stream);
    size_t size = fread(image.bytes, 1, sizeof image.bytes, stream);
    fclose(stream);
    return h5q_open_custom(read_image, NULL, size, NULL, NULL);
}

TEST(a_failed_read_does_not_hide_paths_for_good) {
    h5q_file *file = open_fixture("paths.h5", NULL);
    uint64_t address = address_of(file, "far/away");
    h5q_close(file);
    file = open_image();
    image.failure = EIO;
    assert_null(h5q_path_of(file, address, &error));
    assert_int_equal(error.code, H5Q_IO);
    image.failure = 0;
    assert_true(has_path(file, address, "/far/away"));
    h5q_close(file);
}

static void *find_root(void *file) {
    return has_path(file, h5q_describe_file(file)->root_address, "/") ? file : NULL;
}

TEST(threads_and_a_child_get_paths_while_the_index_is_being_made) {
    enum { THREADS = 4, SECONDS_ALLOWED = 20 };
    h5q_file *file = open_image();
    pthread_t threads[THREADS];
    image.holds_next = true;
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, find_root, file), 0);
    while (!image.is_holding) sched_yield();

    pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS_ALLOWED);
        _exit(find_root(file) ? 0 : 1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);

    image.is_holding = false;
    for (size_t i = 0; i < THREADS; i++) {
        void *found;
        pthread_join(threads[i], &found);
        assert_non_null(found);
    }
    h5q_close(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_backslash_puts_a_slash_into_a_name),
        cmocka_unit_test(a_name_may_still_end_in_a_backslash),
        cmocka_unit_test(a_relative_path_starts_at_the_group),
        cmocka_unit_test(an_object_has_its_first_path_by_name),
        cmocka_unit_test(a_failed_read_does_not_hide_paths_for_good),
        cmocka_unit_test(threads_and_a_child_get_paths_while_the_index_is_being_made),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
