/* The extents that readers have said they will read, in that order. The caller holds a lock around every
 * call. */
#ifndef H5Q_CORE_IO_REMOTE_PLAN_H
#define H5Q_CORE_IO_REMOTE_PLAN_H

#include "core/io/remote/range_cache.h"

typedef struct {
    h5q_cached_file *file;
    uint64_t start, end;
    bool is_guess;     /* nobody has said that it will be read */
    bool follows_last; /* it was announced together with the one before */
} h5q_wanted;

typedef struct {
    h5q_vector wanted; /* of h5q_wanted */
} h5q_plan;

/* A plan is only advice: what does not fit in it, or in the file, is left out. */
void h5q_add_to_plan(h5q_plan *plan, h5q_cached_file *file, const h5q_extent *extents, size_t count,
                     h5q_content content);

/* If `offset` is planned, move its extent and those to be read with it from the plan to the end of `taken`.
 * They fill at most `room` bytes, even when gaps of up to `gap` are fetched with them. */
bool h5q_take_from_plan(h5q_plan *plan, const h5q_cached_file *file, uint64_t offset, uint64_t room,
                        uint64_t gap, h5q_vector *taken);

#endif
