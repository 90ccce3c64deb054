#include "core/format/message/fill.h"

#include "core/format/message/expect.h"

static void decode_value(h5q_cursor *c, size_t element_size, h5q_storage *storage) {
    uint32_t size = h5q_u32(c);
    storage->fill_defined = size != H5Q_UNDEFINED_FILL_SIZE;
    if (size == 0 || size == H5Q_UNDEFINED_FILL_SIZE) return;
    if (h5q_need(c, size == element_size, "its size is not the datatype's"))
        storage->fill = h5q_take(c, size);
}

static void decode_fill(const h5q_address_space *space, h5q_cursor *c, size_t element_size,
                        h5q_storage *storage) {
    unsigned allocation, time;
    bool has_value;
    if (h5q_version_byte(c, 1, H5Q_NEWEST_FILL) < 3) {
        allocation = h5q_u8(c);
        time = h5q_u8(c);
        has_value = h5q_u8(c);
    } else {
        unsigned flags = h5q_u8(c);
        allocation = flags & H5Q_FILL_ALLOCATION_MASK;
        time = (flags & H5Q_FILL_TIME_MASK) >> H5Q_FILL_TIME_SHIFT;
        has_value = flags & H5Q_FILL_HAS_VALUE;
        storage->fill_defined = !(flags & H5Q_FILL_IS_UNDEFINED);
        h5q_need(c, storage->fill_defined || !has_value, "is both undefined and given");
        if (flags & ~(unsigned)H5Q_FILL_FLAGS) h5q_warn_of(space, c, "unknown flags are ignored");
    }
    if (!h5q_need(c, allocation <= H5Q_ALLOCATE_BY_CHUNK && time <= H5Q_FILL_IF_SET,
                  "unknown fill or allocation time"))
        return;
    if (allocation) storage->allocation = (h5q_allocation)allocation;
    storage->fill_time = (h5q_fill_time)time;
    if (has_value) decode_value(c, element_size, storage);
}

/* Where there are both, the old message only repeats the value, so a fault in it is a warning. */
static void compare_with_old_fill(const h5q_header *header, size_t element_size, const void *fill) {
    h5q_error fault;
    h5q_cursor c;
    if (h5q_find_message(header, H5Q_MESSAGE_OLD_FILL, &c, h5q_clear(&fault))) {
        h5q_storage old = {0};
        decode_value(&c, element_size, &old);
        h5q_need(&c, old.fill && fill ? memcmp(old.fill, fill, element_size) == 0 : old.fill == fill,
                 "its two messages disagree, and the newer kind is used");
    }
    if (fault.code == H5Q_CORRUPT) h5q_warn(header->space, fault.offset, fault.what);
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
        decode_fill(header->space, &c, element_size, storage);
        if (h5q_ok(err)) compare_with_old_fill(header, element_size, storage->fill);
    } else if (h5q_find_message(header, H5Q_MESSAGE_OLD_FILL, &c, err)) {
        decode_value(&c, element_size, storage);
        storage->fill_defined = storage->fill;
    }
    return h5q_ok(err);
}
