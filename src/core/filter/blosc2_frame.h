/* The container in which the Blosc2 filter wraps its one compressed chunk. */
#ifndef H5Q_CORE_FILTER_BLOSC2_FRAME_H
#define H5Q_CORE_FILTER_BLOSC2_FRAME_H

#include "core/filter/filter.h"

#define H5Q_BLOSC2_MAGIC "\236\250b2frame"
enum { H5Q_BLOSC2_MAX_RANK = 16 };

typedef struct {
    h5q_span chunk;       /* from its start to the end of the frame */
    bool is_index;        /* no data is stored: the chunk is the index, which says what stands for it */
    uint64_t size;        /* of the array */
    uint64_t padded_size; /* of what the chunk decodes to */
    uint64_t element_size;
    unsigned rank; /* 0 unless the array is cut into tiles */
    uint64_t dims[H5Q_BLOSC2_MAX_RANK], tile_dims[H5Q_BLOSC2_MAX_RANK];
} h5q_blosc2_frame;

bool h5q_read_blosc2_frame(const h5q_stage *stage, h5q_blosc2_frame *frame);
/* Copy the array out of its tiles, which follow each other in row-major order, each padded to full size. */
void h5q_join_blosc2_tiles(const h5q_blosc2_frame *frame, uint8_t *out, const uint8_t *tiles);

/* Describe an array of `size` bytes. If it has several `dims`, it is cut into tiles that need no padding, and
 * in which the elements keep their order. Returns the bytes of a tile, or 0 if there are none. */
uint64_t h5q_plan_blosc2_frame(h5q_blosc2_frame *frame, uint64_t size, uint64_t element_size, unsigned rank,
                               const uint32_t *dims);

/* How the chunk was compressed. Readers go by the chunk's own header. */
typedef struct {
    uint32_t level, shuffle, codec;
} h5q_blosc2_coding;

/* The most that a frame takes before its chunk, and after it. */
enum { H5Q_BLOSC2_FRAME_ROOM = 512 };

/* Put a frame around a chunk, in the room on both sides of it. */
h5q_span h5q_put_blosc2_frame(const h5q_blosc2_frame *frame, const h5q_blosc2_coding *coding, uint8_t *chunk,
                              size_t chunk_size);

#endif
