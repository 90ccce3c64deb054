/* A whole tree is built at once, a level at a time from the root down. Every node but the last of its level
 * is full, so that the places of its children and the chunks below it follow from its number. */
#include "core/format/btree1.h"
#include "core/format/encoders.h"

typedef struct {
    unsigned number;
    uint64_t address, node_count;
    uint64_t chunks_per_child;
} level;

static size_t node_size(unsigned rank, uint64_t most_children) {
    size_t key_size = 2 * sizeof(uint32_t) + (rank + 1) * sizeof(uint64_t);
    return H5Q_BTREE1_FIXED_SIZE + (2 + most_children) * H5Q_NEW_OFFSET_SIZE + (most_children + 1) * key_size;
}

/* The key after the last chunk has that chunk's coordinates, and is one element further into it. */
static void encode_key(h5q_image *out, const h5q_chunk_list *list, uint64_t index) {
    bool is_end = index >= list->count;
    const h5q_indexed_chunk *chunk = &list->chunks[is_end ? list->count - 1 : index];
    unsigned rank = list->shape->rank;
    uint64_t start[H5Q_MAX_RANK];
    h5q_chunk_start(list->shape, list->chunk_dims, chunk->ordinal, start);
    h5q_put_u32(out, is_end ? 0 : chunk->size);
    h5q_put_u32(out, is_end ? 0 : chunk->mask);
    for (unsigned d = 0; d < rank; d++) h5q_put_u64(out, start[d]);
    h5q_put_u64(out, is_end ? list->chunk_dims[rank] : 0);
}

static void encode_node(h5q_image *out, const h5q_chunk_list *list, const level *l, uint64_t node) {
    uint64_t most_children = 2 * (uint64_t)list->node_k;
    size_t start = out->size, size = node_size(list->shape->rank, most_children);
    uint64_t address = h5q_next_address(out), level_below = l->address + l->node_count * size;
    uint64_t first = node * most_children;
    uint64_t end = h5q_min(first + most_children, h5q_divide_up(list->count, l->chunks_per_child));
    h5q_put_text(out, H5Q_BTREE1_SIGNATURE);
    h5q_put_u8(out, H5Q_BTREE1_CHUNKS);
    h5q_put_u8(out, l->number);
    h5q_put_u16(out, end - first);
    h5q_put_address(out, node > 0 ? address - size : H5Q_NO_ADDRESS);
    h5q_put_address(out, node + 1 < l->node_count ? address + size : H5Q_NO_ADDRESS);
    for (uint64_t child = first; child < end; child++) {
        encode_key(out, list, child * l->chunks_per_child);
        h5q_put_address(out,
                        l->number ? level_below + child * size : list->base + list->chunks[child].offset);
    }
    encode_key(out, list, end * l->chunks_per_child);
    h5q_pad(out, start, size);
}

uint64_t h5q_encode_btree1_index(h5q_image *out, const h5q_chunk_list *list) {
    uint64_t root = h5q_next_address(out), most_children = 2 * (uint64_t)list->node_k;
    level l = {.chunks_per_child = 1};
    for (; l.chunks_per_child * most_children < list->count; l.number++) l.chunks_per_child *= most_children;
    for (; l.chunks_per_child > 0; l.chunks_per_child /= most_children, l.number--) {
        l.address = h5q_next_address(out);
        l.node_count = h5q_divide_up(list->count, l.chunks_per_child * most_children);
        for (uint64_t node = 0; node < l.node_count; node++) encode_node(out, list, &l, node);
    }
    return root;
}

uint64_t h5q_btree1_index_size(unsigned rank, uint64_t chunks, unsigned node_k) {
    uint64_t most_children = 2 * (uint64_t)node_k, nodes = 0, in_level = chunks;
    do {
        in_level = h5q_divide_up(in_level, most_children);
        nodes += in_level;
    } while (in_level > 1);
    return nodes * node_size(rank, most_children);
}
