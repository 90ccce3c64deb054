/* The statistics of one dataset, from one scan on all cores. */
#ifndef H5Q_TOOLKIT_STATISTICS_STATISTICS_H
#define H5Q_TOOLKIT_STATISTICS_STATISTICS_H

#include "toolkit/decode/view.h"
#include "toolkit/statistics/histogram.h"

/* The least or the greatest value, and the first element in row-major order that holds it. */
typedef struct {
    bool is_found;
    exact_number value;
    uint64_t ordinal; /* among the selected elements */
} extreme;

/* An integer or float type within the dataset's. The items of arrays and sequences are pooled. */
typedef struct {
    h5q_textbuf
        member; /* terminated; such as "position.x", or empty outside any compound or complex number */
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
} h5q_statistics;

typedef struct {
    const h5q_axis *axes;       /* for each dimension a range with blocks of 1, which is not reversed */
    const char *const *ignored; /* numbers in decimal, which h5q_number_in_type must find to leave them out */
    size_t ignored_count;

    /* These are called one at a time. */
    void (*lose)(void *context, const h5q_loss *loss);
    bool (*advance)(void *context, uint64_t elements); /* that many more are done; false stops the call */
    void *context;
} h5q_statistics_request;

/* Lost elements are left out, and do not fail the call. After a failure, `result` has no columns. */
bool h5q_take_statistics(const data_view *array, const h5q_statistics_request *request,
                         h5q_statistics *result, h5q_error *err);
void h5q_free_statistics(h5q_statistics *s);

/* All the values of a column, finite or not, and left out or not. The sum saturates. */
uint64_t h5q_count_values(const column *c);

#endif
