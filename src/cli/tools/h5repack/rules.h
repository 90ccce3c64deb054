/* h5repack's -f and -l: the filters and the layout that all datasets, or some, are to have. */
#ifndef H5Q_CLI_TOOLS_H5REPACK_RULES_H
#define H5Q_CLI_TOOLS_H5REPACK_RULES_H

#include "cli/args/options.h"
#include "core/base/arena.h"
#include "core/base/map.h"
#include "core/filter/ids.h"
#include "h5quill.h"

enum { MOST_RULE_FILTERS = 32 };
enum { DECIMAL_SCALING = 0, INTEGER_BITS = 2 }; /* the first value of scale-offset */

typedef struct {
    const char *path; /* NULL in the rule for all datasets */
    bool sets_filters, sets_layout;
    size_t filter_count;
    h5q_filter filters[MOST_RULE_FILTERS];
    h5q_layout layout;
    unsigned chunk_rank;
    uint64_t chunk_dims[H5Q_MAX_RANK];
} storage_rule;

typedef struct {
    storage_rule for_all;
    h5q_vector for_some;          /* of storage_rule */
    h5q_map by_address;           /* to the number of one of those, plus 1 */
    uint64_t smallest_size;       /* of a dataset that is changed */
    h5q_arena arena;              /* for paths and the values of filters */
    uint64_t strip[H5Q_MAX_RANK]; /* the chunks of the present dataset, where no rule gives any */
} storage_rules;

/* These take "[PATH,...:]FILTER" and "[PATH,...:]LAYOUT". All three are false after complaining. */
bool add_filter_rule(storage_rules *rules, const option *o, const char *text);
bool add_layout_rule(storage_rules *rules, const option *o, const char *text);
/* Find the objects that the rules name, and check that the rules agree. */
bool settle_rules(storage_rules *rules, h5q_file *file);

bool has_rules(const storage_rules *rules);
/* Whether a dataset takes in its values: a virtual one if a rule changes it, and as with h5repack one with
 * external raw data if there is any rule. */
bool needs_own_values(const storage_rules *rules, const h5q_info *dataset);
void apply_rules(storage_rules *rules, const h5q_info *dataset, h5q_storage *storage);
void free_rules(storage_rules *rules);

#endif
