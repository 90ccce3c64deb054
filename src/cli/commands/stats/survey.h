/* The statistics of one dataset, from one scan on all cores. */
#ifndef H5Q_CLI_COMMANDS_STATS_SURVEY_H
#define H5Q_CLI_COMMANDS_STATS_SURVEY_H

#include "cli/commands/stats/histogram.h"
#include "cli/report/slab_losses.h"
#include "toolkit/decode/view.h"

/* The least or the greatest value, and the first element in row-major order that holds it. */
typedef struct {
    bool is_found;
    binary value;
    uint64_t ordinal; /* in the slice */
} extreme;

/* An integer or float type within the dataset's. The items of arrays and sequences are pooled. */
typedef struct {
    h5q_textbuf member; /* such as "position.x"; empty outside any compound or complex number */
    const h5q_type *type;
    uint64_t nans, infinities, ignored, missing;
    histogram finite; /* without the ignored values, as are the other figures */
    extreme least, most;
    long double mean, deviation; /* of the finite values, if any */
} column;

typedef struct {
    column *columns;
    size_t column_count;
    uint64_t lost, unwritten; /* elements */
} survey;

/* The array must hold numbers. No columns result if it cannot be summed up at all, which is reported.
 * `ignored` is as add_ignored fills it. */
survey survey_array(const data_view *array, const char *path, const slice *selected,
                    const h5q_vector *ignored, reporter *r);
void free_survey(survey *s);

bool holds_numbers(const h5q_type *type);
/* Of every kind; the sum saturates. */
uint64_t count_values(const column *c);

#endif
