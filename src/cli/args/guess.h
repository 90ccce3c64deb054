/* The option or command that a mistyped word most likely means. */
#ifndef H5Q_CLI_ARGS_GUESS_H
#define H5Q_CLI_ARGS_GUESS_H

#include <stddef.h>

/* Set the first two fields, and zero the rest. */
typedef struct {
    const char *typed;
    size_t length;

    const char *best; /* NULL while no name has been near enough */
    size_t distance;
} guess;

/* Keep `name` if it is near what was typed, and nearer than each name before it. */
void consider_name(guess *g, const char *name);

#endif
