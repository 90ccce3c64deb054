/* The statistics of one dataset, from one scan on all cores. */
#ifndef H5Q_STATS_SURVEY_H
#define H5Q_STATS_SURVEY_H

#include "cli/report/slab_losses.h"
#include "cli/stats/histogram.h"

/* An integer or float type within the dataset's. The items of arrays and sequences are pooled. */
typedef struct {
    text member; /* such as "position.x"; empty outside any compound or complex number */
    const h5q_type *type;
    uint64_t nans, infinities;
    histogram finite;
    long double mean, deviation; /* of the finite values, if any */
} column;

typedef struct {
    column *columns;
    size_t column_count;
    uint64_t lost; /* elements */
} survey;

/* The dataset must hold numbers. No columns result if it cannot be summed up at all, which is reported. */
survey survey_dataset(const h5q_object *dataset, const char *path, const slice *selected, reporter *r);
void free_survey(survey *s);

bool holds_numbers(const h5q_type *type);

#endif
