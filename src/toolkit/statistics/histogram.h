/* The extremes and a histogram, in one pass. Bins are as wide as the smallest power of two that covers the
 * values with BINS of them, and start at its multiples. So wider bins are unions of narrower ones, and the
 * counts are exact in whatever order the values come. */
#ifndef H5Q_TOOLKIT_STATISTICS_HISTOGRAM_H
#define H5Q_TOOLKIT_STATISTICS_HISTOGRAM_H

#include "toolkit/statistics/exact_number.h"

enum { BINS = 64 };

/* Zero before first use. Bin i holds the values from i * 2^level up to the next bin's. */
typedef struct {
    uint64_t count; /* saturates, and the bins then mean nothing */
    exact_number least, most;
    unsigned level;
    uint64_t ring[BINS]; /* bin i is at i modulo BINS */
} histogram;

/* Add each value `repeats` times. */
void h5q_add_to_histogram(histogram *h, const exact_number *values, size_t count, uint64_t repeats);
void h5q_merge_histograms(histogram *into, const histogram *from);

/* The bins from that of the least value to that of the most. */
typedef struct {
    exact_number start, width;
    size_t count;
    uint64_t counts[BINS];
} bin_list;

bin_list h5q_list_bins(const histogram *h);

#endif
