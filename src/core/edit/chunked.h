/* A chunked dataset under edit: its index, and the chunks that lead to it. */
#ifndef H5Q_CORE_EDIT_CHUNKED_H
#define H5Q_CORE_EDIT_CHUNKED_H

#include "core/edit/chunk_tree.h"
#include "core/edit/edited.h"

typedef struct h5q_chunked {
    h5q_edited *object;
    h5q_object *dataset; /* a handle of our own, since chunks are stored after the caller has closed theirs */
    h5q_chunk_tree tree;
    size_t cached, waiting; /* its chunks in the cache, and those of them that are not yet stored */
    uint64_t kept_rows;     /* that the last commit has, if all changes since lie after them; else 0 */
    bool has_encoders;      /* as far as has been checked */
} h5q_chunked;

/* An index of another kind is rebuilt as a version 1 B-tree. If damage is in the way, this fails and nothing
 * changes. */
h5q_chunked *h5q_open_chunked(h5q_editor *editor, h5q_edited *object, h5q_error *err);
/* The same for a caller's object. `purpose` ends the sentence "only a chunked dataset can". */
h5q_chunked *h5q_chunked_of(h5q_editor *editor, const h5q_object *dataset, const char *purpose,
                            h5q_error *err);
/* Fail unless every filter has an encoder, or is an optional one that chunks may skip. */
bool h5q_check_can_encode(h5q_chunked *dataset, h5q_error *err);
/* None of its chunks may be queued. */
void h5q_close_chunked(h5q_editor *editor, h5q_edited *object);

/* Make the index lead to this record, and release the chunk that it replaces. */
bool h5q_replace_chunk(h5q_editor *editor, h5q_chunked *dataset, const uint64_t *start,
                       h5q_chunk_record record, h5q_error *err);
/* The same for bytes that have yet to be written. On a failure to write them, nothing changes. */
bool h5q_store_chunk_bytes(h5q_editor *editor, h5q_chunked *dataset, const uint64_t *start, h5q_span bytes,
                           uint32_t mask, h5q_error *err);

/* If rows have only been appended to an unfiltered chunk, write just those, in place: the last commit does
 * not reach them. False if the chunk must be stored whole, and on failure. */
bool h5q_store_appended_rows(h5q_editor *editor, h5q_chunked *dataset, const h5q_open_chunk *chunk,
                             h5q_error *err);

/* Release a chunk's block, and the heap objects of its values. */
bool h5q_release_stored_chunk(h5q_editor *editor, const h5q_array *array, const uint64_t *start,
                              const h5q_chunk_record *record, h5q_error *err);

/* Accepts an object of any kind. */
bool h5q_settle_chunk_index(h5q_editor *editor, h5q_edited *object, h5q_error *err);

/* Collect the chunks of an index of any kind, each as an h5q_chunk_record and the coordinates of its first
 * element, and note the blocks of the index. It must be settled. */
bool h5q_collect_chunks(h5q_editor *editor, const h5q_array *array, h5q_vector *chunks,
                        h5q_block_notes *notes, h5q_error *err);

typedef struct {
    h5q_chunk_record record;
    uint64_t start[];
} h5q_collected_chunk;

static inline size_t h5q_collected_chunk_size(unsigned rank) {
    return sizeof(h5q_collected_chunk) + rank * sizeof(uint64_t);
}

static inline const h5q_collected_chunk *h5q_collected_chunk_at(const h5q_vector *chunks, unsigned rank,
                                                                size_t i) {
    return (const void *)((const uint64_t *)chunks->items +
                          i * (h5q_collected_chunk_size(rank) / sizeof(uint64_t)));
}

/* resize.c. The dimensions are within the maximum. */
bool h5q_resize_chunked(h5q_editor *editor, h5q_chunked *dataset, const uint64_t *dims, h5q_error *err);

#endif
