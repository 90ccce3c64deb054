/* Gathering the caller's pieces into whole chunks. */
#ifndef H5Q_CORE_WRITE_CHUNKS_H
#define H5Q_CORE_WRITE_CHUNKS_H

#include "core/write/box.h"
#include "core/write/dataset.h"

/* The box lies within the dataset, and is not empty. */
bool h5q_add_to_chunks(h5q_writer *writer, h5q_pending_dataset *dataset, const h5q_given_box *box,
                       h5q_error *err);

/* Fail unless a chunk starts at `start`, and has been given no elements so far. */
bool h5q_check_chunk_is_new(const h5q_pending_dataset *dataset, const uint64_t *start, h5q_error *err);
bool h5q_add_stored_chunk(h5q_writer *writer, h5q_pending_dataset *dataset, const h5q_chunk *chunk,
                          const void *bytes, h5q_error *err);

/* End every open chunk, with the fill value for the elements that never came. Afterwards each dataset's
 * chunks are in order, and in the writer's `values` or, if they hold handles, in its `held`. */
bool h5q_close_chunks(h5q_writer *writer, h5q_error *err);
/* Send on the chunks that were held, once their handles are resolved. */
bool h5q_enqueue_held_chunks(h5q_writer *writer, h5q_pending_dataset *dataset, h5q_error *err);

void h5q_start_chunk_queue(h5q_writer *writer, unsigned threads);
void h5q_free_chunks(h5q_writer *writer);

#endif
