/* The public walk, the look-up of one link, and causes and versions. */
#include "testing.h"

#include "h5quill_write.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { ROOT = 1, GROUP, NUMBER, TIMES };
static const char file_name[] = "test_links.h5";
static h5q_file *file;
static h5q_object *root;

static void add_link(h5q_writer *writer, uint64_t group, h5q_entry entry) {
    h5q_new_link link = {.size = sizeof link, .entry = &entry};
    assert_int_equal(h5q_add_link(writer, group, &link, NULL), H5Q_OK);
}

static void add_object(h5q_writer *writer, uint64_t id, const h5q_type *type) {
    h5q_new_object object = {.size = sizeof object,
                             .id = id,
                             .kind = type ? H5Q_DATASET : H5Q_GROUP,
                             .type = type,
                             .shape = type ? &(h5q_shape){0} : NULL};
    assert_int_equal(h5q_add_object(writer, &object, NULL), H5Q_OK);
}

/* A group with a loop, a second name for a dataset, a soft link that leads nowhere, and a time of PyTables.
 */
static int write_file(void **state __attribute__((unused))) {
    h5q_writer *writer =
        h5q_create(file_name, &(h5q_write_options){.size = sizeof(h5q_write_options), .replace = true}, NULL);
    add_object(writer, ROOT, NULL);
    add_object(writer, GROUP, NULL);
    add_object(writer, NUMBER, h5q_type_of(H5Q_INT32));
    add_object(writer, TIMES,
               &(h5q_type){.type_class = H5Q_TIME, .size = 8, .precision = 64, .address = H5Q_NO_ADDRESS});
    const uint8_t a_second_and_a_half[] = {0x20, 0xa1, 0x07, 0, 1, 0, 0, 0};
    assert_int_equal(h5q_write_box(writer, TIMES, NULL, NULL, a_second_and_a_half, NULL), H5Q_OK);
    h5q_new_attribute mark = {
        .size = sizeof mark,
        .name = "CLASS",
        .values = "ARRAY",
        .type = &(h5q_type){.type_class = H5Q_STRING, .size = 6, .address = H5Q_NO_ADDRESS}};
    assert_int_equal(h5q_add_attribute(writer, TIMES, &mark, NULL), H5Q_OK);
    add_link(writer, ROOT, (h5q_entry){.name = "g", .address = GROUP});
    add_link(writer, ROOT, (h5q_entry){.name = "n", .address = NUMBER});
    add_link(writer, ROOT, (h5q_entry){.name = "t", .address = TIMES});
    add_link(writer, GROUP, (h5q_entry){.name = "back", .address = ROOT});
    add_link(writer, GROUP, (h5q_entry){.name = "n", .address = NUMBER});
    add_link(writer, GROUP, (h5q_entry){.name = "soft", .link = H5Q_SOFT_LINK, .target = "/gone"});
    assert_int_equal(h5q_finish(writer, NULL), H5Q_OK);
    h5q_close_writer(writer);
    file = h5q_open(file_name, NULL, NULL);
    root = open_object(file, "/");
    return 0;
}

static int remove_file(void **state __attribute__((unused))) {
    h5q_close_object(root);
    h5q_close(file);
    return unlink(file_name);
}

typedef struct {
    char seen[200];
    const char *last; /* the path at which to stop, or NULL */
} trail;

static h5q_walk_choice note(void *context, const h5q_visit *visit) {
    trail *t = context;
    size_t used = strlen(t->seen);
    snprintf(t->seen + used, sizeof t->seen - used, "%s%s ", visit->path, visit->is_repeat ? "*" : "");
    return t->last && strcmp(visit->path, t->last) == 0 ? H5Q_WALK_STOP : H5Q_WALK_INTO;
}

TEST(a_walk_meets_every_link_once_and_ends_in_a_loop) {
    trail t = {0};
    h5q_visitor visitor = {.size = sizeof visitor, .context = &t, .enter = note};
    assert_int_equal(h5q_walk_group(root, &visitor, NULL), H5Q_OK);
    assert_string_equal(t.seen, "g g/back* g/n g/soft n* t ");

    t = (trail){.last = "g/n"};
    assert_int_equal(h5q_walk_group(root, &visitor, NULL), H5Q_STOPPED);
    assert_string_equal(t.seen, "g g/back* g/n ");
}

static h5q_status find(const char *path, const char *name, h5q_link kind) {
    h5q_error error;
    h5q_list *list = h5q_find_link(root, path, &error);
    if (list) {
        assert_int_equal(h5q_list_count(list), 1);
        assert_string_equal(h5q_list_entry(list, 0)->name, name);
        assert_int_equal(h5q_list_entry(list, 0)->link, kind);
    }
    h5q_close_list(list);
    return error.code;
}

TEST(one_link_is_found_without_being_followed) {
    assert_int_equal(find("g/soft", "soft", H5Q_SOFT_LINK), H5Q_OK);
    assert_int_equal(find("/g/back//g/./", "g", H5Q_HARD_LINK), H5Q_OK);
    assert_int_equal(find("n", "n", H5Q_HARD_LINK), H5Q_OK);
    const char *const absent[] = {"gone", "gone/x", "g/soft/x", "n/x", "g\\/n"};
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++)
        assert_int_equal(find(absent[i], "", 0), H5Q_NOT_FOUND);
    const char *const nameless[] = {"", "/", ".", "/./"};
    for (size_t i = 0; i < sizeof nameless / sizeof *nameless; i++)
        assert_int_equal(find(nameless[i], "", 0), H5Q_INVALID);
}

TEST(a_count_is_the_length_of_the_list) {
    uint64_t count;
    h5q_list *links = h5q_list_links(root, H5Q_BY_NAME, NULL),
             *attributes = h5q_list_attributes(root, H5Q_BY_NAME, NULL);
    assert_int_equal(h5q_count_links(root, &count, NULL), H5Q_OK);
    assert_int_equal(count, h5q_list_count(links));
    assert_int_equal(h5q_count_attributes(root, &count, NULL), H5Q_OK);
    assert_int_equal(count, h5q_list_count(attributes));
    h5q_close_list(links);
    h5q_close_list(attributes);

    h5q_object *dataset = h5q_open_relative(root, "n", NULL);
    assert_int_equal(h5q_count_links(dataset, &count, NULL), H5Q_INVALID);
    h5q_close_object(dataset);
}

TEST(a_time_of_pytables_is_read_as_seconds) {
    h5q_object *times = open_object(file, "t");
    double seconds;
    assert_int_equal(h5q_read(times, NULL, H5Q_FLOAT64, &seconds, sizeof seconds, NULL), H5Q_OK);
    assert_true(seconds == 1.5);
    uint8_t stored[8];
    assert_int_equal(h5q_read(times, NULL, H5Q_RAW, stored, sizeof stored, NULL), H5Q_OK);
    assert_int_equal(stored[0], 0x20);
    assert_int_equal(h5q_describe(times)->type->type_class, H5Q_TIME);
    h5q_close_object(times);
}

TEST(causes_are_told_apart_without_their_text) {
    h5q_error error;
    assert_null(h5q_create(file_name, NULL, &error));
    assert_int_equal(error.cause, H5Q_CAUSE_NAME_TAKEN);
    assert_null(h5q_open(FIXTURES "no-such-file", NULL, &error));
    assert_int_equal(error.system_error, ENOENT);
    static const char zeros[100];
    assert_null(h5q_open_memory(zeros, sizeof zeros, NULL, &error));
    assert_int_equal(error.cause, H5Q_CAUSE_START_WIPED);
    assert_int_equal(error.system_error, 0);
}

TEST(the_version_macros_agree) {
    char version[40];
    snprintf(version, sizeof version, "%d.%d.%d", H5Q_VERSION_MAJOR, H5Q_VERSION_MINOR, H5Q_VERSION_PATCH);
    assert_string_equal(version, h5q_version());
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_walk_meets_every_link_once_and_ends_in_a_loop),
                                       cmocka_unit_test(one_link_is_found_without_being_followed),
                                       cmocka_unit_test(a_count_is_the_length_of_the_list),
                                       cmocka_unit_test(a_time_of_pytables_is_read_as_seconds),
                                       cmocka_unit_test(causes_are_told_apart_without_their_text),
                                       cmocka_unit_test(the_version_macros_agree)};
    return cmocka_run_group_tests(tests, write_file, remove_file);
}
