#include "core/format/encoders.h"
#include "core/format/global_heap.h"

/* What a collection and an object start with differs, but the size is at the same place in both. */
static void put_size(h5q_image *out, size_t start, uint64_t size) {
    h5q_pad(out, start, H5Q_HEAP_SIZE_POSITION);
    h5q_put_length(out, size);
    h5q_pad(out, start, H5Q_HEAP_ALIGNMENT);
}

uint8_t *h5q_encode_heap_object(h5q_image *out, h5q_open_collection *collection, uint64_t size,
                                h5q_heap_id *id) {
    if (collection->objects == 0) {
        collection->start = out->size;
        h5q_put_text(out, H5Q_COLLECTION_SIGNATURE);
        h5q_put_u8(out, H5Q_COLLECTION_VERSION);
        put_size(out, collection->start, 0); /* until it is closed */
    }
    *id = (h5q_heap_id){out->origin + collection->start, ++collection->objects};
    size_t start = out->size;
    h5q_put_u16(out, id->index);
    put_size(out, start, size);
    return h5q_extend(out, h5q_round_up(size, H5Q_HEAP_ALIGNMENT));
}

void h5q_close_collection(h5q_image *out, h5q_open_collection *collection, size_t least_size) {
    if (collection->objects == 0) return;
    size_t used = out->size - collection->start, size = h5q_max(used, least_size);
    if (size - used >= h5q_heap_header_size(h5q_length_size(out))) {
        size_t start = out->size;
        h5q_put_u16(out, H5Q_FREE_SPACE_INDEX);
        put_size(out, start, size - used);
    }
    h5q_pad(out, collection->start, size);
    h5q_patch_uint(out, collection->start + H5Q_HEAP_SIZE_POSITION, h5q_length_size(out), size);
    collection->objects = 0;
}
