/* Reading the values of h5repack's -f and -l. */
#include "cli/text/memory.h"
#include "cli/tools/h5repack/rules.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum { MOST_VALUES = 64 };

/* Each of these takes something from the start of `*at`, and moves past it if it is there. */
static bool take_word(const char **at, const char *word) {
    bool is_there = strncmp(*at, word, strlen(word)) == 0;
    if (is_there) *at += strlen(word);
    return is_there;
}

static bool take_number(const char **at, uint32_t most, uint32_t *number) {
    if (!isdigit((unsigned char)**at)) return false;
    char *end;
    errno = 0;
    unsigned long long value = strtoull(*at, &end, 10);
    *at = end;
    *number = (uint32_t)value;
    return !errno && value <= most;
}

/* ---- Filters ---- */

static bool take_szip(const char **at, uint32_t *values) {
    enum { ENTROPY_CODING = 4, NEAREST_NEIGHBOUR = 32, LONGEST_BLOCK = 32 };
    if (!take_number(at, LONGEST_BLOCK, &values[1]) || values[1] == 0 || values[1] % 2) return false;
    values[0] = take_word(at, ",NN") ? NEAREST_NEIGHBOUR : take_word(at, ",EC") ? ENTROPY_CODING : 0;
    return values[0] != 0;
}

static bool take_scale_offset(const char **at, uint32_t *values) {
    if (!take_number(at, INT32_MAX, &values[1])) return false;
    values[0] = take_word(at, ",IN") ? INTEGER_BITS : DECIMAL_SCALING;
    return values[0] == INTEGER_BITS || take_word(at, ",DS");
}

/* "ID,FLAG,COUNT,VALUE,...". h5repack passes over values beyond the count, and needs one even if that is 0.
 */
static bool take_user_filter(const char **at, h5q_filter *filter, uint32_t *values) {
    uint32_t id, is_optional, count, given = 0;
    if (!take_number(at, UINT16_MAX, &id) || !take_word(at, ",") || !take_number(at, 1, &is_optional) ||
        !take_word(at, ",") || !take_number(at, MOST_VALUES, &count))
        return false;
    while (given < MOST_VALUES && take_word(at, ","))
        if (!take_number(at, UINT32_MAX, &values[given++])) return false;
    *filter = (h5q_filter){.id = id, .optional = is_optional, .value_count = count};
    return id > 0 && given >= count;
}

/* "NONE" gives the id 0. */
static bool take_filter(const char **at, h5q_filter *filter, uint32_t *values) {
    enum { HIGHEST_LEVEL = 9 };
    *filter = (h5q_filter){.optional = true};
    if (take_word(at, "UD=")) return take_user_filter(at, filter, values);
    if (take_word(at, "GZIP=")) {
        filter->id = H5Q_FILTER_DEFLATE;
        filter->value_count = 1;
        return take_number(at, HIGHEST_LEVEL, values);
    }
    if (take_word(at, "SZIP=")) {
        filter->id = H5Q_FILTER_SZIP;
        filter->value_count = 2;
        return take_szip(at, values);
    }
    if (take_word(at, "SOFF=")) {
        filter->id = H5Q_FILTER_SCALE_OFFSET;
        filter->value_count = 2;
        return take_scale_offset(at, values);
    }
    filter->id = take_word(at, "SHUF")   ? H5Q_FILTER_SHUFFLE
                 : take_word(at, "FLET") ? H5Q_FILTER_FLETCHER32
                 : take_word(at, "NBIT") ? H5Q_FILTER_NBIT
                                         : 0;
    filter->optional = filter->id != H5Q_FILTER_FLETCHER32;
    return filter->id || take_word(at, "NONE");
}

/* ---- Layouts ---- */

static bool take_layout(const char **at, storage_rule *rule) {
    rule->layout = take_word(at, "COMPA")   ? H5Q_COMPACT
                   : take_word(at, "CONTI") ? H5Q_CONTIGUOUS
                                            : H5Q_CHUNKED;
    if (rule->layout != H5Q_CHUNKED) return true;
    if (!take_word(at, "CHUNK=")) return false;
    /* "CHUNK=NONE" is an old spelling of "CONTI". */
    if (take_word(at, "NONE")) {
        rule->layout = H5Q_CONTIGUOUS;
        return true;
    }
    do {
        uint32_t length;
        if (!take_number(at, UINT32_MAX, &length) || length == 0) return false;
        rule->chunk_dims[rule->chunk_rank++] = length;
    } while (rule->chunk_rank < H5Q_MAX_RANK && take_word(at, "x"));
    return true;
}

/* ---- The objects ---- */

static void *must_keep(storage_rules *rules, const void *bytes, size_t size) {
    h5q_error error;
    void *kept = h5q_arena_copy(&rules->arena, bytes, size, h5q_clear(&error));
    if (!kept) out_of_memory();
    return kept;
}

/* The rule for the first of the paths before `end`, which `*paths` then moves past. */
static storage_rule *next_rule(storage_rules *rules, const char **paths, const char *end) {
    size_t length = h5q_min(strcspn(*paths, ","), (size_t)(end - *paths));
    const char *path = must_keep(rules, *paths, length);
    *paths += length + 1;
    path += strspn(path, "/");
    storage_rule *known = rules->for_some.items;
    for (size_t i = 0; i < rules->for_some.count; i++)
        if (strcmp(known[i].path, path) == 0) return &known[i];
    storage_rule *added = must_push(&rules->for_some, sizeof *added);
    *added = (storage_rule){.path = path};
    return added;
}

/* `change` has one filter or none, or else a layout. */
static bool change_rule(storage_rule *rule, const storage_rule *change) {
    if (change->sets_layout) {
        rule->sets_layout = true;
        rule->layout = change->layout;
        rule->chunk_rank = change->chunk_rank;
        memcpy(rule->chunk_dims, change->chunk_dims, sizeof rule->chunk_dims);
        return true;
    }
    rule->sets_filters = true;
    if (rule->filter_count == MOST_RULE_FILTERS) return false;
    if (change->filter_count) rule->filters[rule->filter_count++] = change->filters[0];
    return true;
}

static bool change_rules(storage_rules *rules, const char *text, const storage_rule *change) {
    const char *colon = strrchr(text, ':');
    if (!colon) return change_rule(&rules->for_all, change);
    while (text <= colon)
        if (!change_rule(next_rule(rules, &text, colon), change)) return false;
    return true;
}

static const char *after_paths(const char *text) {
    const char *colon = strrchr(text, ':');
    return colon ? colon + 1 : text;
}

bool add_filter_rule(storage_rules *rules, const option *o, const char *text) {
    storage_rule change = {.sets_filters = true};
    h5q_filter *filter = &change.filters[0];
    uint32_t values[MOST_VALUES];
    const char *at = after_paths(text);
    if (!take_filter(&at, filter, values) || *at)
        return reject_value(
            o, text,
            "[PATH,...:] and one of GZIP=0..9, SZIP=2..32,NN|EC, SHUF, FLET, NBIT, SOFF=N,IN|DS, "
            "UD=ID,0|1,COUNT,VALUE,... and NONE");
    filter->values = must_keep(rules, values, filter->value_count * sizeof *values);
    change.filter_count = filter->id != 0;
    return change_rules(rules, text, &change) || reject_value(o, text, "at most 32 filters for a dataset");
}

bool add_layout_rule(storage_rules *rules, const option *o, const char *text) {
    storage_rule change = {.sets_layout = true};
    const char *at = after_paths(text);
    if (!take_layout(&at, &change) || *at)
        return reject_value(o, text, "[PATH,...:] and one of CHUNK=NxN..., COMPA and CONTI");
    return change_rules(rules, text, &change);
}
