/* Every dataset of filters.h5: as written, and with its first chunk or its parameters damaged. The codecs'
 * libraries are not built with sanitizers, so run this under valgrind after changing a decoder. */
#include "testing.h"

#include "core/filter/pipeline.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 15, MOST_VALUES = 64, MOST_FILTERS = 4, DAMAGED_COPIES = 300 };

typedef struct {
    const char *name;
    h5q_file *file;
    h5q_object *dataset;
    h5q_pipeline pipeline;
    uint8_t chunk[MOST_BYTES];
    size_t stored_size, size;
} sample;

static bool read_first_chunk(void *context, const h5q_chunk *chunk) {
    sample *s = context;
    FILE *file = fopen(FIXTURES "filters.h5", "rb");
    assert_non_null(file);
    assert_in_range(chunk->size, 1, MOST_BYTES);
    fseek(file, (long)chunk->offset, SEEK_SET);
    s->stored_size = fread(s->chunk, 1, chunk->size, file);
    fclose(file);
    return false;
}

static void for_each_sample(void (*test)(const sample *)) {
    static sample s;
    s.file = open_fixture("filters.h5", NULL);
    h5q_object *group = open_object(s.file, "/filtered");
    h5q_list *list = h5q_list_links(group, H5Q_BY_NAME, NULL);
    assert_true(h5q_list_count(list) > 60);
    for (size_t i = 0; i < h5q_list_count(list); i++) {
        s.name = h5q_list_entry(list, i)->name;
        s.dataset = h5q_list_open(list, i, NULL);
        const h5q_info *info = h5q_describe(s.dataset);
        s.pipeline = (h5q_pipeline){info->storage->filters, info->storage->filter_count};
        s.size = info->type->size;
        for (unsigned d = 0; d < info->shape->rank; d++) s.size *= info->storage->chunk_dims[d];
        h5q_each_chunk(s.dataset, read_first_chunk, &s, NULL);
        test(&s);
        h5q_close_object(s.dataset);
    }
    h5q_close_list(list);
    h5q_close_object(group);
    h5q_close(s.file);
}

static bool is_built_in(unsigned wanted) {
    unsigned id;
    for (size_t i = 0; h5q_builtin_filter(i, &id); i++)
        if (id == wanted) return true;
    return false;
}

static bool is_readable(const sample *s) {
    for (size_t i = 0; i < s->pipeline.count; i++)
        if (!is_built_in(s->pipeline.filters[i].id)) return false;
    return true;
}

static size_t read_expected(const sample *s, uint8_t *expected) {
    char path[32] = "";
    h5q_object *attribute = h5q_open_attribute(s->dataset, "plain", NULL);
    assert_int_equal(h5q_read(attribute, NULL, H5Q_RAW, path, sizeof path - 1, NULL), H5Q_OK);
    h5q_object *plain = open_object(s->file, path);
    assert_int_equal(h5q_read(plain, NULL, H5Q_RAW, expected, MOST_BYTES, NULL), H5Q_OK);
    size_t size = h5q_describe(plain)->shape->elements;
    h5q_close_object(plain);
    h5q_close_object(attribute);
    return size;
}

static void check_values(const sample *s) {
    static uint8_t values[MOST_BYTES], expected[MOST_BYTES];
    h5q_error error;
    h5q_status status = h5q_read(s->dataset, NULL, H5Q_RAW, values, sizeof values, &error);
    if (!is_readable(s)) {
        assert_int_equal(status, H5Q_NO_FILTER);
        assert_non_null(strstr(error.what, "left out of this build; rebuild with lib"));
        return;
    }
    if (status != H5Q_OK) fail_msg("%s: %s", s->name, error.what);
    if (memcmp(values, expected, read_expected(s, expected)) != 0) fail_msg("%s has wrong values", s->name);
}

/* Decode a copy of exactly the input's size, so that sanitizers see a read past it. Returns the size of the
 * result, which goes to `out`, or 0 after a refusal. */
static size_t try_decoding(const h5q_pipeline *pipeline, h5q_span in, size_t limit, uint8_t *out) {
    h5q_error error;
    h5q_decoder decoder = {0};
    uint8_t *copy = memcpy(h5q_alloc(in.size, h5q_clear(&error)), in.data, in.size);
    h5q_span result =
        h5q_decode(&decoder, pipeline, &(h5q_encoded){.bytes = {copy, in.size}, .size = limit}, &error);
    assert_int_equal(error.code, result.data ? H5Q_OK : H5Q_CORRUPT);
    if (pipeline->count == 1 && result.data != copy) assert_true(result.size <= limit);
    if (result.data) memcpy(out, result.data, result.size);
    h5q_free_decoder(&decoder);
    free(copy);
    return result.size;
}

/* Some formats end in bytes that decoding does not need, so a cut may be harmless. */
static void check_cuts(const sample *s) {
    static uint8_t whole[MOST_BYTES], cut[MOST_BYTES];
    if (!is_readable(s)) return;
    assert_int_equal(try_decoding(&s->pipeline, (h5q_span){s->chunk, s->stored_size}, s->size, whole),
                     s->size);
    for (size_t size = 0; size < s->stored_size; size += 1 + s->stored_size / 1000)
        if (try_decoding(&s->pipeline, (h5q_span){s->chunk, size}, s->size, cut) == s->size &&
            memcmp(whole, cut, s->size) != 0)
            fail_msg("%s, cut to %zu bytes, gives other values", s->name, size);
}

static void check_small_limit(const sample *s) {
    static uint8_t out[MOST_BYTES];
    if (!is_readable(s) || s->pipeline.count > 1) return;
    size_t size = try_decoding(&s->pipeline, (h5q_span){s->chunk, s->stored_size}, s->size - 1, out);
    if (size > 0 && size != s->stored_size) fail_msg("%s outgrew its chunk", s->name);
}

/* Headers are at the start, and get half of the damage. */
static void damage(uint8_t *bytes, size_t size, uint64_t *seed) {
    static const uint8_t telling[] = {0, 1, 0x7f, 0x80, 0xff};
    for (uint64_t count = 1 + next_random(seed) % 3; count-- && size > 0;) {
        uint64_t bits = next_random(seed), at = next_random(seed) % (bits & 1 && size > 32 ? 32 : size);
        bytes[at] = bits & 2 ? (uint8_t)(bits >> 8) : telling[(bits >> 8) % sizeof telling];
    }
}

static void check_damaged_bytes(const sample *s) {
    static uint8_t in[MOST_BYTES], out[MOST_BYTES];
    for (uint64_t i = 0, seed = 1; i < DAMAGED_COPIES && is_readable(s); i++) {
        damage(memcpy(in, s->chunk, s->stored_size), s->stored_size, &seed);
        try_decoding(&s->pipeline, (h5q_span){in, s->stored_size}, s->size, out);
    }
}

static void check_damaged_parameters(const sample *s) {
    static uint8_t out[MOST_BYTES];
    for (uint64_t i = 0, seed = 2; i < DAMAGED_COPIES && is_readable(s); i++) {
        h5q_filter filters[MOST_FILTERS], *filter = &filters[i % s->pipeline.count];
        uint32_t values[MOST_VALUES];
        memcpy(filters, s->pipeline.filters, s->pipeline.count * sizeof *filters);
        filter->values = memcpy(values, filter->values, filter->value_count * sizeof *values);
        damage((uint8_t *)values, filter->value_count * sizeof *values, &seed);
        if (i % 10 == 0) filter->value_count = next_random(&seed) % (filter->value_count + 1);
        try_decoding(&(h5q_pipeline){filters, s->pipeline.count}, (h5q_span){s->chunk, s->stored_size},
                     s->size, out);
    }
}

/* With a dictionary, libblosc2 2.23 follows a negative size out of its input. */
static void check_negative_blosc2_size(const sample *s) {
    enum { LOW_BYTE_OF_HEADER_SIZE = 14, HIGH_BYTE_OF_SIZE = 7, FLAGS = 31, HAS_DICTIONARY = 1 };
    static uint8_t in[MOST_BYTES], out[MOST_BYTES];
    if (strcmp(s->name, "blosc2_zstd") != 0 || !is_readable(s)) return;
    memcpy(in, s->chunk, s->stored_size);
    uint8_t *chunk = in + in[LOW_BYTE_OF_HEADER_SIZE];
    chunk[HIGH_BYTE_OF_SIZE] = 0xe5;
    chunk[FLAGS] = HAS_DICTIONARY;
    assert_int_equal(try_decoding(&s->pipeline, (h5q_span){in, s->stored_size}, s->size, out), 0);
}

/* A big-endian writer leaves the same stream, but the words of the header swapped. */
static void check_big_endian_zfp(const sample *s) {
    static uint8_t little[MOST_BYTES], big[MOST_BYTES];
    if (strcmp(s->name, "zfp_rate") != 0 || !is_readable(s)) return;
    h5q_filter filter = s->pipeline.filters[0];
    uint32_t values[MOST_VALUES] = {filter.values[0]};
    for (size_t i = 1; i < filter.value_count; i++) values[i] = __builtin_bswap32(filter.values[i]);
    filter.values = values;
    h5q_span in = {s->chunk, s->stored_size};
    assert_int_equal(try_decoding(&s->pipeline, in, s->size, little), s->size);
    assert_int_equal(try_decoding(&(h5q_pipeline){&filter, 1}, in, s->size, big), s->size);
    for (size_t i = 0; i < s->size; i++) assert_int_equal(big[i], little[i ^ (sizeof(double) - 1)]);
}

TEST(blosc2_refuses_a_negative_size) {
    for_each_sample(check_negative_blosc2_size);
}

TEST(zfp_keeps_the_writers_byte_order) {
    for_each_sample(check_big_endian_zfp);
}

TEST(values_are_those_that_libhdf5_reads) {
    for_each_sample(check_values);
}

TEST(a_short_chunk_never_gives_other_values) {
    for_each_sample(check_cuts);
}

TEST(no_decoder_outgrows_its_chunk) {
    for_each_sample(check_small_limit);
}

TEST(damaged_bytes_are_decoded_or_refused) {
    for_each_sample(check_damaged_bytes);
}

TEST(damaged_parameters_are_decoded_or_refused) {
    for_each_sample(check_damaged_parameters);
}

int main(void) {
    unsetenv("HDF5_PLUGIN_PATH");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_those_that_libhdf5_reads),
        cmocka_unit_test(a_short_chunk_never_gives_other_values),
        cmocka_unit_test(no_decoder_outgrows_its_chunk),
        cmocka_unit_test(damaged_bytes_are_decoded_or_refused),
        cmocka_unit_test(damaged_parameters_are_decoded_or_refused),
        cmocka_unit_test(blosc2_refuses_a_negative_size),
        cmocka_unit_test(zfp_keeps_the_writers_byte_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
