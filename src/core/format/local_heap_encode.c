#include "core/format/encoders.h"
#include "core/format/local_heap.h"

uint64_t h5q_encode_local_heap(h5q_image *out, const h5q_external *externals, size_t count,
                               uint64_t *places) {
    enum { ALIGNMENT = 8 };
    uint64_t size = ALIGNMENT;
    for (size_t i = 0; i < count; i++) {
        places[i] = size;
        size += h5q_round_up(strlen(externals[i].name) + 1, ALIGNMENT);
    }
    size_t prefix_size = strlen(H5Q_LOCAL_HEAP_SIGNATURE) + 1 + H5Q_LOCAL_HEAP_RESERVED +
                         2 * (size_t)h5q_length_size(out) + h5q_offset_size(out);
    uint64_t address = h5q_begin_block(out, prefix_size + size);
    h5q_put_text(out, H5Q_LOCAL_HEAP_SIGNATURE);
    h5q_put_u8(out, H5Q_LOCAL_HEAP_VERSION);
    h5q_extend(out, H5Q_LOCAL_HEAP_RESERVED);
    h5q_put_length(out, size);
    h5q_put_length(out, H5Q_LOCAL_HEAP_LIST_END);
    h5q_put_address(out, h5q_next_address(out) + h5q_offset_size(out));

    size_t data = out->size;
    h5q_extend(out, ALIGNMENT);
    for (size_t i = 0; i < count; i++) {
        h5q_put_string(out, externals[i].name);
        h5q_pad(out, data, ALIGNMENT);
    }
    h5q_end_block(out, address);
    return address;
}
