/* Reading chosen members, strings and single attributes in the form that a C program wants. */
#include "testing.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    double id;
    int32_t untouched;
    int16_t matrix[2][2];
    float x;
    h5q_text label;
    uint8_t stored_x[4];
} record;

/* What a test has open. */
typedef struct {
    h5q_file *file;
    h5q_object *array;
    h5q_heap *heap;
} opened;

static opened open_array(const char *name, const char *path) {
    h5q_file *file = open_fixture(name, NULL);
    return (opened){file, open_object(file, path), h5q_open_heap(file, NULL)};
}

static void close_array(opened o) {
    h5q_close_heap(o.heap);
    h5q_close_object(o.array);
    h5q_close(o.file);
}

static h5q_status read_records(opened o, const h5q_selection *selection, const h5q_field *fields,
                               size_t count, record records[2], h5q_error *error) {
    h5q_destination to = {.size = sizeof to,
                          .buffer = records,
                          .buffer_size = 2 * sizeof *records,
                          .fields = fields,
                          .field_count = count,
                          .record_size = sizeof *records,
                          .heap = o.heap};
    return h5q_read_into(o.array, selection, &to, error);
}

TEST(members_of_every_kind_reach_their_fields) {
    opened o = open_array("library/classes.h5", "table");
    const h5q_field fields[] = {{"point.label", H5Q_TEXT, offsetof(record, label)},
                                {"id", H5Q_FLOAT64, offsetof(record, id)},
                                {"matrix", H5Q_INT16, offsetof(record, matrix)},
                                {"point.x", H5Q_FLOAT32, offsetof(record, x)},
                                {"point.x", H5Q_RAW, offsetof(record, stored_x)}};
    h5q_axis backwards = {.range = {0, 1, 2, 1}, .reversed = true};
    record records[2] = {{.untouched = 77}, {.untouched = 78}};
    h5q_selection selection = {.size = sizeof selection, .axes = &backwards};
    assert_int_equal(read_records(o, &selection, fields, 5, records, NULL), H5Q_OK);

    assert_true(records[0].id == 2 && records[1].id == 1);
    assert_true(records[0].x == 1.5F && records[1].x == 0.5F);
    assert_true(records[0].untouched == 77 && records[1].untouched == 78);
    const int16_t matrix[] = {5, 6, 7, 8};
    assert_memory_equal(records[0].matrix, matrix, sizeof matrix);
    assert_memory_equal(records[0].stored_x, "\x3f\xc0\0\0", 4);
    assert_string_equal(records[0].label.bytes, "bc");
    assert_int_equal(records[0].label.length, 2);
    assert_string_equal(records[1].label.bytes, "a");
    close_array(o);
}

TEST(a_member_out_of_range_is_clamped_and_the_rest_are_read) {
    opened o = open_array("library/sources.h5", "table");
    const h5q_field fields[] = {{"n", H5Q_UINT8, offsetof(record, stored_x)},
                                {"s", H5Q_TEXT, offsetof(record, label)}};
    record records[2];
    assert_int_equal(read_records(o, NULL, fields, 2, records, NULL), H5Q_RANGE);
    assert_true(records[0].stored_x[0] == 1 && records[1].stored_x[0] == 255);
    assert_string_equal(records[0].label.bytes, "abcdef");
    assert_string_equal(records[1].label.bytes, "g");
    close_array(o);
}

TEST(wrong_fields_are_refused_by_name) {
    opened o = open_array("library/classes.h5", "table");
    const struct {
        h5q_field field;
        h5q_status status;
        const char *words;
    } cases[] = {{{"point.y", H5Q_INT8, 0}, H5Q_NOT_FOUND, "no member \"point.y\""},
                 {{"id", H5Q_TEXT, 0}, H5Q_INVALID, "member \"id\": only strings"},
                 {{"point", H5Q_INT8, 0}, H5Q_INVALID, "member \"point\": only numbers"},
                 {{"matrix", H5Q_INT8, sizeof(record) - 3}, H5Q_INVALID, "does not fit"},
                 {{"id", H5Q_INT8, SIZE_MAX}, H5Q_INVALID, "does not fit"},
                 {{NULL, H5Q_INT8, 0}, H5Q_INVALID, "no name"}};
    record records[2];
    h5q_error error;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(read_records(o, NULL, &cases[i].field, 1, records, &error), cases[i].status);
        assert_non_null(strstr(error.what, cases[i].words));
    }
    opened without_heap = {o.file, o.array, NULL};
    h5q_field label = {"point.label", H5Q_TEXT, 0};
    assert_int_equal(read_records(without_heap, NULL, &label, 1, records, &error), H5Q_INVALID);
    assert_non_null(strstr(error.what, "needs a heap"));
    close_array(o);
}

static void check_texts(const char *name, const char *path, const char *const expected[3]) {
    opened o = open_array(name, path);
    h5q_text texts[3];
    h5q_destination to = {
        .size = sizeof to, .buffer = texts, .buffer_size = sizeof texts, .as = H5Q_TEXT, .heap = o.heap};
    assert_int_equal(h5q_read_into(o.array, NULL, &to, NULL), H5Q_OK);
    for (size_t i = 0; i < 3; i++) {
        assert_string_equal(texts[i].bytes, expected[i]);
        assert_int_equal(texts[i].length, strlen(expected[i]));
    }
    to.buffer_size--;
    assert_int_equal(h5q_read_into(o.array, NULL, &to, NULL), H5Q_INVALID);
    close_array(o);
}

TEST(strings_of_every_kind_come_without_padding) {
    const char *const words[] = {"one", "", "three"}, *const fixed[] = {"", "a\"b\n", "\xc3\xa9"};
    check_texts("library/classes.h5", "words", words);
    check_texts("library/virtual.h5", "converted/words", words);
    check_texts("library/classes.h5", "NULLTERM", fixed);
    check_texts("library/classes.h5", "NULLPAD", fixed);
    check_texts("library/classes.h5", "SPACEPAD", fixed);
}

/* More rows than are read at once, so the strings of an earlier part must outlive the next. */
TEST(a_long_read_keeps_all_its_strings) {
    enum { COUNT = 3 << 19 };
    opened o = open_array("library/classes.h5", "words");
    uint64_t *points = malloc(COUNT * sizeof *points);
    h5q_text *texts = malloc(COUNT * sizeof *texts);
    assert_true(points && texts);
    for (size_t i = 0; i < COUNT; i++) points[i] = 3 * i / COUNT;
    h5q_selection selection = {.size = sizeof selection, .points = points, .point_count = COUNT};
    h5q_destination to = {.size = sizeof to,
                          .buffer = texts,
                          .buffer_size = COUNT * sizeof *texts,
                          .as = H5Q_TEXT,
                          .heap = o.heap};
    assert_int_equal(h5q_read_into(o.array, &selection, &to, NULL), H5Q_OK);
    const char *const words[] = {"one", "", "three"};
    size_t wrong = 0;
    for (size_t i = 0; i < COUNT; i++) wrong += strcmp(texts[i].bytes, words[points[i]]) != 0;
    assert_int_equal(wrong, 0);
    free(points);
    free(texts);
    close_array(o);
}

TEST(strings_are_fetched_in_bulk_around_one_that_is_lost) {
    opened o = open_array("library/classes.h5", "words");
    const h5q_type *type = h5q_describe(o.array)->type;
    uint8_t raw[3][16];
    assert_int_equal(h5q_read(o.array, NULL, H5Q_RAW, raw, sizeof raw, NULL), H5Q_OK);
    raw[0][0]++; /* its length */
    h5q_text texts[3];
    assert_int_equal(h5q_fetch_strings(o.heap, o.array, type, raw, sizeof *raw, 3, texts, NULL), H5Q_CORRUPT);
    assert_null(texts[0].bytes);
    assert_string_equal(texts[1].bytes, "");
    assert_string_equal(texts[2].bytes, "three");
    close_array(o);
}

TEST(an_attribute_of_one_value_takes_one_call) {
    opened variable = open_array("library/classes.h5", "scalar");
    opened fixed = open_array("library/references.h5", "grid");
    opened numbers = open_array("library/groups.h5", "ordered");
    for (unsigned i = 0; i < 2; i++) {
        char *units = h5q_read_string_attribute(i ? fixed.array : variable.array, "units", NULL);
        assert_string_equal(units, "m");
        free(units);
    }
    double value;
    assert_int_equal(h5q_read_number_attribute(numbers.array, "r", H5Q_FLOAT64, &value, NULL), H5Q_OK);
    assert_true(value == 3);

    h5q_error error;
    assert_null(h5q_read_string_attribute(numbers.array, "r", &error));
    assert_string_equal(error.what, "the attribute \"r\" is not a string");
    assert_int_equal(h5q_read_number_attribute(fixed.array, "units", H5Q_FLOAT64, &value, NULL), H5Q_INVALID);
    assert_int_equal(h5q_read_number_attribute(fixed.array, "gone", H5Q_FLOAT64, &value, NULL),
                     H5Q_NOT_FOUND);
    close_array(variable);
    close_array(fixed);
    close_array(numbers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_of_every_kind_reach_their_fields),
        cmocka_unit_test(a_member_out_of_range_is_clamped_and_the_rest_are_read),
        cmocka_unit_test(wrong_fields_are_refused_by_name),
        cmocka_unit_test(strings_of_every_kind_come_without_padding),
        cmocka_unit_test(a_long_read_keeps_all_its_strings),
        cmocka_unit_test(strings_are_fetched_in_bulk_around_one_that_is_lost),
        cmocka_unit_test(an_attribute_of_one_value_takes_one_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
