/* A piece is the h5q_piece of the one before it, its start, its dimensions and its elements. */
#include "core/write/pieces.h"

#include "core/base/checked.h"

#include <assert.h>

bool h5q_add_piece(h5q_spool *spool, h5q_piece *latest, const h5q_given_box *box, h5q_tile chunk,
                   h5q_image *scratch) {
    uint64_t start[H5Q_MAX_RANK], dims[H5Q_MAX_RANK];
    h5q_find_overlap(box->bounds, chunk, start, dims);
    scratch->size = 0;
    h5q_put_bytes(scratch, latest, sizeof *latest);
    h5q_put_bytes(scratch, start, chunk.rank * sizeof *start);
    h5q_put_bytes(scratch, dims, chunk.rank * sizeof *dims);
    h5q_target_box piece = {.bounds = {chunk.rank, start, dims},
                            .elements =
                                h5q_extend(scratch, h5q_product(dims, chunk.rank) * box->element_size)};
    latest->size = scratch->size;
    return piece.elements && h5q_copy_overlap(box, &piece, scratch->err) &&
           h5q_spool_append(spool, scratch->bytes, scratch->size, &latest->offset, scratch->err);
}

bool h5q_join_pieces(h5q_spool *spool, h5q_piece latest, size_t element_size, const h5q_target_box *chunk,
                     h5q_image *scratch) {
    unsigned rank = chunk->bounds.rank;
    uint64_t corners[2 * H5Q_MAX_RANK];
    size_t corners_size = 2 * (size_t)rank * sizeof *corners;
    while (latest.size) {
        assert(latest.size > sizeof latest + corners_size);
        scratch->size = 0;
        uint8_t *bytes = h5q_extend(scratch, latest.size);
        if (!bytes || !h5q_spool_read(spool, latest.offset, bytes, latest.size, scratch->err)) return false;
        memcpy(&latest, bytes, sizeof latest);
        memcpy(corners, bytes + sizeof latest, corners_size);
        h5q_given_box piece = {
            {rank, corners, corners + rank}, bytes + sizeof latest + corners_size, element_size};
        if (!h5q_copy_overlap(&piece, chunk, scratch->err)) return false;
    }
    return true;
}
