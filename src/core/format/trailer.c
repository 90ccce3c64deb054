#include "core/format/trailer.h"

#include "core/base/checksum.h"

void h5q_put_trailer(h5q_image *out, const char *signature) {
    h5q_put_u64(out, out->origin);
    h5q_put_text(out, signature);
    h5q_put_u8(out, H5Q_TRAILER_VERSION);
    h5q_put_checksum(out, 0);
}

/* It reads from the store itself, as a read past the recorded end would otherwise be warned of. */
bool h5q_load_by_trailer(const h5q_address_space *space, uint64_t least_start, uint64_t end,
                         const char *signature, h5q_buffer *bytes, h5q_cursor *body, h5q_error *err) {
    h5q_store *store = space->store;
    uint8_t trailer[H5Q_TRAILER_SIZE];
    if (end < h5q_add(least_start, sizeof trailer) ||
        h5q_bytes_from(space, end - sizeof trailer) < sizeof trailer ||
        !store->read(store, h5q_offset_of(space, end - sizeof trailer), trailer, sizeof trailer, err))
        return false;
    h5q_cursor c =
        h5q_cursor_at(space, end - sizeof trailer, (h5q_span){trailer, sizeof trailer}, signature, err);
    uint64_t start = h5q_u64(&c), size = end - start;
    if (memcmp(h5q_take(&c, H5Q_SIGNATURE_SIZE), signature, H5Q_SIGNATURE_SIZE) != 0 ||
        h5q_u8(&c) != H5Q_TRAILER_VERSION || start < least_start || start > end - sizeof trailer ||
        size > space->options->max_heap_bytes)
        return false;
    if (!h5q_buffer_reserve(bytes, size, err) ||
        !store->read(store, h5q_offset_of(space, start), bytes->data, size, err))
        return false;
    *body = h5q_cursor_at(space, start, (h5q_span){bytes->data, size - sizeof trailer}, signature, err);
    return h5q_checksums_match(h5q_u32(&c), h5q_lookup3(bytes->data, size - H5Q_CHECKSUM_SIZE));
}
