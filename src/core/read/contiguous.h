/* Reading values that lie in the file as they are: contiguous data, and unfiltered chunks. */
#ifndef H5Q_CORE_READ_CONTIGUOUS_H
#define H5Q_CORE_READ_CONTIGUOUS_H

#include "core/read/prefetch.h"
#include "core/read/request.h"
#include "core/read/scratch.h"

/* Deliver the requested part of a tile that is stored at `address`. `cell` is NULL unless it is a chunk. */
bool h5q_read_stored_tile(const h5q_request *request, h5q_tile tile, const uint64_t *cell, uint64_t address,
                          h5q_scratch *scratch);
/* List what that would read, as far as there is room. */
void h5q_list_stored_tile(const h5q_request *request, h5q_tile tile, uint64_t address,
                          h5q_prefetch_list *list);
/* Deliver contiguous data that is spread over external files. */
bool h5q_read_external(const h5q_request *request);
void h5q_warn_of_short_raw_file(const h5q_array *array, const h5q_external *entry, const h5q_store *file);

#endif
