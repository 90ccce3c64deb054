#include "cli/commands/repack/compression.h"

#include "cli/report/report.h"
#include "h5quill_write.h"

#include <ctype.h>
#include <stdlib.h>

enum { FLETCHER32 = 3, SZIP = 4 };

typedef struct filter_spelling {
    const char *name;
    unsigned id;
    size_t value_count;
    uint32_t values[MOST_FILTER_VALUES];  /* where no level is given */
    size_t level_at;                      /* among the values */
    unsigned lowest_level, highest_level; /* both 0 if it has no level */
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
    {.name = "szip", .id = SZIP},
    {.name = "blosc",
     .id = 32001,
     .value_count = 7,
     .values = {0, 0, 0, 0, 5, 1, 1},
     .level_at = 4,
     .highest_level = 9},
    {.name = "bitshuffle", .id = 32008, .value_count = 5, .values = {0, 0, 0, 0, 2}},
    {.name = "nbit", .id = 5},
    {.name = "fletcher32", .id = FLETCHER32},
};

enum { SPELLING_COUNT = sizeof spellings / sizeof *spellings };

static const filter_spelling *find_spelling(const char *name, size_t length) {
    for (const filter_spelling *s = spellings; s < spellings + SPELLING_COUNT; s++)
        if (strlen(s->name) == length && strncmp(s->name, name, length) == 0) return s;
    return NULL;
}

static bool reject_name(const option *o, const char *spec) {
    h5q_textbuf expected = {0};
    h5q_text_add(&expected, "'none', or some of ");
    for (size_t i = 0; i < SPELLING_COUNT; i++) h5q_text_printf(&expected, "%s, ", spellings[i].name);
    h5q_text_add(&expected, "joined by '+'");
    reject_value(o, spec, h5q_text_string(&expected));
    h5q_text_free(&expected);
    return false;
}

/* `*at` is past the colon, and moves past the level. */
static bool parse_level(const option *o, const filter_spelling *s, const char **at, uint32_t *level) {
    if (s->highest_level == 0) {
        complain("--%s: %s takes no level", o->name, s->name);
        return false;
    }
    char *end;
    unsigned long number = strtoul(*at, &end, 10);
    if (!isdigit((unsigned char)**at) || (*end && *end != '+') || number < s->lowest_level ||
        number > s->highest_level) {
        complain("--%s: the level of %s is a number from %u to %u", o->name, s->name, s->lowest_level,
                 s->highest_level);
        return false;
    }
    *level = (uint32_t)number;
    *at = end;
    return true;
}

static bool parse_filter(compression *c, const option *o, const char *spec, const char **at) {
    size_t length = strcspn(*at, ":+"), i = c->count;
    const filter_spelling *s = find_spelling(*at, length);
    if (!s) return reject_name(o, spec);
    if (i == MOST_FILTERS) return reject_value(o, spec, "at most 8 filters");
    /* libhdf5's szip drops what does not fill a pixel, so it would ruin each chunk that it later rewrote. */
    if (s->id == SZIP && i && c->filters[i - 1].id == FLETCHER32)
        return reject_value(o, spec, "fletcher32 after szip, not before it");
    *at += length;
    memcpy(c->values[i], s->values, sizeof s->values);
    c->spellings[i] = s;
    c->has_level[i] = **at == ':';
    if (c->has_level[i]) {
        ++*at;
        if (!parse_level(o, s, at, &c->values[i][s->level_at])) return false;
    }
    /* As in libhdf5, a chunk may skip a compressor that does not help, but never its checksum. */
    c->filters[c->count++] = (h5q_filter){
        .id = s->id, .optional = s->id != FLETCHER32, .value_count = s->value_count, .values = c->values[i]};

    h5q_error error;
    if (h5q_check_encoder(&c->filters[i], &error) == H5Q_OK) return true;
    complain("--%s: %s", o->name, error.what);
    return false;
}

bool parse_compression(compression *c, const option *o, const char *spec) {
    *c = (compression){.is_given = true};
    if (strcmp(spec, "none") == 0) return true;
    for (const char *at = spec; parse_filter(c, o, spec, &at); at++)
        if (!*at) return true;
    return false;
}

bool has_compression(const h5q_storage *storage, const compression *c) {
    if (storage->filter_count != c->count) return false;
    for (size_t i = 0; i < c->count; i++) {
        const h5q_filter *own = &storage->filters[i];
        size_t level_at = c->spellings[i]->level_at;
        if (own->id != c->filters[i].id) return false;
        if (c->has_level[i] &&
            (own->value_count <= level_at || own->values[level_at] != c->values[i][level_at]))
            return false;
    }
    return true;
}
