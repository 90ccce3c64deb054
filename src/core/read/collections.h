/* Announcing the global heap collections that some elements point into, so that a remote store fetches them
 * together once the first of their values is asked for. */
#ifndef H5Q_CORE_READ_COLLECTIONS_H
#define H5Q_CORE_READ_COLLECTIONS_H

#include "core/read/array.h"

/* The elements are raw ones of the array, from its own file. It is only a hint, so it cannot fail. */
void h5q_prefetch_collections(const h5q_array *array, const uint8_t *elements, size_t count);

#endif
