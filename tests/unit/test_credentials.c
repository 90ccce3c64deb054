/* Which requests may carry the bearer token. Nothing here makes a request. */
#include "testing.h"

#include "core/io/remote/credentials.h"

#include <stdlib.h>

static h5q_http_request request_for(const char *url) {
    h5q_credentials credentials = {.s3.key_id = (char *)"", .bearer_token = (char *)"SECRET"};
    h5q_http_request request = {.url = url};
    h5q_choose_credentials(&credentials, url, &request);
    return request;
}

TEST(the_token_travels_in_clear_only_within_this_machine) {
    const char *const safe[] = {"https://data.test/f", "HTTPS://data.test/f",     "http://localhost:80/f",
                                "http://127.0.0.1/f",  "http://127.8.9.1:9000/f", "http://[::1]:80/f"};
    for (size_t i = 0; i < sizeof safe / sizeof *safe; i++)
        assert_non_null(request_for(safe[i]).bearer_token);

    const char *const unsafe[] = {"http://data.test/f",           "http://localhost.data.test/f",
                                  "http://127.0.0.1.data.test/f", "http://192.0.2.1/127.0.0.1",
                                  "http://[2001:db8::1]/f",       "http://data.test?localhost"};
    for (size_t i = 0; i < sizeof unsafe / sizeof *unsafe; i++) {
        assert_null(request_for(unsafe[i]).bearer_token);
        assert_true(request_for(unsafe[i]).omits_token);
    }
}

TEST(a_signed_url_and_its_neighbours_do_not_inherit_the_token) {
    assert_int_equal(setenv("H5QUILL_TOKEN", "SECRET", 1), 0);
    assert_int_equal(setenv("NETRC", FIXTURES "no-such-file", 1), 0);
    const char *const names[] = {"https://data.test/f?version=2", "https://data.test/f?sp=r&sig=abc"};
    for (size_t i = 0; i < 2; i++) {
        h5q_error err;
        h5q_credentials credentials = {0};
        assert_true(h5q_read_credentials(names[i], &(h5q_options){0}, &credentials, h5q_clear(&err)));
        assert_string_equal(credentials.bearer_token, i ? "" : "SECRET");
        h5q_free_credentials(&credentials);
    }
    assert_null(request_for(names[1]).bearer_token);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_token_travels_in_clear_only_within_this_machine),
        cmocka_unit_test(a_signed_url_and_its_neighbours_do_not_inherit_the_token)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
