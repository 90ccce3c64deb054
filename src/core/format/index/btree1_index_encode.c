#include "core/format/btree1.h"
#include "core/format/encoders.h"

void h5q_begin_chunk_node(h5q_image *out, unsigned level, size_t children, uint64_t left, uint64_t right) {
    h5q_put_text(out, H5Q_BTREE1_SIGNATURE);
    h5q_put_u8(out, H5Q_BTREE1_CHUNKS);
    h5q_put_u8(out, level);
    h5q_put_u16(out, children);
    h5q_put_address(out, left);
    h5q_put_address(out, right);
}

void h5q_encode_chunk_key(h5q_image *out, uint64_t size, uint32_t mask, const uint64_t *start, unsigned rank,
                          uint64_t within) {
    h5q_put_u32(out, size);
    h5q_put_u32(out, mask);
    for (unsigned d = 0; d < rank; d++) h5q_put_u64(out, start[d]);
    h5q_put_u64(out, within);
}

/* A whole tree is built at once, a level at a time from the root down. Every node but the last of its level
 * is full, so that the places of its children and the chunks below it follow from its number. */
typedef struct {
    unsigned number;
    uint64_t first_node, node_count; /* the nodes of the whole tree are numbered */
    uint64_t chunks_per_child;
    uint64_t root;
} level;

/* The nodes follow one another from the root on, but for the gaps that pages need. */
static uint64_t address_of_node(uint64_t root, uint64_t number, uint64_t size, uint64_t page_size) {
    if (!page_size) return root + number * size;
    if (size >= page_size) return root + number * h5q_round_up(size, page_size);
    uint64_t in_first_page = (page_size - root % page_size) / size, in_page = page_size / size;
    if (number < in_first_page) return root + number * size;
    number -= in_first_page;
    return (root / page_size + 1 + number / in_page) * page_size + number % in_page * size;
}

static size_t node_size(unsigned rank, uint64_t most_children) {
    size_t key_size = h5q_chunk_key_size(rank);
    return H5Q_BTREE1_FIXED_SIZE + (2 + most_children) * H5Q_NEW_OFFSET_SIZE + (most_children + 1) * key_size;
}

/* The key after the last chunk has that chunk's coordinates, and is one element further into it. */
static void encode_key(h5q_image *out, const h5q_chunk_list *list, uint64_t index) {
    bool is_end = index >= list->count;
    const h5q_indexed_chunk *chunk = &list->chunks[is_end ? list->count - 1 : index];
    unsigned rank = list->shape->rank;
    uint64_t start[H5Q_MAX_RANK];
    h5q_chunk_start(list->shape, list->chunk_dims, chunk->ordinal, start);
    if (is_end)
        h5q_encode_chunk_key(out, 0, 0, start, rank, list->chunk_dims[rank]);
    else
        h5q_encode_chunk_key(out, chunk->size, chunk->mask, start, rank, 0);
}

static void encode_node(h5q_image *out, const h5q_chunk_list *list, const level *l, uint64_t node) {
    uint64_t most_children = 2 * (uint64_t)list->node_k;
    size_t size = node_size(list->shape->rank, most_children);
    uint64_t address = h5q_begin_block(out, size), number = l->first_node + node, page_size = out->page_size;
    uint64_t level_below = l->first_node + l->node_count;
    size_t start = out->size;
    uint64_t first = node * most_children;
    uint64_t end = h5q_min(first + most_children, h5q_divide_up(list->count, l->chunks_per_child));
    h5q_begin_chunk_node(out, l->number, end - first,
                         node > 0 ? address_of_node(l->root, number - 1, size, page_size) : H5Q_NO_ADDRESS,
                         node + 1 < l->node_count ? address_of_node(l->root, number + 1, size, page_size)
                                                  : H5Q_NO_ADDRESS);
    for (uint64_t child = first; child < end; child++) {
        encode_key(out, list, child * l->chunks_per_child);
        h5q_put_address(out, l->number ? address_of_node(l->root, level_below + child, size, page_size)
                                       : list->base + list->chunks[child].offset);
    }
    encode_key(out, list, end * l->chunks_per_child);
    h5q_pad(out, start, size);
    h5q_end_block(out, address);
}

uint64_t h5q_encode_btree1_index(h5q_image *out, const h5q_chunk_list *list) {
    uint64_t most_children = 2 * (uint64_t)list->node_k;
    level l = {.chunks_per_child = 1,
               .root = h5q_begin_block(out, node_size(list->shape->rank, most_children))};
    for (; l.chunks_per_child * most_children < list->count; l.number++) l.chunks_per_child *= most_children;
    for (; l.chunks_per_child > 0; l.chunks_per_child /= most_children, l.number--) {
        l.first_node += l.node_count;
        l.node_count = h5q_divide_up(list->count, l.chunks_per_child * most_children);
        for (uint64_t node = 0; node < l.node_count; node++) encode_node(out, list, &l, node);
    }
    return l.root;
}

uint64_t h5q_btree1_index_size(unsigned rank, uint64_t chunks, unsigned node_k) {
    uint64_t most_children = 2 * (uint64_t)node_k, nodes = 0, in_level = chunks;
    do {
        in_level = h5q_divide_up(in_level, most_children);
        nodes += in_level;
    } while (in_level > 1);
    return nodes * node_size(rank, most_children);
}
