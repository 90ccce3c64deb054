/* Reading a list of points. They are sorted by chunk, and those in one row of a chunk make one request. */
#ifndef H5Q_CORE_READ_POINTS_H
#define H5Q_CORE_READ_POINTS_H

#include "core/read/request.h"

/* Deliver `count` points to the sink's elements from `to`. The request's map is not used. */
bool h5q_read_points(const h5q_request *request, const uint64_t *points, uint64_t count, uint64_t to);

#endif
