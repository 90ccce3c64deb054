/* The targets of many references, printed ahead of their turn as speculative output: on all threads, and in
 * the order of their addresses, since a target that is read out of order costs a system call for its header
 * and one for its values. */
#ifndef H5Q_CLI_DDL_PRINT_EARLY_TARGETS_H
#define H5Q_CLI_DDL_PRINT_EARLY_TARGETS_H

#include "cli/ddl/print/printer.h"

/* The text of the targets that were printed early. The struct starts as all zeros. */
typedef struct {
    h5q_textbuf text;
    h5q_vector blocks; /* where each target's block lies in `text` */
    h5q_map numbers;   /* from a target's address to its block, counted from 1 */
} early_targets;

/* Prints one target, on any thread. If it returns false, the target is printed later, in its turn. */
typedef bool early_target_fn(const void *context, ddl *speculative, uint64_t address);

/* If this is false, print_early_targets would do nothing, so the caller need not gather addresses. */
bool is_worth_printing_early(const ddl *d, size_t references);
/* Print as many targets as fit in a few megabytes. This sorts `addresses`, a vector of uint64_t. */
void print_early_targets(const ddl *d, early_targets *early, h5q_vector *addresses, early_target_fn *print,
                         const void *context);
/* Write the target's block if it was printed early, and return whether it was. */
bool use_early_target(const ddl *d, const early_targets *early, uint64_t address);
/* The struct may be used again afterwards. */
void free_early_targets(early_targets *early);

#endif
