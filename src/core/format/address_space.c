#include "core/format/address_space.h"

#include "core/base/muting.h"

#include <inttypes.h>

static bool is_lost_to_truncation(const h5q_address_space *space, uint64_t address) {
    return space->truncation[0] && h5q_offset_of(space, address) < space->info.expected_size;
}

void h5q_warn_if_past_end(const h5q_address_space *space, uint64_t address, uint64_t size) {
    uint64_t offset = h5q_offset_of(space, address), end = space->info.expected_size;
    if (space->padding && size && offset < space->info.size && h5q_add(offset, size) > end)
        h5q_warn(space, end, "the file's contents go on past its recorded end");
}

bool h5q_space_holds(const h5q_address_space *space, uint64_t address, uint64_t size, const char *what,
                     h5q_error *err) {
    if (address == H5Q_NO_ADDRESS)
        return h5q_fail(err, H5Q_CORRUPT, address, "%s: its address is undefined", what);
    uint64_t offset = h5q_offset_of(space, address);
    if (size <= h5q_bytes_from(space, address)) {
        h5q_warn_if_past_end(space, address, size);
        return h5q_ok(err);
    }
    if (is_lost_to_truncation(space, address))
        return h5q_fail(err, H5Q_TRUNCATED, offset, "%s: %s", what, space->truncation);
    return h5q_fail(err, H5Q_CORRUPT, offset, "%s: reaches past the end of the file at %" PRIu64, what,
                    space->store->size);
}

bool h5q_read_at(const h5q_address_space *space, uint64_t address, void *buffer, size_t size,
                 const char *what, h5q_error *err) {
    if (!h5q_space_holds(space, address, size, what, err)) return false;
    return size == 0 || space->store->read(space->store, h5q_offset_of(space, address), buffer, size, err);
}

/* Return this as it is. A cursor that is changed first gets copied, and that copy stalls the processor. */
static h5q_cursor make_cursor(const h5q_address_space *space, uint64_t address, h5q_span bytes,
                              bool is_cut_short, const char *what, h5q_error *err) {
    return (h5q_cursor){.bytes = bytes.data,
                        .size = bytes.size,
                        .origin = h5q_offset_of(space, address),
                        .offset_size = space->info.offset_size,
                        .length_size = space->info.length_size,
                        .what = what,
                        .truncation = is_cut_short ? space->truncation : NULL,
                        .err = err};
}

h5q_cursor h5q_cursor_at(const h5q_address_space *space, uint64_t address, h5q_span bytes, const char *what,
                         h5q_error *err) {
    return make_cursor(space, address, bytes, false, what, err);
}

h5q_cursor h5q_peek(const h5q_address_space *space, uint64_t address, uint8_t *buffer, size_t size,
                    const char *what, h5q_error *err) {
    size_t present = h5q_min(size, h5q_max(h5q_bytes_from(space, address), 1));
    bool loaded =
        h5q_space_holds(space, address, h5q_min(present, 1), what, err) &&
        (!present || space->store->read(space->store, h5q_offset_of(space, address), buffer, present, err));
    bool is_cut_short = present < size && is_lost_to_truncation(space, address);
    return make_cursor(space, address, (h5q_span){buffer, loaded ? present : 0}, is_cut_short, what, err);
}

bool h5q_within_heap_limit(const h5q_address_space *space, uint64_t address, uint64_t size, const char *what,
                           h5q_error *err) {
    return size <= space->options->max_heap_bytes ||
           h5q_fail(err, H5Q_LIMIT, h5q_offset_of(space, address),
                    "%s: %" PRIu64 " bytes exceed the heap limit of %" PRIu64, what, size,
                    space->options->max_heap_bytes);
}

h5q_cursor h5q_load(const h5q_address_space *space, uint64_t address, uint64_t size, h5q_buffer *buffer,
                    const char *what, h5q_error *err) {
    bool loaded = h5q_space_holds(space, address, size, what, err) &&
                  h5q_within_heap_limit(space, address, size, what, err) &&
                  h5q_buffer_reserve(buffer, size, err) &&
                  h5q_read_at(space, address, buffer->data, size, what, err);
    if (loaded) h5q_claim(space, address, size);
    return h5q_cursor_at(space, address, (h5q_span){buffer->data, loaded ? size : 0}, what, err);
}

void h5q_prefetch(const h5q_address_space *space, const h5q_extent *extents, size_t count,
                  h5q_content content) {
    if (!h5q_wants_prefetch(space)) return;
    h5q_vector in_file = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t address = extents[i].offset;
        uint64_t size =
            address == H5Q_NO_ADDRESS ? 0 : h5q_min(extents[i].size, h5q_bytes_from(space, address));
        if (size) h5q_add_extent(&in_file, h5q_offset_of(space, address), size);
    }
    if (in_file.count) space->store->prefetch(space->store, in_file.items, in_file.count, content);
    h5q_vector_free(&in_file);
}

void h5q_add_extent(h5q_vector *extents, uint64_t address, uint64_t size) {
    h5q_error ignored;
    h5q_extent *extent = h5q_vector_push(extents, sizeof *extent, h5q_clear(&ignored));
    if (extent) *extent = (h5q_extent){address, size};
}

void h5q_warn(const h5q_address_space *space, uint64_t offset, const char *what) {
    h5q_warn_as(space, H5Q_CORRUPT, offset, what);
}

void h5q_warn_as(const h5q_address_space *space, h5q_status code, uint64_t offset, const char *what) {
    if (!space->options->warn) return;
    h5q_error warning;
    h5q_set_error(h5q_clear(&warning), code, offset, "%s", what);
    h5q_give_warning(space, &warning);
}

void h5q_give_warning(const h5q_address_space *space, h5q_error *warning) {
    if (!space->options->warn) return;
    bool *muted = h5q_muted_warning_flag();
    if (muted) {
        *muted = true;
        return;
    }
    if (space->info.number) h5q_explain(warning, "%s", space->info.name);
    space->options->warn(space->options->warn_context, warning);
}

void h5q_warn_at(const h5q_address_space *space, uint64_t address, const char *what, const char *problem) {
    h5q_error warning;
    h5q_set_error(h5q_clear(&warning), H5Q_CORRUPT, h5q_offset_of(space, address), "%s: %s", what, problem);
    h5q_warn(space, warning.offset, warning.what);
}
