/* The comparison as a library: its values, its options and what the engine's observer is told. */
#include "testing.h"

#include "h5quill_write.h"
#include "toolkit/compare/engine.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROWS = 300, COLUMNS = 400, EVERY = 1000, DIFFERING = ROWS * COLUMNS / EVERY };

static char folder[] = "/tmp/h5quill-compare-XXXXXX";

/* B's /grid is A's, but that every thousandth value is greater by 0.5, and the last of those by 2. */
static void write_side(const char *name, bool is_b) {
    static double values[ROWS * COLUMNS];
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        values[i] = (double)i + (is_b && i % EVERY == 0 ? 0.5 : 0);
    values[ROWS * COLUMNS - EVERY] += is_b ? 1.5 : 0;
    const h5q_type *type = h5q_type_of(H5Q_FLOAT64);
    h5q_new_object root = {.size = sizeof root, .id = 1, .kind = H5Q_GROUP};
    h5q_new_object grid = {.size = sizeof grid,
                           .id = 2,
                           .kind = H5Q_DATASET,
                           .type = type,
                           .shape = &(h5q_shape){.rank = 2, .dims = (uint64_t[]){ROWS, COLUMNS}},
                           .storage =
                               &(h5q_storage){.layout = H5Q_CHUNKED, .chunk_dims = (uint64_t[]){ROWS, 50}}};
    h5q_new_link link = {.size = sizeof link, .entry = &(h5q_entry){.name = "grid", .address = 2}};
    h5q_new_attribute gain = {
        .size = sizeof gain, .name = "gain", .type = type, .values = &(double){is_b ? NAN : 1}};
    h5q_writer *writer = h5q_create(name, NULL, NULL);
    assert_non_null(writer);
    assert_false(h5q_add_object(writer, &root, NULL) || h5q_add_object(writer, &grid, NULL) ||
                 h5q_add_link(writer, 1, &link, NULL) || h5q_add_attribute(writer, 2, &gain, NULL) ||
                 h5q_write_run(writer, 2, 0, sizeof values / sizeof *values, values, NULL) ||
                 h5q_finish(writer, NULL));
    h5q_close_writer(writer);
}

static int make_files(void **state) {
    (void)state;
    if (!mkdtemp(folder) || chdir(folder) != 0) return -1;
    write_side("a.h5", false);
    write_side("b.h5", true);
    return 0;
}

static int remove_files(void **state) {
    (void)state;
    return unlink("a.h5") || unlink("b.h5") || chdir("/") || rmdir(folder);
}

TEST(differences_are_values_text_and_json) {
    h5q_comparison *c = h5q_compare_files("a.h5", "b.h5", NULL, NULL);
    assert_true(c && c->complete && !c->equal && c->difference_count == 2 && !c->unreadable_count);
    const h5q_difference *grid = c->differences[0], *gain = c->differences[1];
    assert_int_equal(grid->kind, H5Q_VALUES_DIFFER);
    assert_string_equal(grid->files[1], "b.h5");
    assert_string_equal(grid->paths[0], "/grid");
    assert_int_equal(grid->shapes[1]->dims[1], COLUMNS);
    assert_true(grid->count == DIFFERING && grid->compared == (uint64_t)ROWS * COLUMNS && grid->max_abs == 2);
    assert_int_equal(grid->first_count, 5);
    assert_memory_equal(grid->first[1].index, ((uint64_t[]){2, 200}), 2 * sizeof(uint64_t));
    assert_string_equal(grid->first[1].values[1].bytes, "1000.5");
    assert_true(grid->largest->numbers[0] == 119000 && grid->largest->numbers[1] == 119002);
    assert_string_equal(gain->attribute, "gain");
    assert_true(gain->not_finite == 1 && !gain->largest && isnan(gain->first->numbers[1]));
    assert_non_null(strstr(c->text, "\n  ...\n/grid@gain: 1 -> nan\n"));
    assert_non_null(
        strstr(c->json, "\"a\":1,\"b\":\"NaN\"}],\"largest\":null}\n],\"complete\":true,\"equal\":false}\n"));
    assert_string_equal(c->messages, "");
    h5q_free_comparison(c);
}

static size_t count_differences(h5q_compare_options options) {
    options.size = sizeof options;
    h5q_comparison *c = h5q_compare_files("a.h5", "b.h5", &options, NULL);
    assert_true(c && c->equal == !c->difference_count);
    size_t count = c->difference_count;
    h5q_free_comparison(c);
    return count;
}

TEST(options_apply) {
    const char *const patterns[] = {"nothing", "g*", NULL};
    assert_int_equal(count_differences((h5q_compare_options){.absolute = 2}), 1);
    assert_int_equal(count_differences((h5q_compare_options){.absolute = 2, .ignore_attributes = patterns}),
                     0);
    assert_int_equal(count_differences((h5q_compare_options){.exclude = patterns}), 0);
    assert_int_equal(count_differences((h5q_compare_options){.stop_at_first = true}), 1);
}

static void expect_failure(const char *b, h5q_compare_options options, h5q_status code, const char *words) {
    options.size = sizeof options;
    h5q_error error;
    assert_null(h5q_compare_files("a.h5", b, &options, &error));
    assert_int_equal(error.code, code);
    assert_non_null(strstr(error.what, words));
}

static bool stop_at_values(void *context, uint64_t done, uint64_t total) {
    (void)context, (void)total;
    return done == 0;
}

TEST(what_cannot_be_done_fails) {
    expect_failure("absent.h5", (h5q_compare_options){0}, H5Q_NOT_FOUND, "absent.h5: ");
    expect_failure("b.h5", (h5q_compare_options){.path = "grod"}, H5Q_NOT_FOUND, "did you mean '/grid'?");
    expect_failure("b.h5", (h5q_compare_options){.relative = -1}, H5Q_INVALID, "tolerance");
    expect_failure("b.h5", (h5q_compare_options){.progress = stop_at_values}, H5Q_STOPPED, "stopped");
}

TEST(open_attributes_are_compared) {
    h5q_file *files[2] = {h5q_open("a.h5", NULL, NULL), h5q_open("b.h5", NULL, NULL)};
    h5q_object *attributes[2];
    for (int side = 0; side < 2; side++) {
        h5q_object *grid = open_object(files[side], "grid");
        attributes[side] = h5q_open_attribute(grid, "gain", NULL);
        h5q_close_object(grid);
    }
    h5q_compare_options options = {.size = sizeof options, .path = "/gain"};
    h5q_comparison *c = h5q_compare_objects(attributes[0], attributes[1], &options, NULL);
    for (int side = 0; side < 2; side++) {
        h5q_close_object(attributes[side]);
        h5q_close(files[side]);
    }
    assert_string_equal(c->text, "/gain: 1 -> nan\n");
    assert_string_equal(c->differences[0]->files[0], "a.h5");
    h5q_free_comparison(c);
}

TEST(a_missing_virtual_source_is_not_called_equal) {
    h5q_file *file = open_fixture("tiny/virtual_new.h5", NULL);
    h5q_object *root = open_object(file, "/");
    h5q_comparison *c = h5q_compare_objects(root, root, NULL, NULL);
    assert_true(c && !c->complete && !c->equal && !c->difference_count && c->unreadable_count);
    assert_int_equal(c->unreadable[0]->cause.code, H5Q_NOT_FOUND);
    assert_non_null(strstr(c->messages, c->unreadable[0]->path));
    h5q_free_comparison(c);
    h5q_close_object(root);
    h5q_close(file);
}

typedef struct {
    size_t begun, ended, mismatches;
    bool is_out_of_order;
} told;

static void count_begun(void *context, const h5q_object_pair *pair) {
    assert_string_equal(pair->paths[0], ((told *)context)->begun++ ? "/grid" : "/");
}

static void count_ended(void *context, const h5q_object_pair *pair) {
    (void)pair;
    ((told *)context)->ended++;
}

static void count_mismatch(void *context, const raw_mismatch *mismatch) {
    told *t = context;
    t->is_out_of_order |= mismatch->ordinal != ++t->mismatches * EVERY;
}

static bool differ_unless_small(void *context, long double a, long double b) {
    (void)context;
    return a >= EVERY && b >= EVERY;
}

static bool go_on(void *context, const h5q_difference *difference) {
    (void)context, (void)difference;
    return true;
}

TEST(an_observer_is_told_of_each_pair_and_element_in_order) {
    h5q_file *a = h5q_open("a.h5", NULL, NULL), *b = h5q_open("b.h5", NULL, NULL);
    h5q_object *roots[2] = {open_object(a, "/"), open_object(b, "/")};
    told t = {0};
    h5q_compare_job job = {.observer = {.context = &t,
                                        .differ = go_on,
                                        .begin_pair = count_begun,
                                        .end_pair = count_ended,
                                        .mismatch = count_mismatch,
                                        .numbers_differ = differ_unless_small}};
    assert_true(h5q_compare_trees(&job, roots));
    assert_true(t.begun == 3 && t.ended == 3 && !t.is_out_of_order && job.difference_count == 1);
    assert_int_equal(t.mismatches, DIFFERING - 1);
    for (int side = 0; side < 2; side++) h5q_close_object(roots[side]);
    h5q_close(a);
    h5q_close(b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(differences_are_values_text_and_json),
        cmocka_unit_test(options_apply),
        cmocka_unit_test(what_cannot_be_done_fails),
        cmocka_unit_test(open_attributes_are_compared),
        cmocka_unit_test(a_missing_virtual_source_is_not_called_equal),
        cmocka_unit_test(an_observer_is_told_of_each_pair_and_element_in_order),
    };
    return cmocka_run_group_tests(tests, make_files, remove_files);
}
