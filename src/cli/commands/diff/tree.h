/* Comparing two objects and everything below them. */
#ifndef H5Q_CLI_COMMANDS_DIFF_TREE_H
#define H5Q_CLI_COMMANDS_DIFF_TREE_H

#include "cli/commands/diff/findings.h"
#include "cli/text/memory.h"

typedef struct {
    tolerance tolerance;
    bool ignores_number_types;
    bool follows_links; /* soft and external ones */
    bool stops_at_first;
    h5q_vector excluded, ignored_attributes; /* of const char *: patterns */
} diff_rules;

/* Differences go to `f`, and what cannot be read to that side's reporter. */
void compare_trees(const diff_rules *rules, h5q_object *const starts[2], const char *const paths[2],
                   reporter reporters[2], findings *f);

#endif
