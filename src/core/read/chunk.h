/* Reading one chunk: from the cache, by decoding it, or in place. A chunk's "cell" is its coordinates on
 * the grid of chunks. */
#ifndef H5Q_CORE_READ_CHUNK_H
#define H5Q_CORE_READ_CHUNK_H

#include "core/read/prefetch.h"
#include "core/read/read_cache.h"
#include "core/read/request.h"
#include "core/read/scratch.h"

/* False for an array without chunks, and for unfiltered chunks so large that they are never held whole. */
bool h5q_reads_whole_chunks(const h5q_array *array);
/* The chunks' dimensions if that is true, and else NULL. */
const uint64_t *h5q_whole_chunk_dims(const h5q_array *array);

/* Bit i is set if filter i was not applied to the chunk. */
uint32_t h5q_skipped_filters(const h5q_array *array, const uint64_t *cell, const h5q_chunk_record *record);

/* Read and decode a whole chunk into scratch->chunk. An edge chunk may lack its unused end. */
bool h5q_decode_chunk(const h5q_array *array, const uint64_t *cell, const h5q_chunk_record *record,
                      h5q_scratch *scratch, h5q_error *err);

/* In these, `cache` may be NULL. */

/* Deliver the requested part of a chunk, or its loss. False if the sink has failed. */
bool h5q_deliver_chunk(const h5q_request *request, h5q_read_cache *cache, const uint64_t *cell,
                       h5q_scratch *scratch);
/* Whether that would have to read a stored chunk from the file. */
bool h5q_must_fetch_chunk(const h5q_array *array, h5q_read_cache *cache, const uint64_t *cell,
                          const h5q_chunk_record *record);
/* List what it would then read. */
void h5q_list_chunk(const h5q_request *request, const uint64_t *cell, const h5q_chunk_record *record,
                    h5q_prefetch_list *list);

#endif
