/* Comparing all the values of two arrays of one shape, in one scan on all cores. */
#ifndef H5Q_TOOLKIT_COMPARE_ARRAYS_H
#define H5Q_TOOLKIT_COMPARE_ARRAYS_H

#include "toolkit/compare/engine.h"

/* What lasts from one pair of arrays to the next. Set the first two fields, and zero the rest. */
typedef struct {
    h5q_compare_job *job;
    h5q_file *files[2];

    struct h5q_slab_comparer *workers; /* one for each slot of a scan */
    size_t worker_count;
} h5q_array_comparer;

/* Tell the job's observer how the values differ, and which are unreadable. */
void h5q_compare_arrays(h5q_array_comparer *comparer, const h5q_object_pair *pair, const pairing *types);
void h5q_free_array_comparer(h5q_array_comparer *comparer);

#endif
