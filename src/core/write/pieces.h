/* Chunks that are gathered on disk. Whatever shape the caller's boxes have, the part that falls into a chunk
 * is appended to a scratch file as one "piece", so the file is written in order and read a piece at a time.
 */
#ifndef H5Q_CORE_WRITE_PIECES_H
#define H5Q_CORE_WRITE_PIECES_H

#include "core/format/encoding.h"
#include "core/write/box.h"

/* Where a chunk's latest piece is, which tells of the one before. The size is 0 before the first. */
typedef struct {
    uint64_t offset, size;
} h5q_piece;

/* In these, `scratch` is room to work in, and takes any error. */

/* Append the part of `box` that lies within `chunk`. */
bool h5q_add_piece(h5q_spool *spool, h5q_piece *latest, const h5q_given_box *box, h5q_tile chunk,
                   h5q_image *scratch);
/* Copy all of a chunk's pieces to their places. */
bool h5q_join_pieces(h5q_spool *spool, h5q_piece latest, size_t element_size, const h5q_target_box *chunk,
                     h5q_image *scratch);

#endif
