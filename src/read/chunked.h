/* Reading chunked datasets: find the chunks that a request touches, decode each once, and scatter it. */
#ifndef H5Q_READ_CHUNKED_H
#define H5Q_READ_CHUNKED_H

#include "read/request.h"

/* False for an array without chunks, and for unfiltered chunks so large that they are read in place. */
bool h5q_reads_whole_chunks(const h5q_array *array);

/* Fail if the index cannot be opened, or if a stored chunk needs a filter that has no decoder. */
bool h5q_check_chunked(const h5q_array *array, h5q_error *err);

bool h5q_read_chunked(const h5q_request *request);

#endif
