#include "core/format/encoding.h"

#include "core/base/checksum.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

static bool grow(h5q_image *out, uint64_t needed) {
    enum { FIRST_CAPACITY = 256 };
    uint64_t capacity = h5q_max(h5q_max(needed, FIRST_CAPACITY), h5q_add(out->capacity, out->capacity / 2));
    uint8_t *bytes = capacity <= PTRDIFF_MAX ? realloc(out->bytes, capacity) : NULL;
    if (!bytes) return h5q_fail(out->err, H5Q_NOMEM, H5Q_NO_ADDRESS, "out of memory");
    out->bytes = bytes;
    out->capacity = capacity;
    return true;
}

static uint8_t *append(h5q_image *out, uint64_t size) {
    if (!h5q_ok(out->err)) return NULL;
    if (size >= out->capacity - out->size && !grow(out, h5q_add(out->size, size))) return NULL;
    out->size += size;
    return out->bytes + out->size - size;
}

uint8_t *h5q_extend(h5q_image *out, uint64_t size) {
    uint8_t *bytes = append(out, size);
    return bytes ? memset(bytes, 0, size) : NULL;
}

void h5q_free_image(h5q_image *image) {
    free(image->bytes);
    *image = h5q_image_like(image);
}

void h5q_patch_uint(h5q_image *out, size_t at, unsigned width, uint64_t value) {
    if (value > h5q_low_bits(8 * width))
        h5q_set_error(out->err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                      "a size or number of %" PRIu64 " is past the %" PRIu64 " that HDF5 can store there",
                      value, h5q_low_bits(8 * width));
    if (!h5q_ok(out->err)) return;
    assert(at + width <= out->size);
    h5q_store_le(out->bytes + at, width, value);
}

void h5q_put_any_uint(h5q_image *out, unsigned width, uint64_t value) {
    if (append(out, width)) h5q_patch_uint(out, out->size - width, width, value);
}

void h5q_put_bytes(h5q_image *out, const void *bytes, size_t size) {
    uint8_t *place = append(out, size);
    if (place && size) memcpy(place, bytes, size);
}

void h5q_put_text(h5q_image *out, const char *text) {
    h5q_put_bytes(out, text, strlen(text));
}

void h5q_put_string(h5q_image *out, const char *text) {
    h5q_put_bytes(out, text, strlen(text) + 1);
}

void h5q_put_checksum(h5q_image *out, size_t start) {
    if (h5q_ok(out->err)) h5q_put_u32(out, h5q_lookup3(out->bytes + start, out->size - start));
}

void h5q_pad(h5q_image *out, size_t start, size_t unit) {
    size_t used = out->size - start;
    h5q_extend(out, h5q_round_up(used, unit) - used);
}

uint64_t h5q_begin_block(h5q_image *out, uint64_t size) {
    uint64_t next = h5q_next_address(out), address = h5q_start_in_pages(next, size, out->page_size);
    if (address > next) h5q_extend(out, address - next);
    return address;
}

void h5q_end_block(h5q_image *out, uint64_t address) {
    uint64_t next = h5q_next_address(out);
    if (out->page_size && h5q_ok(out->err))
        h5q_extend(out, h5q_end_in_pages(address, next - address, out->page_size) - next);
}
