/* How a dataset is stored, from its metadata alone. */
#ifndef H5Q_CLI_LS_STORAGE_H
#define H5Q_CLI_LS_STORAGE_H

#include "cli/ls/listing.h"

typedef struct {
    bool is_known; /* false if the chunk index is damaged */
    uint64_t bytes;
    double ratio; /* the size of the values in stored chunks over theirs; 0 if there is none */
} footprint;

/* Reports a damaged chunk index. */
footprint measure_footprint(const listing *l, const item *dataset);

/* The bytes of all elements. */
uint64_t logical_size(const h5q_info *dataset);
/* Whether the elements only point at values that lie elsewhere, which neither size counts. */
bool has_data_outside(const h5q_info *dataset);
/* "compact", "contiguous", "external", "chunked" or "virtual". */
const char *layout_name(const h5q_storage *storage);
/* One word, from the file only if the filter is unknown. */
void append_filter_name(text *t, const h5q_filter *filter);

#endif
