#include "core/format/btree2.h"
#include "core/format/message/encoders.h"

#include <assert.h>

/* libhdf5 insists on the least width that holds every dimension. */
static void encode_chunked_4(h5q_image *out, const h5q_layout_message *layout) {
    assert(layout->index == H5Q_INDEX_SINGLE || layout->index == H5Q_INDEX_BTREE2);
    unsigned width = 1;
    for (unsigned d = 0; d <= layout->rank; d++)
        width = (unsigned)h5q_max(width, h5q_width_of(layout->chunk_dims[d]));
    bool has_size = layout->index == H5Q_INDEX_SINGLE && layout->has_size;
    h5q_put_u8(out, has_size ? H5Q_LAYOUT_SINGLE_IS_FILTERED : 0);
    h5q_put_u8(out, layout->rank + 1);
    h5q_put_u8(out, width);
    for (unsigned d = 0; d <= layout->rank; d++) h5q_put_uint(out, width, layout->chunk_dims[d]);
    h5q_put_u8(out, layout->index);
    if (has_size) {
        h5q_put_length(out, layout->size);
        h5q_put_u32(out, layout->single_mask);
    }
    if (layout->index == H5Q_INDEX_BTREE2) {
        h5q_put_u32(out, H5Q_LARGEST_NEW_NODE); /* for a tree that is yet to be made */
        h5q_put_u8(out, H5Q_SPLIT_PERCENT);
        h5q_put_u8(out, H5Q_MERGE_PERCENT);
    }
    h5q_put_address(out, layout->address);
}

void h5q_encode_layout(h5q_image *out, const h5q_layout_message *layout) {
    enum { VERSION = 3, NEWER_VERSION = 4 };
    bool has_newer_index = layout->kind == H5Q_CHUNKED && layout->index != H5Q_INDEX_BTREE1;
    h5q_put_u8(out, layout->kind == H5Q_VIRTUAL || has_newer_index ? NEWER_VERSION : VERSION);
    h5q_put_u8(out, layout->kind);
    switch (layout->kind) {
    case H5Q_COMPACT:
        h5q_put_u16(out, layout->size);
        h5q_put_bytes(out, layout->compact, layout->size);
        break;
    case H5Q_CONTIGUOUS:
        h5q_put_address(out, layout->address);
        h5q_put_length(out, layout->size);
        break;
    case H5Q_CHUNKED:
        if (has_newer_index) {
            encode_chunked_4(out, layout);
            break;
        }
        h5q_put_u8(out, layout->rank + 1);
        h5q_put_address(out, layout->address);
        for (unsigned d = 0; d <= layout->rank; d++)
            h5q_put_uint(out, H5Q_OLD_DIMENSION_WIDTH, layout->chunk_dims[d]);
        break;
    case H5Q_VIRTUAL:
        h5q_put_address(out, layout->address);
        h5q_put_u32(out, layout->heap_index);
        break;
    }
}
