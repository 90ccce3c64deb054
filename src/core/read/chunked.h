/* Reading chunked datasets: find the chunks that a request touches, and share them among threads. */
#ifndef H5Q_CORE_READ_CHUNKED_H
#define H5Q_CORE_READ_CHUNKED_H

#include "core/read/prefetch.h"
#include "core/read/request.h"

/* Fail if the index cannot be opened, or if a stored chunk needs a filter that has no decoder. */
bool h5q_check_chunked(const h5q_array *array, h5q_error *err);

bool h5q_read_chunked(const h5q_request *request);
/* List what that would read first, as far as there is room. */
void h5q_list_chunked(const h5q_request *request, h5q_prefetch_list *list);
/* Prefetch the parts of the index that lead to the cells which several requests have listed, so that it takes
 * a round trip for each level rather than for each node. Frees the cells. */
void h5q_prefetch_cells(const h5q_request *request, h5q_vector *cells);

#endif
