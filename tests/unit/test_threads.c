/* One open file, read from many threads at once. ThreadSanitizer makes this a test for races too. */
#include "testing.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { THREADS = 8, ROUNDS = 10, ELEMENTS = 120, COLUMNS = 10 };

typedef bool check_fn(h5q_file *file, const h5q_object *array);

/* cmocka's assertions belong to the main thread, so the others count. */
typedef struct {
    h5q_file *file;
    h5q_list *links;
    size_t index;
    h5q_object *shared;
    check_fn *check;
    atomic_uint passed, warnings;
} crowd;

static bool is_grid(const int32_t *values, uint64_t first, size_t count) {
    for (uint64_t i = first; i < first + count; i++)
        if (values[i - first] != (int32_t)(i / COLUMNS * 100 + i % COLUMNS)) return false;
    return true;
}

static bool slab_is_grid(void *type, const h5q_slab *slab) {
    int32_t values[ELEMENTS];
    h5q_convert(type, slab->values[0], ((h5q_type *)type)->size, slab->count, H5Q_INT32, values, NULL);
    return is_grid(values, slab->first, slab->count);
}

static bool holds_grid(h5q_file *file, const h5q_object *array) {
    (void)file;
    const h5q_info *info = h5q_describe(array);
    int32_t values[ELEMENTS];
    h5q_consumer consumer = {.size = sizeof consumer, .context = (void *)info->type, .process = slab_is_grid};
    return h5q_read(array, NULL, H5Q_INT32, values, sizeof values, NULL) == H5Q_OK &&
           is_grid(values, 0, info->shape->elements) && h5q_scan(&array, 1, NULL, &consumer, NULL) == H5Q_OK;
}

static bool holds_words(h5q_file *file, const h5q_object *array) {
    uint8_t raw[3 * 16];
    const void *word;
    size_t length;
    h5q_heap *heap = h5q_open_heap(file, NULL);
    bool holds = h5q_read(array, NULL, H5Q_RAW, raw, sizeof raw, NULL) == H5Q_OK &&
                 h5q_fetch(heap, array, h5q_describe(array)->type, raw, &word, &length, NULL) == H5Q_OK &&
                 length == 3 && memcmp(word, "one", 3) == 0;
    h5q_close_heap(heap);
    return holds;
}

/* Each round reads the handle that all share, and one of its own to the same dataset. */
static void *read_repeatedly(void *context) {
    crowd *c = context;
    for (int round = 0; round < ROUNDS; round++) {
        c->passed += c->check(c->file, c->shared);
        h5q_object *own = h5q_list_open(c->links, c->index, NULL);
        c->passed += own && c->check(c->file, own);
        h5q_close_object(own);
    }
    return NULL;
}

static void count_warning(void *context, const h5q_error *warning) {
    (void)warning;
    ((crowd *)context)->warnings++;
}

/* Returns the number of warnings. */
static unsigned read_in_a_crowd(const char *name, const char *group_path, const char *link, check_fn *check) {
    crowd c = {.check = check};
    c.file = open_fixture(name, &(h5q_options){.size = sizeof(h5q_options),
                                               .threads = 2,
                                               .memory = 200,
                                               .warn = count_warning,
                                               .warn_context = &c});
    h5q_object *group = open_object(c.file, group_path);
    c.links = h5q_list_links(group, H5Q_BY_NAME, NULL);
    while (strcmp(h5q_list_entry(c.links, c.index)->name, link) != 0) c.index++;
    c.shared = h5q_list_open(c.links, c.index, NULL);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, read_repeatedly, &c), 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    assert_int_equal(c.passed, 2 * THREADS * ROUNDS);
    h5q_close_object(c.shared);
    h5q_close_list(c.links);
    h5q_close_object(group);
    h5q_close(c.file);
    return c.warnings;
}

TEST(every_layout_and_index) {
    static const char *const links[] = {"compact", "contiguous", "single", "implicit",
                                        "fixed",   "extensible", "btree"};
    for (size_t i = 0; i < sizeof links / sizeof *links; i++)
        read_in_a_crowd("library/layouts.h5", "/", links[i], holds_grid);
    read_in_a_crowd("library/old_layouts.h5", "/", "btree", holds_grid);
}

TEST(other_files_open_and_close_under_the_readers) {
    read_in_a_crowd("library/virtual.h5", "/", "strided", holds_grid);
    read_in_a_crowd("library/virtual.h5", "/", "numbered", holds_grid);
    read_in_a_crowd("library/virtual.h5", "converted", "words", holds_words);
    read_in_a_crowd("library/groups.h5", "/", "outside", holds_words);
}

TEST(each_handle_warns_once) {
    assert_int_equal(read_in_a_crowd("library/doubtful.h5", "/", "short gzip", holds_grid),
                     1 + THREADS * ROUNDS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_and_index),
        cmocka_unit_test(other_files_open_and_close_under_the_readers),
        cmocka_unit_test(each_handle_warns_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
