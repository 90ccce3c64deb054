#include "core/format/encoders.h"

/* A node of libhdf5's size would bloat a file of small datasets. So it only has room for the chunks that are
 * there, and for a few more if the dataset can have them. */
static size_t choose_node_size(const h5q_chunk_list *list, size_t record_size) {
    enum { SMALLEST_NODE = 128, NODE_OVERHEAD = 10, FEWEST_RECORDS = 8, ROOM_TO_GROW = 16 };
    uint64_t possible = 1;
    for (unsigned d = 0; d < list->shape->rank; d++)
        possible = h5q_mul(possible, h5q_divide_up(list->shape->max_dims[d], list->chunk_dims[d]));
    uint64_t records = h5q_max(h5q_max(list->count, h5q_min(possible, ROOM_TO_GROW)), FEWEST_RECORDS);
    size_t size = SMALLEST_NODE;
    while (size < H5Q_LARGEST_NEW_NODE && size < NODE_OVERHEAD + records * record_size) size *= 2;
    return size;
}

uint64_t h5q_encode_btree2_index(h5q_image *out, const h5q_chunk_list *list, bool is_filtered) {
    unsigned rank = list->shape->rank;
    /* libhdf5 works this width out for itself. It has a byte to spare, as a filter may enlarge a chunk. */
    unsigned size_width = 1 + h5q_width_of(h5q_product(list->chunk_dims, rank + 1));
    h5q_image records = h5q_image_like(out);
    for (const h5q_indexed_chunk *chunk = list->chunks; chunk < list->chunks + list->count; chunk++) {
        h5q_put_address(&records, list->base + chunk->offset);
        if (is_filtered) {
            h5q_put_uint(&records, size_width, chunk->size);
            h5q_put_u32(&records, chunk->mask);
        }
        uint64_t start[H5Q_MAX_RANK];
        h5q_chunk_start(list->shape, list->chunk_dims, chunk->ordinal, start);
        for (unsigned d = 0; d < rank; d++) h5q_put_u64(&records, start[d] / list->chunk_dims[d]);
    }
    uint64_t address =
        h5q_encode_sized_btree2(out, is_filtered ? H5Q_BTREE2_CHUNKS_FILTERED : H5Q_BTREE2_CHUNKS,
                                choose_node_size(list, records.size / list->count), &records, list->count);
    h5q_free_image(&records);
    return address;
}
