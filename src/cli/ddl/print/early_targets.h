/* The targets of many references, printed ahead of their turn as speculative output: on all threads, and in
 * the order of the file, since a scattered one would cost a system call for its header and one for its
 * values. */
#ifndef H5Q_CLI_DDL_PRINT_EARLY_TARGETS_H
#define H5Q_CLI_DDL_PRINT_EARLY_TARGETS_H

#include "cli/ddl/print/printer.h"

/* It starts as all zeros. */
typedef struct {
    h5q_textbuf text;
    h5q_vector blocks; /* where each target's lies in `text` */
    h5q_map numbers;   /* from a target's address to its block, counted from 1 */
} early_targets;

/* Runs on any thread. False leaves the target for its turn. */
typedef bool early_target_fn(const void *context, ddl *speculative, uint64_t address);

/* If not, print_early_targets would do nothing, and no addresses need be gathered for it. */
bool is_worth_printing_early(const ddl *d, size_t references);
/* Print as many as fit in a few megabytes. It sorts `addresses`, a vector of uint64_t. */
void print_early_targets(const ddl *d, early_targets *early, h5q_vector *addresses, early_target_fn *print,
                         const void *context);
/* Write the target's block, if it is among them. */
bool use_early_target(const ddl *d, const early_targets *early, uint64_t address);
/* Leaves it ready for use. */
void free_early_targets(early_targets *early);

#endif
