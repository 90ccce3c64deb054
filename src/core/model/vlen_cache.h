/* The global heap collections that one h5q_heap has at hand.
 *
 * Values that are read in the order in which they were written pass through a few buffers, which stay in
 * the core's cache. Values in another order, such as those of a table that was written column by column,
 * need many collections at a time. A collection that left the buffers mostly unused and is then needed
 * again goes to a cache that all heaps of the file share, so that it is not loaded for every row. */
#ifndef H5Q_CORE_MODEL_VLEN_CACHE_H
#define H5Q_CORE_MODEL_VLEN_CACHE_H

#include "core/format/global_heap.h"
#include "core/model/file.h"

enum { H5Q_PASSING_COLLECTIONS = 4 };

typedef struct {
    const h5q_file *file; /* NULL if the entry is not valid */
    h5q_collection collection;
} h5q_loaded_collection;

/* Set `set`, and zero the rest. For one thread at a time. */
typedef struct {
    h5q_file_set *set;
    unsigned reloads; /* the set's, when the collections at hand were read */
    const h5q_loaded_collection *last;
    uint64_t taken; /* bytes of `last` that were used since it was found; the caller adds to this */

    h5q_loaded_collection passing[H5Q_PASSING_COLLECTIONS];
    uint64_t taken_from[H5Q_PASSING_COLLECTIONS];
    size_t newest;  /* of `passing` */
    h5q_map wasted; /* the collections that left `passing` mostly unused, by file number and address */
    struct h5q_collection_cache *shared;
} h5q_collections;

/* The result is valid until the next call. */
const h5q_collection *h5q_get_collection(h5q_collections *collections, const h5q_file *file, uint64_t address,
                                         h5q_error *err);
/* Make the next call read its collection anew. */
void h5q_forget_collections(h5q_collections *collections);
void h5q_free_collections(h5q_collections *collections);

#endif
