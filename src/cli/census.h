/* One walk over a whole file, which finds the first path to each object. */
#ifndef H5Q_CLI_CENSUS_H
#define H5Q_CLI_CENSUS_H

#include "text/containers.h"
#include "text/text.h"

/* Whole paths would take quadratic memory in a deep file, so each object has just its last link. */
typedef struct {
    size_t parent, name; /* an entry, and a position in `names` */
} census_entry;

typedef struct {
    h5q_vector entries; /* the root is the first */
    h5q_map numbers;
    text names;
    h5q_vector types; /* of addresses: the committed types that datasets use but no link leads to */
    h5q_error damage; /* the first that hid a part of the file from the walk */
    bool has_aliases;
} census;

/* Faults are left for the command's own walk to report. */
census *take_census(h5q_file *file, h5q_order order, bool descending);
void free_census(census *s);

/* The index of an object's entry plus 1, or 0 if no link leads to it. */
size_t number_in_census(const census *s, uint64_t address);

#endif
