/* A walk over the arrays at or below an object, as a decoding sees them. A sparse matrix is then one array,
 * the columns of a table and the contents of cells are arrays too, and bookkeeping is left out. */
#ifndef H5Q_CLI_INPUT_ARRAY_WALK_H
#define H5Q_CLI_INPUT_ARRAY_WALK_H

#include "cli/input/decoding.h"

typedef struct {
    /* `path` has the names as they are stored. False ends the walk. */
    bool (*visit)(void *context, const data_view *array, const char *path);
    void *context;
    unsigned needs; /* a set of h5q_walk_need */
    /* Whether to pass over a link or member, and all below it. May be NULL. */
    bool (*skips)(void *context, const char *name, const char *escaped_path);
} array_visitor;

/* `start` goes by `path`. Links are not followed, and an object with several hard links comes once. What
 * cannot be opened or decoded is reported, and the walk goes on. */
void walk_arrays(decoding *d, const data_view *start, const char *path, const array_visitor *visitor);

#endif
