#include "cli/commands/repack/chunk_rules.h"

#include "cli/input/named.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "core/base/error.h"

#include <ctype.h>
#include <stdlib.h>

#define WHOLE_DIMENSION UINT64_MAX

typedef struct chunk_rule {
    const char *as_given;
    char *path; /* NULL for every dataset of the rank */
    const h5q_file *file;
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

bool add_chunk_rule(chunk_rules *rules, const option *o, const char *value) {
    const char *equals = strrchr(value, '=');
    chunk_rule rule = {.as_given = value};
    if (!parse_shape(equals ? equals + 1 : value, &rule) || equals == value)
        return reject_value(o, value, "a shape such as 100x100 or /images=1xallxall");
    if (equals) {
        size_t length = (size_t)(equals - value);
        rule.path = memcpy(must_allocate(length + 1, 1), value, length);
    }
    rules->rules = must_reallocate(rules->rules, rules->count + 1, sizeof rule);
    rules->rules[rules->count++] = rule;
    return true;
}

static bool resolve_rule(chunk_rule *rule, h5q_file *file, reporter *r) {
    h5q_object *dataset = open_named(file, rule->path, r);
    if (!dataset) return false;
    const h5q_info *info = h5q_describe(dataset);
    h5q_error error;
    h5q_clear(&error);
    if (info->kind != H5Q_DATASET)
        h5q_set_error(&error, H5Q_INVALID, H5Q_NO_ADDRESS, "only a dataset has chunks");
    else if (info->shape->rank != rule->rank)
        h5q_set_error(&error, H5Q_INVALID, H5Q_NO_ADDRESS, "its rank is %u, but that of the chunks is %u",
                      info->shape->rank, rule->rank);
    rule->file = info->file;
    rule->address = info->address;
    h5q_close_object(dataset);
    if (!h5q_ok(&error)) report_error(r, rule->path, &error);
    return h5q_ok(&error);
}

bool resolve_chunk_rules(chunk_rules *rules, h5q_file *file, reporter *r) {
    for (size_t i = 0; i < rules->count; i++)
        if (rules->rules[i].path && !resolve_rule(&rules->rules[i], file, r)) return false;
    return true;
}

bool apply_chunk_rules(chunk_rules *rules, const h5q_info *dataset, uint64_t *chunk_dims) {
    const h5q_shape *shape = dataset->shape;
    const chunk_rule *chosen = NULL;
    for (size_t i = 0; i < rules->count; i++) {
        chunk_rule *rule = &rules->rules[i];
        bool is_named = rule->file == dataset->file && rule->address == dataset->address;
        if (rule->path ? !is_named : rule->rank != shape->rank) continue;
        rule->was_used = true;
        if (rule->path || !chosen || !chosen->path) chosen = rule;
    }
    /* libhdf5 lets a chunk exceed only a dimension that may grow. */
    for (unsigned d = 0; chosen && d < shape->rank; d++) {
        uint64_t length = chosen->dims[d] == WHOLE_DIMENSION ? shape->dims[d] : chosen->dims[d];
        chunk_dims[d] = h5q_max(h5q_min(length, shape->max_dims[d]), 1);
    }
    return chosen;
}

bool check_rules_were_used(const chunk_rules *rules) {
    for (size_t i = 0; i < rules->count; i++) {
        const chunk_rule *rule = &rules->rules[i];
        if (rule->was_used) continue;
        if (rule->path)
            complain("--chunks %s: that dataset is left out, or needs --inline", rule->as_given);
        else
            complain("--chunks %s: no dataset whose values are copied has rank %u", rule->as_given,
                     rule->rank);
        return false;
    }
    return true;
}

void free_chunk_rules(chunk_rules *rules) {
    for (size_t i = 0; i < rules->count; i++) free(rules->rules[i].path);
    free(rules->rules);
}
