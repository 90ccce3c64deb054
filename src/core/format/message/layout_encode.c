#include "core/format/message/encoders.h"

#include <assert.h>

void h5q_encode_layout(h5q_image *out, const h5q_layout_message *layout) {
    enum { VERSION = 3, VIRTUAL_VERSION = 4 };
    h5q_put_u8(out, layout->kind == H5Q_VIRTUAL ? VIRTUAL_VERSION : VERSION);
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
        assert(layout->index == H5Q_INDEX_BTREE1);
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
