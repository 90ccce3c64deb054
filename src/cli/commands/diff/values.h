/* Comparing all the values of two arrays of one shape, in one scan on all cores. */
#ifndef H5Q_CLI_COMMANDS_DIFF_VALUES_H
#define H5Q_CLI_COMMANDS_DIFF_VALUES_H

#include "cli/commands/diff/elements.h"
#include "cli/report/report.h"

enum { PLACES_SHOWN = 5 };

typedef struct {
    uint64_t compared, differing; /* elements; a lost one is neither */
    distance distance;
    place largest;              /* the first with the largest absolute distance, if that is measured */
    place places[PLACES_SHOWN]; /* the first that differ */
    size_t place_count;
} value_differences;

/* What lasts from one pair of arrays to the next. */
typedef struct value_scanner value_scanner;

value_scanner *new_value_scanner(h5q_file *const files[2], reporter reporters[2], tolerance allowed,
                                 bool stops_at_first);
void free_value_scanner(value_scanner *s);

/* Losses and failures are reported under `names`. */
value_differences compare_values(value_scanner *s, const h5q_object *const arrays[2],
                                 const char *const names[2], const pairing *p);
void free_value_differences(value_differences *d);

#endif
