/* Finding the entries of a sparse matrix that lie in a few places of each line, such as one gene of every
 * cell. All cores go through the indices, and only the values of the entries that are found are read. */
#ifndef H5Q_TOOLKIT_DECODE_SPARSE_SEARCH_H
#define H5Q_TOOLKIT_DECODE_SPARSE_SEARCH_H

#include "toolkit/decode/sparse.h"

typedef struct entry_search entry_search;

/* Whether that is faster than reading `entries` whole, for so many places of lines of this length. */
bool h5q_is_worth_searching(uint64_t places, uint64_t line_length, uint64_t entries);

/* The places are the block's along `dimension`. */
entry_search *h5q_start_entry_search(const sparse_matrix *matrix, const h5q_block *block, unsigned dimension,
                                     uint64_t line_length, h5q_error *err);
void h5q_end_entry_search(entry_search *search);

/* These are the search's memory, which the caller may change until the next call. */
typedef struct {
    size_t count;
    const uint64_t *numbers; /* of the entries in the matrix, rising */
    uint64_t *indices;
    uint8_t *values;
} found_entries;

/* Search `count` entries from the `first`. What is found includes each entry in a wanted place, each whose
 * index is outside the line, and perhaps some others. */
bool h5q_search_entries(entry_search *search, uint64_t first, uint64_t count, found_entries *found,
                        h5q_error *err);

#endif
