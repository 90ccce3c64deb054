/* A batch is the requests that are made together when a read misses the cache: for the bytes that it lacks,
 * for those planned around them, and for a guess at what comes next. */
#ifndef H5Q_CORE_IO_REMOTE_BATCH_H
#define H5Q_CORE_IO_REMOTE_BATCH_H

#include "core/io/remote/plan.h"

/* Add the ranges of a batch to the cache, and list them in `batch`, a vector of h5q_cached_range *. The first
 * holds the start of `missed`. `plans` has one for each h5q_content. The caller holds the lock, and must fill
 * or drop each listed range, even after a failure. */
bool h5q_choose_batch(h5q_range_cache *cache, h5q_plan *plans, h5q_cached_file *file, h5q_extent missed,
                      bool is_rate_limited, h5q_vector *batch, h5q_error *err);

#endif
