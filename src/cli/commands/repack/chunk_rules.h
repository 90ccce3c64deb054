/* The chunks that --chunks [PATH=]SHAPE asks for. */
#ifndef H5Q_CLI_COMMANDS_REPACK_CHUNK_RULES_H
#define H5Q_CLI_COMMANDS_REPACK_CHUNK_RULES_H

#include "cli/args/options.h"
#include "cli/report/report.h"

/* Zero it before first use. */
typedef struct {
    struct chunk_rule *rules;
    size_t count;
} chunk_rules;

/* These three are false after complaining. */
bool add_chunk_rule(chunk_rules *rules, const option *o, const char *value);
/* Find the datasets that the rules name. */
bool resolve_chunk_rules(chunk_rules *rules, h5q_file *file, reporter *r);
/* After the copy: a rule that changed nothing was a mistake. */
bool check_rules_were_used(const chunk_rules *rules);

/* If a rule is for this dataset, set `chunk_dims` and return true. */
bool apply_chunk_rules(chunk_rules *rules, const h5q_info *dataset, uint64_t *chunk_dims);

void free_chunk_rules(chunk_rules *rules);

#endif
