/* Decoded objects through the calls that take any dataset. */
#include "testing.h"

#include "h5quill_toolkit.h"

#include <math.h>
#include <string.h>

static h5q_file *file;
static h5q_error error;

static int open_file(void **state __attribute__((unused))) {
    file = open_fixture("decoded.h5", NULL);
    return 0;
}

static int close_file(void **state __attribute__((unused))) {
    h5q_close(file);
    return 0;
}

static h5q_object *decode(const char *path, h5q_time_form times) {
    h5q_decode_options options = {.size = sizeof options, .times = times};
    h5q_object *decoded = h5q_open_decoded(file, path, &options, &error);
    if (!decoded) fail_msg("%s: %s", path, error.what);
    return decoded;
}

TEST(a_missing_value_is_nan_or_flagged_or_an_error) {
    h5q_object *packed = decode("packed", H5Q_TIMES_AS_TEXT);
    float floats[3];
    assert_int_equal(h5q_read(packed, NULL, H5Q_FLOAT32, floats, sizeof floats, &error), H5Q_OK);
    assert_true(floats[0] == 1 && isnan(floats[1]) && floats[2] == 3);

    int32_t integers[3];
    assert_int_equal(h5q_read(packed, NULL, H5Q_INT32, integers, sizeof integers, &error), H5Q_INVALID);
    assert_non_null(strstr(error.what, "a value is missing"));
    uint8_t missing[3] = {9, 9, 9};
    h5q_destination to = {.size = sizeof to,
                          .buffer = integers,
                          .buffer_size = sizeof integers,
                          .as = H5Q_INT32,
                          .missing = missing};
    assert_int_equal(h5q_read_into(packed, NULL, &to, &error), H5Q_OK);
    assert_memory_equal(missing, "\0\1\0", 3);
    assert_int_equal(integers[2], 3);

    h5q_object *stored = open_object(file, "packed");
    assert_int_equal(h5q_read_into(stored, NULL, &to, &error), H5Q_OK);
    assert_memory_equal(missing, "\0\0\0", 3);
    assert_null(h5q_describe_decoded(stored));
    assert_null(h5q_open_decoded_member(stored, 0, &error));
    h5q_close_object(stored);
    h5q_close_object(packed);
}

TEST(times_come_in_the_form_that_is_asked_for) {
    h5q_object *numbers = decode("time", H5Q_TIMES_AS_NUMBERS),
               *ticks = decode("time", H5Q_TIMES_AS_DATETIME64);
    int64_t values[2];
    assert_int_equal(h5q_read(numbers, NULL, H5Q_INT64, values, sizeof values, &error), H5Q_OK);
    assert_int_equal(values[1], 36);
    assert_string_equal(h5q_describe_decoded(numbers)->calendar, "standard");
    assert_int_equal(h5q_read(ticks, NULL, H5Q_RAW, values, sizeof values, &error), H5Q_OK);
    assert_int_equal(values[1], INT64_C(36) * 3600 * 1000000);
    assert_non_null(strstr(h5q_describe(ticks)->type->tag, "M8[us]"));
    h5q_close_object(ticks);
    h5q_close_object(numbers);
}

TEST(a_column_of_strings_outlives_its_table) {
    h5q_object *obs = decode("obs", H5Q_TIMES_AS_TEXT);
    const h5q_meaning *table = h5q_describe_decoded(obs);
    assert_int_equal(table->form, H5Q_FORM_TABLE);
    assert_string_equal(table->member_names[1], "kind");
    assert_int_equal(h5q_read(obs, NULL, H5Q_RAW, NULL, 0, &error), H5Q_INVALID);
    assert_null(h5q_open_decoded_member(obs, 2, &error));
    h5q_object *kind = h5q_open_decoded_member(obs, 1, &error);
    h5q_close_object(obs);

    h5q_text texts[3];
    uint8_t missing[3];
    h5q_destination to = {.size = sizeof to,
                          .buffer = texts,
                          .buffer_size = sizeof texts,
                          .as = H5Q_TEXT,
                          .heap = h5q_open_heap(file, &error),
                          .missing = missing};
    assert_int_equal(h5q_read_into(kind, NULL, &to, &error), H5Q_OK);
    assert_string_equal(texts[0].bytes, "T");
    assert_string_equal(texts[2].bytes, "B");
    assert_memory_equal(missing, "\0\1\0", 3);
    h5q_close_heap(to.heap);
    h5q_close_object(kind);
}

typedef struct {
    uint8_t values[6], lost[6], missing[6];
    h5q_loss loss;
} findings;

static bool keep_slab(void *context, const h5q_slab *slab) {
    findings *found = context;
    if (slab->lost[0]) memcpy(found->lost + slab->first, slab->lost[0], slab->count);
    if (slab->lost[0]) memcpy(found->values + slab->first, slab->values[0], slab->count);
    return true;
}

static bool keep_loss(void *context, const h5q_loss *loss) {
    ((findings *)context)->loss = *loss;
    return true;
}

TEST(losses_are_in_the_places_of_the_decoded_array) {
    h5q_object *matrix = decode("matrix", H5Q_TIMES_AS_TEXT);
    const h5q_object *scanned = matrix;
    findings found = {0};
    h5q_consumer consumer = {
        .size = sizeof consumer, .context = &found, .finish = keep_slab, .lose = keep_loss};
    assert_int_equal(h5q_scan(&scanned, 1, NULL, &consumer, &error), H5Q_OK);
    assert_memory_equal(found.values, ((uint8_t[]){0, 0, 2, 10, 0, 12}), 6);
    assert_memory_equal(found.lost, "\0\1\0\0\1\0", 6);
    assert_true(found.loss.count == 2 && found.loss.first[0] == 0 && found.loss.last[0] == 1);
    assert_true(found.loss.first[1] == 1 && found.loss.last[1] == 1);

    h5q_axis axes[] = {{.range = {0, 1, 2, 1}, .reversed = true},
                       {.indices = (uint64_t[]){1, 2, 1}, .index_count = 3}};
    h5q_selection selection = {.size = sizeof selection, .axes = axes};
    assert_int_equal(h5q_scan_selection(&scanned, 1, &selection, &consumer, &error), H5Q_OK);
    assert_memory_equal(found.values, ((uint8_t[]){0, 12, 0, 0, 2, 0}), 6);
    assert_memory_equal(found.lost, "\1\0\1\1\0\1", 6);
    assert_int_equal(found.loss.count, 4);

    double intact[2];
    h5q_range last_column[] = {{0, 1, 2, 1}, {2, 1, 1, 1}};
    assert_int_equal(h5q_read(matrix, last_column, H5Q_FLOAT64, intact, sizeof intact, &error), H5Q_OK);
    assert_true(intact[0] == 2 && intact[1] == 12);
    assert_int_equal(h5q_read(matrix, NULL, H5Q_RAW, found.values, 6, &error), H5Q_CORRUPT);
    h5q_close_object(matrix);
}

static bool keep_missing(void *context, const h5q_slab *slab) {
    assert_null(slab->missing[0]);
    memcpy(((findings *)context)->missing, slab->missing[1], slab->count);
    return true;
}

TEST(stored_and_decoded_arrays_are_scanned_together) {
    h5q_object *stored = open_object(file, "packed"), *decoded = decode("packed", H5Q_TIMES_AS_TEXT);
    findings found = {0};
    h5q_consumer consumer = {.size = sizeof consumer, .context = &found, .finish = keep_missing};
    assert_int_equal(h5q_scan((const h5q_object *[]){stored, decoded}, 2, NULL, &consumer, &error), H5Q_OK);
    assert_memory_equal(found.missing, "\0\1\0", 3);
    h5q_close_object(decoded);
    h5q_close_object(stored);
}

TEST(it_has_the_stored_attributes_but_no_storage) {
    h5q_object *packed = decode("packed", H5Q_TIMES_AS_TEXT);
    double factor;
    assert_int_equal(h5q_read_number_attribute(packed, "scale_factor", H5Q_FLOAT64, &factor, &error), H5Q_OK);
    assert_true(factor == 0.5);
    assert_int_equal(h5q_each_chunk(packed, NULL, NULL, &error), H5Q_INVALID);
    assert_int_equal(h5q_verify(packed, NULL, &error), H5Q_INVALID);
    h5q_close_object(packed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_value_is_nan_or_flagged_or_an_error),
        cmocka_unit_test(times_come_in_the_form_that_is_asked_for),
        cmocka_unit_test(a_column_of_strings_outlives_its_table),
        cmocka_unit_test(losses_are_in_the_places_of_the_decoded_array),
        cmocka_unit_test(stored_and_decoded_arrays_are_scanned_together),
        cmocka_unit_test(it_has_the_stored_attributes_but_no_storage),
    };
    return cmocka_run_group_tests(tests, open_file, close_file);
}
