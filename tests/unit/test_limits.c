/* Each limit refuses what is past it, by name, and lets pass what is within it. */
#include "testing.h"

#include <string.h>

/* Open the object and verify it. */
static h5q_error visit(const char *fixture, const char *path, h5q_options options) {
    options.size = sizeof options;
    h5q_file *file = open_fixture(fixture, &options);
    h5q_error error;
    h5q_object *object = h5q_open_object(file, path, &error);
    if (object) h5q_verify(object, NULL, &error);
    h5q_close_object(object);
    h5q_close(file);
    return error;
}

static void assert_limit(const char *fixture, const char *path, h5q_options low, h5q_options enough,
                         const char *words) {
    h5q_error error = visit(fixture, path, low);
    assert_int_equal(error.code, H5Q_LIMIT);
    if (!strstr(error.what, words)) fail_msg("%s", error.what);
    assert_int_equal(visit(fixture, path, enough).code, H5Q_OK);
}

TEST(type_depth) {
    assert_limit("tiny/types_new.h5", "records", (h5q_options){.max_type_depth = 3},
                 (h5q_options){.max_type_depth = 4}, "nested past the limit of 3");
}

TEST(link_hops) {
    assert_limit("tiny/links_old.h5", "many/link0/root/many/link1", (h5q_options){.max_link_hops = 2},
                 (h5q_options){.max_link_hops = 3}, "past the limit of 2");
}

TEST(virtual_depth) {
    assert_limit("tiny/virtual_new.h5", "nested", (h5q_options){.max_virtual_depth = 1},
                 (h5q_options){.max_virtual_depth = 2}, "nested past the limit of 1");
}

TEST(header_bytes) {
    assert_limit("tiny/numbers_old.h5", "/", (h5q_options){.max_header_bytes = 100},
                 (h5q_options){.max_header_bytes = 10000}, "header limit of 100");
}

TEST(heap_bytes) {
    assert_limit("tiny/heap_values_new.h5", "words", (h5q_options){.max_heap_bytes = 4095},
                 (h5q_options){.max_heap_bytes = 4096}, "heap limit of 4095");
}

TEST(chunk_bytes) {
    assert_limit("tiny/filters.h5", "scaled_floats", (h5q_options){.max_chunk_bytes = 383},
                 (h5q_options){.max_chunk_bytes = 384}, "chunk limit of 383");
}

/* The first link of each group leads round a loop, which only the limit ends. */
TEST(group_depth) {
    h5q_file *file =
        open_fixture("tiny/links_new.h5", &(h5q_options){.size = sizeof(h5q_options), .max_group_depth = 7});
    h5q_error error = {0};
    unsigned depth = 0;
    for (h5q_object *group = open_object(file, "/"); group && depth < 100; depth++) {
        h5q_list *links = h5q_list_links(group, H5Q_BY_NAME, &error);
        h5q_close_object(group);
        group = h5q_list_open(links, 0, &error);
        h5q_close_list(links);
    }
    assert_int_equal(depth, 8);
    assert_int_equal(error.code, H5Q_LIMIT);
    assert_non_null(strstr(error.what, "limit of 7"));
    h5q_close(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(type_depth),    cmocka_unit_test(link_hops),
                                       cmocka_unit_test(virtual_depth), cmocka_unit_test(header_bytes),
                                       cmocka_unit_test(heap_bytes),    cmocka_unit_test(chunk_bytes),
                                       cmocka_unit_test(group_depth)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
