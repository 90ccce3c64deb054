/* The text buffer when memory runs out, and the JSON writer. */
#include "testing.h"

#include "toolkit/text/json/writer.h"

TEST(a_failure_sticks_and_spreads) {
    h5q_on_text_failure = NULL;
    h5q_textbuf part = {0}, whole = {0};
    h5q_text_add(&part, "kept");
    h5q_text_spaces(&part, SIZE_MAX / 2 + strlen(h5q_text_string(&part)));
    assert_string_equal(h5q_text_string(&part), "kept");
    h5q_text_join(&whole, &part);
    h5q_text_char(&whole, '.');
    h5q_error error;
    assert_false(h5q_text_is_whole(&whole, h5q_clear(&error)));
    assert_int_equal(error.code, H5Q_NOMEM);
    h5q_text_free(&part);
    h5q_text_free(&whole);
}

static void expect_document(bool is_spaced, const char *expected) {
    h5q_textbuf out = {0};
    h5q_json j = {.out = &out, .is_spaced = is_spaced};
    h5q_json_open(&j, NULL, '{');
    h5q_json_string(&j, "a\"b", NULL);
    h5q_json_open(&j, "rows", '[');
    for (size_t count = 0; count < 3; count += 2) {
        h5q_json_break_line(&j);
        h5q_json_numbers(&j, NULL, (uint64_t[]){7, H5Q_UNLIMITED}, count);
    }
    h5q_json_break_line(&j);
    h5q_json_close(&j, ']');
    h5q_json_bool(&j, "ok", true);
    h5q_json_close(&j, '}');
    assert_string_equal(h5q_text_string(&out), expected);
    h5q_text_free(&out);
}

TEST(json_gets_its_punctuation) {
    expect_document(false, "{\"a\\\"b\":null,\"rows\":[\n[],\n[7,null]\n],\"ok\":true}");
    expect_document(true, "{\"a\\\"b\": null, \"rows\": [\n [],\n [7, null]\n], \"ok\": true}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_sticks_and_spreads),
        cmocka_unit_test(json_gets_its_punctuation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
