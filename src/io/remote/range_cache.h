/* The ranges that have been fetched, and the choice of what to fetch next. A request costs as much as
 * hundreds of kilobytes, so it takes more than is needed, and more the more often that has paid. */
#ifndef H5Q_IO_REMOTE_RANGE_CACHE_H
#define H5Q_IO_REMOTE_RANGE_CACHE_H

#include "io/remote/resource.h"

enum { H5Q_SMALLEST_FETCH = 64 << 10, H5Q_LARGEST_FETCH = 16 << 20 };

/* One cache serves any number of resources and threads. */
typedef struct h5q_range_cache h5q_range_cache;

h5q_range_cache *h5q_open_range_cache(const h5q_options *options, h5q_error *err);
void h5q_close_range_cache(h5q_range_cache *cache);

/* Hand over the first bytes of a resource that the cache has not seen. Takes `bytes`. */
void h5q_cache_start(h5q_range_cache *cache, h5q_resource *resource, uint8_t *bytes, size_t size);

bool h5q_read_ranges(h5q_range_cache *cache, h5q_resource *resource, uint64_t offset, uint8_t *buffer,
                     size_t count, h5q_error *err);

#endif
