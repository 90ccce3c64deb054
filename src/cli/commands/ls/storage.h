/* How a dataset is stored, from its metadata alone. */
#ifndef H5Q_CLI_COMMANDS_LS_STORAGE_H
#define H5Q_CLI_COMMANDS_LS_STORAGE_H

#include "cli/commands/ls/listing.h"

typedef struct {
    bool is_known; /* false if the chunk index is damaged */
    uint64_t bytes, chunks;
    double ratio; /* the size of the stored chunks' values over the size of those chunks; 0 if unfiltered */
} footprint;

/* `error` may be NULL. */
footprint measure_footprint(const h5q_object *dataset, h5q_error *error);
/* The same, but it reports a damaged chunk index. */
footprint footprint_of(const listing *l, const ls_item *dataset);

/* The chunks that the present shape has room for. */
uint64_t possible_chunks(const h5q_info *dataset);

/* The bytes of all elements. */
uint64_t logical_size(const h5q_info *dataset);
/* Whether the elements only point at values that lie elsewhere, which neither size counts. */
bool has_data_outside(const h5q_info *dataset);
/* "compact", "contiguous", "external", "chunked" or "virtual". */
const char *layout_name(const h5q_storage *storage);
/* One word, from the file only if the filter is unknown. */
void append_filter_name(h5q_textbuf *t, const h5q_filter *filter);

#endif
