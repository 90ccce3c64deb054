#include "format/address_space.h"

#include <inttypes.h>

static bool is_lost_to_truncation(const h5q_address_space *v, uint64_t address) {
    return v->truncation[0] && h5q_offset_of(v, address) < v->info.expected_size;
}

bool h5q_space_holds(const h5q_address_space *v, uint64_t address, uint64_t size, const char *what,
                     h5q_error *err) {
    if (address == H5Q_NO_ADDRESS)
        return h5q_fail(err, H5Q_CORRUPT, address, "%s: its address is undefined", what);
    if (size <= h5q_bytes_from(v, address)) return h5q_ok(err);
    uint64_t offset = h5q_offset_of(v, address);
    if (is_lost_to_truncation(v, address))
        return h5q_fail(err, H5Q_TRUNCATED, offset, "%s: %s", what, v->truncation);
    return h5q_fail(err, H5Q_CORRUPT, offset, "%s: reaches past the end of the file at %" PRIu64, what,
                    v->store->size);
}

bool h5q_read_at(const h5q_address_space *v, uint64_t address, void *buffer, size_t size, const char *what,
                 h5q_error *err) {
    if (!h5q_space_holds(v, address, size, what, err)) return false;
    return size == 0 || v->store->read(v->store, h5q_offset_of(v, address), buffer, size, err);
}

h5q_cursor h5q_cursor_at(const h5q_address_space *v, uint64_t address, h5q_span bytes, const char *what,
                         h5q_error *err) {
    return (h5q_cursor){.bytes = bytes.data,
                        .size = bytes.size,
                        .origin = h5q_offset_of(v, address),
                        .offset_size = v->info.offset_size,
                        .length_size = v->info.length_size,
                        .what = what,
                        .err = err};
}

h5q_cursor h5q_peek(const h5q_address_space *v, uint64_t address, uint8_t *buffer, size_t size,
                    const char *what, h5q_error *err) {
    size_t present = h5q_min(size, h5q_max(h5q_bytes_from(v, address), 1));
    bool loaded = h5q_read_at(v, address, buffer, present, what, err);
    h5q_cursor c = h5q_cursor_at(v, address, (h5q_span){buffer, loaded ? present : 0}, what, err);
    if (present < size && is_lost_to_truncation(v, address)) c.truncation = v->truncation;
    return c;
}

bool h5q_within_heap_limit(const h5q_address_space *v, uint64_t address, uint64_t size, const char *what,
                           h5q_error *err) {
    return size <= v->options->max_heap_bytes ||
           h5q_fail(err, H5Q_LIMIT, h5q_offset_of(v, address),
                    "%s: %" PRIu64 " bytes exceed the heap limit of %" PRIu64, what, size,
                    v->options->max_heap_bytes);
}

h5q_cursor h5q_load(const h5q_address_space *v, uint64_t address, uint64_t size, h5q_buffer *buffer,
                    const char *what, h5q_error *err) {
    bool loaded =
        h5q_space_holds(v, address, size, what, err) && h5q_within_heap_limit(v, address, size, what, err) &&
        h5q_buffer_reserve(buffer, size, err) && h5q_read_at(v, address, buffer->data, size, what, err);
    return h5q_cursor_at(v, address, (h5q_span){buffer->data, loaded ? size : 0}, what, err);
}

void h5q_warn(const h5q_address_space *v, uint64_t offset, const char *what) {
    if (!v->options->warn) return;
    h5q_error warning;
    h5q_set_error(h5q_clear(&warning), H5Q_CORRUPT, offset, "%s", what);
    if (v->info.number) h5q_explain(&warning, "%s", v->info.name);
    v->options->warn(v->options->warn_context, &warning);
}
