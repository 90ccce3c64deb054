/* The URLs that remote names turn into. Nothing here makes a request. */
#include "testing.h"

#include "core/base/url.h"
#include "core/io/remote/location.h"

#include <stdlib.h>

static void expect(char *result, const char *expected) {
    if (expected)
        assert_string_equal(result, expected);
    else
        assert_null(result);
    free(result);
}

static char *url_of(const char *name, const char *region, const char *endpoint) {
    h5q_error err;
    h5q_s3_settings s3 = {.region = (char *)region, .endpoint = (char *)endpoint, .key_id = (char *)""};
    return h5q_request_url(name, &s3, h5q_clear(&err));
}

static char *beside(const char *from, const char *path) {
    h5q_error err;
    return h5q_name_beside(from, path, h5q_clear(&err));
}

TEST(s3_names_lead_to_aws_or_the_endpoint) {
    expect(url_of("s3://data/a/b c.h5", "", ""), "https://data.s3.amazonaws.com/a/b%20c.h5");
    expect(url_of("s3://data/100%.h5", "eu-west-3", ""), "https://data.s3.eu-west-3.amazonaws.com/100%25.h5");
    expect(url_of("s3://my.data/f", "us-west-2", ""), "https://s3.us-west-2.amazonaws.com/my.data/f");
    expect(url_of("s3://data/f", "cn-north-1", ""), "https://data.s3.cn-north-1.amazonaws.com.cn/f");
    expect(url_of("s3://data/f", "", "http://store.test:9000/"), "http://store.test:9000/data/f");
    expect(url_of("s3://data/f", "", "store.test"), "https://store.test/data/f");
}

static char *in_region(const char *url, const char *region) {
    h5q_error err;
    return h5q_url_in_region(url, region, h5q_clear(&err));
}

TEST(another_region_changes_only_the_hosts_of_aws) {
    static const char *const moved[][2] = {
        {"https://data.s3.amazonaws.com/f", "https://data.s3.eu-west-3.amazonaws.com/f"},
        {"https://data.s3.us-east-1.amazonaws.com/f", "https://data.s3.eu-west-3.amazonaws.com/f"},
        {"https://data.s3-us-west-2.amazonaws.com/f", "https://data.s3.eu-west-3.amazonaws.com/f"},
        {"https://s3.s3.amazonaws.com/f", "https://s3.s3.eu-west-3.amazonaws.com/f"},
        {"https://s3.amazonaws.com:443/my.data/f", "https://s3.eu-west-3.amazonaws.com:443/my.data/f"},
        {"https://s3.dualstack.us-east-1.amazonaws.com/b/f",
         "https://s3.dualstack.eu-west-3.amazonaws.com/b/f"},
    };
    static const char *const kept[] = {"http://store.test:9000/s3.amazonaws.com/f",
                                       "https://s3.amazonaws.com.evil.test/f",
                                       "https://s3.notamazonaws.com/f",
                                       "https://s3.amazonaws.com@store.test/f",
                                       "https://box.compute-1.amazonaws.com/f",
                                       "https://data.s3-accelerate.amazonaws.com/f",
                                       "https://amazonaws.com/f",
                                       "https://.amazonaws.com/f"};
    for (size_t i = 0; i < sizeof moved / sizeof *moved; i++)
        expect(in_region(moved[i][0], "eu-west-3"), moved[i][1]);
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++) expect(in_region(kept[i], "eu-west-3"), kept[i]);
    expect(in_region("https://data.s3.cn-north-1.amazonaws.com.cn/f", "cn-northwest-1"),
           "https://data.s3.cn-northwest-1.amazonaws.com.cn/f");
    assert_false(h5q_is_region_name("evil.test/"));
    assert_false(h5q_is_region_name(""));
}

TEST(s3_names_need_a_bucket_and_a_key) {
    const char *names[] = {"s3://", "s3://data", "s3://data/", "s3:///f", "s3://a@b/f", "s3://a#/f"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) expect(url_of(names[i], "", ""), NULL);
}

TEST(neighbours_stay_on_the_host_and_in_the_bucket) {
    expect(beside("https://a.test/x/f.h5?signature=1/2", "g h.h5"), "https://a.test/x/g%20h.h5");
    expect(beside("https://a.test/x/y/f.h5", "./.././z//g.h5"), "https://a.test/x/z/g.h5");
    expect(beside("https://a.test/x/f.h5", "/home/me/g.h5"), "https://a.test/x/g.h5");
    expect(beside("https://a.test/f.h5", "//b.test/g.h5"), "https://a.test/g.h5");
    expect(beside("https://a.test/x/f.h5", "%2e%2e/g.h5"), "https://a.test/x/%252e%252e/g.h5");
    expect(beside("s3://data/x/f.h5", "../../../other/g h.h5"), "s3://data/other/g h.h5");
    expect(beside("s3://data/x/..//y/f.h5", "./g.h5"), "s3://data/x/..//y/g.h5");
    expect(beside("https://a.test/f.h5", "https://b.test/g.h5"), NULL);
    expect(beside("https://a.test", "b.test"), NULL);
}

TEST(origin_is_scheme_host_and_port) {
    assert_true(h5q_same_origin("https://a.test/x", "https://me@A.test/y?z"));
    assert_false(h5q_same_origin("https://a.test/x", "http://a.test/x"));
    assert_false(h5q_same_origin("https://a.test/x", "https://a.test:444/x"));
    assert_false(h5q_same_origin("https://a.test/x", "https://a.test@b.test/x"));
}

TEST(secrets_are_cut_from_urls_only) {
    char url[] = "https://me:p@ss@a.test/x@y.h5?signature=1#z", path[] = "me@host/what?.h5";
    char careless[] = "s3://key:se/cret@data/f", with_port[] = "http://[::1]:80/x@y.h5";
    h5q_hide_secrets(careless);
    h5q_hide_secrets(with_port);
    assert_string_equal(careless, "s3://data/f");
    assert_string_equal(with_port, "http://[::1]:80/x@y.h5");
    h5q_hide_secrets(url);
    h5q_hide_secrets(path);
    assert_string_equal(url, "https://a.test/x@y.h5");
    assert_string_equal(path, "me@host/what?.h5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(s3_names_lead_to_aws_or_the_endpoint),
        cmocka_unit_test(another_region_changes_only_the_hosts_of_aws),
        cmocka_unit_test(s3_names_need_a_bucket_and_a_key),
        cmocka_unit_test(neighbours_stay_on_the_host_and_in_the_bucket),
        cmocka_unit_test(origin_is_scheme_host_and_port),
        cmocka_unit_test(secrets_are_cut_from_urls_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
