#include "core/filter/compression.h"

#include "core/base/error.h"
#include "core/filter/ids.h"
#include "h5quill_write.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct h5q_filter_spelling {
    const char *name;
    unsigned id;
    size_t value_count;
    uint32_t values[H5Q_MOST_SPELLED_VALUES]; /* where no level is given */
    size_t level_at;                          /* among the values */
    unsigned lowest_level, highest_level;     /* both 0 if it has no level */
} filter_spelling;

/* Blosc and bitshuffle both use LZ4, as they do in hdf5plugin. */
static const filter_spelling spellings[] = {
    {.name = "shuffle", .id = 2},
    {.name = "gzip", .id = 1, .value_count = 1, .values = {6}, .highest_level = 9},
    {.name = "deflate", .id = 1, .value_count = 1, .values = {6}, .highest_level = 9},
    {.name = "zstd", .id = 32015, .value_count = 1, .values = {3}, .lowest_level = 1, .highest_level = 22},
    {.name = "lz4", .id = 32004},
    {.name = "lzf", .id = 32000},
    {.name = "bzip2", .id = 307, .value_count = 1, .values = {9}, .lowest_level = 1, .highest_level = 9},
    {.name = "szip", .id = H5Q_FILTER_SZIP},
    {.name = "blosc",
     .id = 32001,
     .value_count = 7,
     .values = {0, 0, 0, 0, 5, 1, 1},
     .level_at = 4,
     .highest_level = 9},
    {.name = "bitshuffle", .id = 32008, .value_count = 5, .values = {0, 0, 0, 0, 2}},
    {.name = "nbit", .id = H5Q_FILTER_NBIT},
    {.name = "fletcher32", .id = H5Q_FILTER_FLETCHER32},
};

enum { SPELLING_COUNT = sizeof spellings / sizeof *spellings };

static const filter_spelling *find_spelling(const char *name, size_t length) {
    for (const filter_spelling *s = spellings; s < spellings + SPELLING_COUNT; s++)
        if (strlen(s->name) == length && strncmp(s->name, name, length) == 0) return s;
    return NULL;
}

/* `name` is what remains of the text. */
static bool reject_name(const char *name, h5q_error *err) {
    static const char *const of_h5repack[][2] = {
        {"GZIP", "gzip:LEVEL"}, {"gzip=", "gzip:LEVEL"}, {"SHUF", "shuffle"}, {"FLET", "fletcher32"},
        {"SZIP", "szip"},       {"NBIT", "nbit"},        {"NONE", "none"}};
    for (size_t i = 0; i < sizeof of_h5repack / sizeof *of_h5repack; i++)
        if (strncmp(name, of_h5repack[i][0], strlen(of_h5repack[i][0])) == 0)
            return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                            "that filter is spelled %s here, as in shuffle+gzip:4", of_h5repack[i][1]);
    char names[sizeof err->what / 2] = "";
    for (size_t i = 0, used = 0; i < SPELLING_COUNT; i++, used = strlen(names))
        snprintf(names + used, sizeof names - used, "%s, ", spellings[i].name);
    return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "expected 'none', or some of %sjoined by '+'", names);
}

/* `*at` is past the colon, and moves past the level. */
static bool parse_level(const filter_spelling *s, const char **at, uint32_t *level, h5q_error *err) {
    if (s->highest_level == 0)
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "%s takes no level", s->name);
    char *end;
    unsigned long number = strtoul(*at, &end, 10);
    if (!isdigit((unsigned char)**at) || (*end && *end != '+') || number < s->lowest_level ||
        number > s->highest_level)
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the level of %s is a number from %u to %u",
                        s->name, s->lowest_level, s->highest_level);
    *level = (uint32_t)number;
    *at = end;
    return true;
}

/* n-bit takes its input to be whole numbers: after shuffle, libhdf5 1.14 silently misreads every value. A
 * checksum's four bytes are no part of an element, and a later filter such as szip would drop them. */
static bool check_place(const h5q_compression *c, const filter_spelling *next, h5q_error *err) {
    if (c->count == 0) return true;
    if (next->id == H5Q_FILTER_NBIT)
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "nbit must be the first filter");
    if (c->filters[c->count - 1].id == H5Q_FILTER_FLETCHER32)
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "fletcher32 must be the last filter");
    return c->count < H5Q_MOST_SPELLED_FILTERS ||
           h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "expected at most %d filters",
                    H5Q_MOST_SPELLED_FILTERS);
}

static bool parse_filter(h5q_compression *c, const char **at, h5q_error *err) {
    size_t length = strcspn(*at, ":+"), i = c->count;
    const filter_spelling *s = find_spelling(*at, length);
    if (!s) return reject_name(*at, err);
    if (!check_place(c, s, err)) return false;
    *at += length;
    memcpy(c->values[i], s->values, sizeof s->values);
    c->spellings[i] = s;
    c->has_level[i] = **at == ':';
    if (c->has_level[i]) {
        ++*at;
        if (!parse_level(s, at, &c->values[i][s->level_at], err)) return false;
    }
    /* As in libhdf5, a chunk may skip a compressor that does not help, but never its checksum. */
    c->filters[c->count++] = (h5q_filter){.id = s->id,
                                          .optional = s->id != H5Q_FILTER_FLETCHER32,
                                          .value_count = s->value_count,
                                          .values = c->values[i]};
    return h5q_check_encoder(&c->filters[i], err) == H5Q_OK;
}

bool h5q_parse_compression(h5q_compression *c, const char *spec, h5q_error *err) {
    *c = (h5q_compression){0};
    if (strcmp(spec, "none") == 0) return true;
    for (const char *at = spec; parse_filter(c, &at, err); at++) {
        if (*at) continue;
        c->filters[c->count] = (h5q_filter){.id = H5Q_FILTER_FLETCHER32};
        return true;
    }
    return false;
}

h5q_status h5q_each_spelled_filter(const char *compression,
                                   bool (*visit)(void *context, const h5q_filter *filter), void *context,
                                   h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_compression c;
    if (!h5q_parse_compression(&c, compression, err)) return err->code;
    for (size_t i = 0; i < c.count && h5q_ok(err); i++)
        if (!visit(context, &c.filters[i]))
            h5q_set_error(err, H5Q_STOPPED, H5Q_NO_ADDRESS, "the caller stopped the call");
    return err->code;
}

static bool has_checksum(const h5q_filter *filters, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (filters[i].id == H5Q_FILTER_FLETCHER32) return true;
    return false;
}

static bool is_same_filter(const h5q_compression *c, size_t i, const h5q_filter *own) {
    if (own->id != c->filters[i].id) return false;
    if (i == c->count || !c->has_level[i]) return true;
    size_t level_at = c->spellings[i]->level_at;
    return own->value_count > level_at && own->values[level_at] == c->values[i][level_at];
}

void h5q_apply_compression(const h5q_compression *c, h5q_storage *storage) {
    bool adds_checksum = c->count > 0 && has_checksum(storage->filters, storage->filter_count) &&
                         !has_checksum(c->filters, c->count);
    size_t count = c->count + adds_checksum;
    bool is_same = storage->filter_count == count;
    for (size_t i = 0; i < count && is_same; i++) is_same = is_same_filter(c, i, &storage->filters[i]);
    if (is_same) return;
    storage->filters = c->filters;
    storage->filter_count = count;
}
