#include "core/format/message/layout.h"

static void decode_chunk_dims(h5q_cursor *c, h5q_arena *arena, unsigned count, unsigned width,
                              h5q_layout_message *layout) {
    if (!h5q_need(c, count >= 1 && count <= H5Q_MAX_RANK + 1, "bad chunk rank")) return;
    uint64_t *dims = h5q_arena_array(arena, count, sizeof *dims, c->err);
    for (unsigned d = 0; dims && d < count; d++) {
        dims[d] = h5q_uint(c, width);
        h5q_need(c, dims[d] > 0 || d == count - 1, "a chunk dimension is 0");
    }
    layout->rank = count - 1;
    layout->chunk_dims = dims;
}

static void decode_compact(h5q_cursor *c, unsigned size_width, h5q_layout_message *layout) {
    layout->size = h5q_uint(c, size_width);
    layout->has_size = true;
    layout->compact = h5q_take(c, layout->size);
}

/* The dimensions of contiguous data are cut to 32 bits here, so its size is left to the dataspace. */
static void decode_version_1(h5q_cursor *c, h5q_arena *arena, h5q_layout_message *layout) {
    unsigned count = h5q_u8(c), kind = h5q_u8(c);
    if (!h5q_need(c, kind <= H5Q_CHUNKED, "unknown class")) return;
    layout->kind = (h5q_layout)kind;
    h5q_skip(c, H5Q_LAYOUT_1_RESERVED);
    if (kind != H5Q_COMPACT) layout->address = h5q_address(c);
    if (kind == H5Q_CHUNKED)
        decode_chunk_dims(c, arena, count, H5Q_OLD_DIMENSION_WIDTH, layout);
    else
        h5q_skip(c, H5Q_OLD_DIMENSION_WIDTH * (uint64_t)count);
    if (kind == H5Q_COMPACT) decode_compact(c, sizeof(uint32_t), layout);
}

static void decode_chunked_3(h5q_cursor *c, h5q_arena *arena, h5q_layout_message *layout) {
    unsigned count = h5q_u8(c);
    layout->address = h5q_address(c);
    decode_chunk_dims(c, arena, count, H5Q_OLD_DIMENSION_WIDTH, layout);
}

static void decode_chunked_4(h5q_cursor *c, h5q_arena *arena, h5q_layout_message *layout) {
    /* Each index repeats its parameters in its own header, where they are read. */
    static const unsigned parameter_bytes[] = {[H5Q_INDEX_FIXED_ARRAY] = H5Q_FIXED_ARRAY_PARAMETERS,
                                               [H5Q_INDEX_EXTENSIBLE_ARRAY] = H5Q_EXTENSIBLE_ARRAY_PARAMETERS,
                                               [H5Q_INDEX_BTREE2] = H5Q_BTREE2_PARAMETERS};
    unsigned flags = h5q_u8(c), count = h5q_u8(c), width = h5q_u8(c);
    h5q_need(c, !(flags & ~(unsigned)H5Q_LAYOUT_FLAGS), "unknown flags");
    h5q_need(c, width >= 1 && width <= 8, "bad width of chunk dimensions");
    decode_chunk_dims(c, arena, count, width, layout);
    unsigned index = h5q_u8(c);
    if (!h5q_need(c, index >= H5Q_INDEX_SINGLE && index <= H5Q_INDEX_BTREE2, "unknown chunk index")) return;
    layout->index = (h5q_index_kind)index;
    layout->edges_unfiltered = flags & H5Q_LAYOUT_EDGES_UNFILTERED;
    layout->has_size = index == H5Q_INDEX_SINGLE && flags & H5Q_LAYOUT_SINGLE_IS_FILTERED;
    if (layout->has_size) {
        layout->size = h5q_length(c);
        layout->single_mask = h5q_u32(c);
    }
    h5q_skip(c, parameter_bytes[index]);
    layout->address = h5q_address(c);
}

static void decode_version_3(h5q_cursor *c, h5q_arena *arena, unsigned version, h5q_layout_message *layout) {
    unsigned kind = h5q_u8(c);
    if (!h5q_need(c, kind <= (version == 3 ? H5Q_CHUNKED : H5Q_VIRTUAL), "unknown class")) return;
    layout->kind = (h5q_layout)kind;
    switch (layout->kind) {
    case H5Q_COMPACT: decode_compact(c, sizeof(uint16_t), layout); break;
    case H5Q_CONTIGUOUS:
        layout->address = h5q_address(c);
        layout->size = h5q_length(c);
        layout->has_size = true;
        break;
    case H5Q_CHUNKED:
        if (version == 3)
            decode_chunked_3(c, arena, layout);
        else
            decode_chunked_4(c, arena, layout);
        break;
    case H5Q_VIRTUAL:
        layout->address = h5q_address(c);
        layout->heap_index = h5q_u32(c);
        break;
    }
}

bool h5q_decode_layout(h5q_cursor *c, h5q_arena *arena, h5q_layout_message *layout) {
    *layout = (h5q_layout_message){.address = H5Q_NO_ADDRESS};
    unsigned version = h5q_version_byte(c, 1, H5Q_NEWEST_LAYOUT);
    if (version < 3)
        decode_version_1(c, arena, layout);
    else
        decode_version_3(c, arena, version, layout);
    return h5q_ok(c->err);
}
