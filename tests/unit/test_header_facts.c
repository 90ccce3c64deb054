/* What a header states beyond an object's contents, and a copy of the object must keep. */
#include "testing.h"

#include "core/base/checksum.h"
#include "core/format/message/attribute.h"
#include "core/format/message/group_info.h"
#include "core/format/message/link.h"

static void fail_on_warning(void *context, const h5q_error *warning) {
    (void)context;
    fail_msg("%s", warning->what);
}

static const h5q_options options = {.max_type_depth = 1, .max_chunk_bytes = 1, .warn = fail_on_warning};
static h5q_address_space space;
static h5q_arena arena;
static h5q_error error;

static int set_up(void **state) {
    (void)state;
    space = (h5q_address_space){.options = &options, .info = {.offset_size = 8, .length_size = 8}};
    arena = (h5q_arena){.budget = UINT64_MAX};
    h5q_clear(&error);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    h5q_close_store(space.store);
    h5q_arena_free(&arena);
    return 0;
}

static h5q_header read_header(const void *bytes, size_t size) {
    space.store = h5q_memory_store(bytes, size, &error);
    h5q_header header;
    assert_true(h5q_read_header(&space, 0, &arena, &header, &error));
    return header;
}

TEST(a_version_2_header_keeps_its_times_and_settings) {
    uint8_t bytes[] = "OHDR\2\x3c"
                      "\1\0\0\0\2\0\0\0\3\0\0\0\4\0\0\0" /* times */
                      "\x14\0\x0a\0"                     /* limits of attributes */
                      "\x0c"                             /* size */
                      "\x0a\6\0\0\0\0"                   /* a group information message */
                      "\0\1\x1e\0\x19\0"
                      "sum";
    h5q_store_le(bytes + sizeof bytes - 4, 4, h5q_lookup3(bytes, sizeof bytes - 4));
    h5q_header header = read_header(bytes, sizeof bytes);
    assert_memory_equal(&header.times, (&(h5q_times){1, 2, 3, 4}), sizeof header.times);
    assert_true(header.tracks_attribute_order && header.indexes_attribute_order);
    assert_int_equal(header.attribute_limits.most_compact, 20);
    assert_int_equal(header.attribute_limits.fewest_dense, 10);
    h5q_group_info info = h5q_read_group_info(&header);
    assert_int_equal(info.link_limits.most_compact, 30);
    assert_int_equal(info.link_limits.fewest_dense, 25);
}

TEST(the_oldest_time_is_a_date) {
    const char bytes[] = "\1\0\1\0\1\0\0\0\x18\0\0\0\0\0\0\0" /* one message in 24 bytes */
                         "\x0e\0\x10\0\0\0\0\0"
                         "20001121190247\0";
    assert_int_equal(read_header(bytes, sizeof bytes).times.modification, 974833367);
}

TEST(a_link_keeps_its_character_set_and_bytes) {
    const uint8_t bytes[] = {1, H5Q_LINK_HAS_CLASS | H5Q_LINK_HAS_CHARACTER_SET, 187, 1, 1, 'x', 3, 0, 7, 0,
                             9};
    h5q_cursor c = h5q_cursor_at(&space, 0, (h5q_span){bytes, sizeof bytes}, "link", &error);
    h5q_link_message link;
    assert_true(h5q_decode_link_message(&space, &c, &arena, &link));
    assert_true(link.name_is_utf8 && !link.has_creation_order);
    assert_int_equal(link.entry.user_class, 187);
    assert_int_equal(link.user_bytes.size, 3);
    assert_memory_equal(link.user_bytes.data, "\7\0\t", 3);
}

TEST(an_attribute_keeps_its_character_set_and_padding_bits) {
    const uint8_t bytes[] = "\3\0\2\0\x0c\0\4\0\1"
                            "x\0"
                            "\x10\4\0\0\1\0\0\0\0\0\7\0" /* 7 bits, with a one above them */
                            "\2\0\0\0";                  /* a scalar, whose value is the string's NUL */
    h5q_cursor c = h5q_cursor_at(&space, 0, (h5q_span){bytes, sizeof bytes}, "attribute", &error);
    h5q_attribute_message attribute;
    assert_true(h5q_decode_attribute(&space, &c, &arena, &attribute));
    assert_true(attribute.name_is_utf8);
    assert_true(attribute.type->pads_high && !attribute.type->pads_low);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_version_2_header_keeps_its_times_and_settings, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_oldest_time_is_a_date, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_link_keeps_its_character_set_and_bytes, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_attribute_keeps_its_character_set_and_padding_bits, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
