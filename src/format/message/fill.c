#include "format/message/fill.h"

enum { UNDEFINED = 0x10, HAS_VALUE = 0x20 };

static void decode_value(h5q_cursor *c, size_t element_size, h5q_storage *storage) {
    uint32_t size = h5q_u32(c);
    storage->fill_defined = size != UINT32_MAX;
    if (size == 0 || size == UINT32_MAX) return;
    if (h5q_need(c, size == element_size, "its size is not the datatype's"))
        storage->fill = h5q_take(c, size);
}

static void decode_fill(h5q_cursor *c, size_t element_size, h5q_storage *storage) {
    unsigned allocation, time;
    bool has_value;
    if (h5q_version_byte(c, 1, 3) < 3) {
        allocation = h5q_u8(c);
        time = h5q_u8(c);
        has_value = h5q_u8(c);
    } else {
        unsigned flags = h5q_u8(c);
        allocation = flags & 3;
        time = flags >> 2 & 3;
        has_value = flags & HAS_VALUE;
        storage->fill_defined = !(flags & UNDEFINED);
    }
    if (!h5q_need(c, allocation <= H5Q_ALLOCATE_BY_CHUNK && time <= H5Q_FILL_IF_SET,
                  "unknown fill or allocation time"))
        return;
    if (allocation) storage->allocation = (h5q_allocation)allocation;
    storage->fill_time = (h5q_fill_time)time;
    if (has_value) decode_value(c, element_size, storage);
}

bool h5q_read_fill(const h5q_header *header, size_t element_size, h5q_storage *storage, h5q_error *err) {
    static const h5q_allocation usual[] = {[H5Q_COMPACT] = H5Q_ALLOCATE_EARLY,
                                           [H5Q_CONTIGUOUS] = H5Q_ALLOCATE_LATE,
                                           [H5Q_CHUNKED] = H5Q_ALLOCATE_BY_CHUNK,
                                           [H5Q_VIRTUAL] = H5Q_ALLOCATE_BY_CHUNK};
    storage->allocation = usual[storage->layout];
    storage->fill_time = H5Q_FILL_IF_SET;
    h5q_cursor c;
    if (h5q_find_message(header, H5Q_MESSAGE_FILL, &c, err)) {
        decode_fill(&c, element_size, storage);
    } else if (h5q_find_message(header, H5Q_MESSAGE_OLD_FILL, &c, err)) {
        decode_value(&c, element_size, storage);
        storage->fill_defined = storage->fill;
    }
    return h5q_ok(err);
}
