/* The chunks that the rules "SHAPE" and "PATH=SHAPE" of `repack --chunks` ask for. */
#ifndef H5Q_TOOLKIT_COPY_CHUNK_RULES_H
#define H5Q_TOOLKIT_COPY_CHUNK_RULES_H

#include "core/base/memory.h"

/* Zero it before first use. */
typedef struct {
    h5q_vector rules;
} h5q_chunk_rules;

/* Parse a rule, and find the dataset that it names. `spelling` must outlive the rules. */
bool h5q_add_chunk_rule(h5q_chunk_rules *rules, const char *spelling, h5q_file *file, h5q_error *err);

/* If a rule is for this dataset, set `chunk_dims` and return true. */
bool h5q_apply_chunk_rules(h5q_chunk_rules *rules, const h5q_info *dataset, uint64_t *chunk_dims);

/* After the copy: a rule that applied to no dataset was a mistake. */
bool h5q_check_rules_were_used(const h5q_chunk_rules *rules, h5q_error *err);

void h5q_free_chunk_rules(h5q_chunk_rules *rules);

#endif
