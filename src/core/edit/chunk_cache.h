/* The chunks that are being changed, decoded. A changed chunk waits here until it is full, until the cache
 * is, or until a commit. It is then filtered behind the caller, and stored at one of the caller's later
 * calls. */
#ifndef H5Q_CORE_EDIT_CHUNK_CACHE_H
#define H5Q_CORE_EDIT_CHUNK_CACHE_H

#include "core/base/map.h"
#include "core/read/scratch.h"
#include "core/write/queue.h"

struct h5q_editor;
struct h5q_edited;

typedef enum { H5Q_CHUNK_STORED, H5Q_CHUNK_CHANGED, H5Q_CHUNK_QUEUED } h5q_chunk_state;

typedef struct h5q_open_chunk {
    struct h5q_chunked *owner;
    struct h5q_open_chunk *same_hash;
    struct h5q_open_chunk *older, *newer; /* in the order of their use, unless it is queued */
    h5q_chunk_state state;
    bool stays;       /* in the cache once it is stored, as more is likely to be written to it */
    uint64_t written; /* elements since it was opened, counting repeats */
    uint8_t *elements;
    uint64_t start[]; /* the coordinates of its first element */
} h5q_open_chunk;

typedef struct {
    h5q_map chunks; /* from an owner and the hash of a start, to the first chunk with those */
    h5q_open_chunk *oldest, *newest;
    uint64_t bytes, budget;
    size_t changed, waiting; /* chunks in that state, and chunks in any state but stored */
    h5q_queue queue;
    h5q_scratch scratch;
    h5q_buffer padded;
} h5q_chunk_cache;

void h5q_init_chunk_cache(struct h5q_editor *editor);
/* Forget every chunk, stored or not. The cache stays usable. */
void h5q_empty_chunk_cache(struct h5q_editor *editor);
void h5q_free_chunk_cache(struct h5q_editor *editor);

/* What a chunk that is not in the cache must hold when it is opened. */
typedef enum { H5Q_OLD_VALUES, H5Q_FILL_VALUES, H5Q_ANY_VALUES } h5q_needed_values;

/* Open a chunk in order to change it. It stays valid until the next call here. */
h5q_open_chunk *h5q_change_chunk(struct h5q_editor *editor, struct h5q_chunked *dataset,
                                 const uint64_t *start, h5q_needed_values needed, h5q_error *err);
/* Count the elements that were written to it, and send it on its way if that makes it full. */
bool h5q_note_written(struct h5q_editor *editor, h5q_open_chunk *chunk, uint64_t elements, h5q_error *err);
/* Forget a chunk, whose stored form is about to be replaced or removed. */
bool h5q_drop_chunk(struct h5q_editor *editor, struct h5q_chunked *dataset, const uint64_t *start,
                    h5q_error *err);
/* The same, but a changed chunk is stored first. */
bool h5q_drop_stored_chunk(struct h5q_editor *editor, struct h5q_chunked *dataset, const uint64_t *start,
                           h5q_error *err);
/* Forget all chunks of a dataset. None may be queued. */
void h5q_drop_chunks_of(struct h5q_editor *editor, const struct h5q_chunked *dataset);

/* Store the changed chunks of one dataset, or of all if that is NULL. */
bool h5q_store_chunks_of(struct h5q_editor *editor, const struct h5q_edited *dataset, h5q_error *err);

/* Decode a stored chunk. The result lies in the cache's scratch until the next call. */
const uint8_t *h5q_decode_stored_chunk(struct h5q_editor *editor, const h5q_array *array,
                                       const uint64_t *start, const h5q_chunk_record *record, h5q_error *err);

/* The reader's hook. */
const uint8_t *h5q_cached_elements(const h5q_array *array, const uint64_t *start);

#endif
