#include "toolkit/copy/chunk_rules.h"

#include "core/base/checked.h"
#include "toolkit/text/suggestion.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define WHOLE_DIMENSION UINT64_MAX

typedef struct {
    const char *spelling;
    const h5q_file *file; /* NULL for every dataset of the rank */
    uint64_t address;
    unsigned rank;
    uint64_t dims[H5Q_MAX_RANK];
    bool was_used;
} chunk_rule;

/* Lengths with an "x" or a comma between them. */
static bool parse_shape(const char *at, chunk_rule *rule) {
    for (; rule->rank < H5Q_MAX_RANK; at++) {
        uint64_t length = 0;
        if (strncmp(at, "all", strlen("all")) == 0) {
            length = WHOLE_DIMENSION;
            at += strlen("all");
        } else if (isdigit((unsigned char)*at)) {
            char *end;
            length = h5q_min(strtoull(at, &end, 10), WHOLE_DIMENSION - 1);
            at = end;
        }
        rule->dims[rule->rank++] = length;
        if (length == 0) return false;
        if (*at != 'x' && *at != ',') return !*at;
    }
    return false;
}

static bool find_dataset(chunk_rule *rule, h5q_file *file, const char *path, h5q_error *err) {
    h5q_object *dataset = h5q_open_object(file, path, err);
    if (!dataset) {
        if (err->code == H5Q_NOT_FOUND) h5q_suggest_path(file, path, err);
        return false;
    }
    const h5q_info *info = h5q_describe(dataset);
    if (info->kind != H5Q_DATASET)
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "only a dataset has chunks");
    else if (info->shape->rank != rule->rank)
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "its rank is %u, but that of the chunks is %u",
                      info->shape->rank, rule->rank);
    rule->file = info->file;
    rule->address = info->address;
    h5q_close_object(dataset);
    return h5q_ok(err);
}

bool h5q_add_chunk_rule(h5q_chunk_rules *rules, const char *spelling, h5q_file *file, h5q_error *err) {
    const char *equals = strrchr(spelling, '=');
    chunk_rule rule = {.spelling = spelling};
    if (!parse_shape(equals ? equals + 1 : spelling, &rule) || equals == spelling)
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "--chunks %s: expected a shape such as 100x100 or /images=1xallxall", spelling);
    if (equals) {
        char *path = h5q_format(err, "%.*s", (int)(equals - spelling), spelling);
        if (path && !find_dataset(&rule, file, path, err)) h5q_explain(err, "%s", path);
        free(path);
    }
    return h5q_ok(err) && h5q_vector_add(&rules->rules, &rule, sizeof rule, err);
}

bool h5q_apply_chunk_rules(h5q_chunk_rules *rules, const h5q_info *dataset, uint64_t *chunk_dims) {
    const h5q_shape *shape = dataset->shape;
    const chunk_rule *chosen = NULL;
    for (size_t i = 0; i < rules->rules.count; i++) {
        chunk_rule *rule = (chunk_rule *)rules->rules.items + i;
        bool is_named = rule->file == dataset->file && rule->address == dataset->address;
        if (rule->file ? !is_named : rule->rank != shape->rank) continue;
        rule->was_used = true;
        if (rule->file || !chosen || !chosen->file) chosen = rule;
    }
    /* libhdf5 lets a chunk exceed only a dimension that may grow. */
    for (unsigned d = 0; chosen && d < shape->rank; d++) {
        uint64_t length = chosen->dims[d] == WHOLE_DIMENSION ? shape->dims[d] : chosen->dims[d];
        chunk_dims[d] = h5q_max(h5q_min(length, shape->max_dims[d]), 1);
    }
    return chosen;
}

bool h5q_check_rules_were_used(const h5q_chunk_rules *rules, h5q_error *err) {
    for (size_t i = 0; i < rules->rules.count; i++) {
        const chunk_rule *rule = (const chunk_rule *)rules->rules.items + i;
        if (rule->was_used) continue;
        if (rule->file)
            return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                            "--chunks %s: that dataset is left out, or needs --inline", rule->spelling);
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "--chunks %s: no dataset whose values are copied has rank %u", rule->spelling,
                        rule->rank);
    }
    return true;
}

void h5q_free_chunk_rules(h5q_chunk_rules *rules) {
    h5q_vector_free(&rules->rules);
}
