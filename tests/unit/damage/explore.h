/* Reading all of a file through the public API, without allocating anything itself. */
#ifndef H5Q_TESTS_DAMAGE_EXPLORE_H
#define H5Q_TESTS_DAMAGE_EXPLORE_H

#include "h5quill.h"

enum { MOST_FACTS = 4096 };

/* A fact is a hash of one name or one value, and of where it was found. */
typedef struct {
    uint32_t facts[MOST_FACTS];
    size_t count;
    size_t failures;        /* of reading */
    size_t verify_failures; /* of h5q_verify */
} exploration;

/* Closes the file. NULL counts as a failure. */
void explore(h5q_file *file, exploration *e);

#endif
