#include "format/cache_image.h"

#include "base/checksum.h"
#include "io/overlay.h"

static bool decode_entry(const h5q_address_space *v, h5q_cursor *c, h5q_vector *patches) {
    h5q_skip(c, 8); /* type, flags, ring, age and two counts of children */
    unsigned parents = h5q_u16(c);
    h5q_skip(c, 4); /* rank in the cache */
    uint64_t address = h5q_address(c), size = h5q_length(c);
    h5q_skip(c, (uint64_t)parents * c->offset_size);
    uint64_t stored_at = c->origin + c->position;
    if (!h5q_take(c, size) || !h5q_space_holds(v, address, size, c->what, c->err)) return false;
    h5q_patch *patch = h5q_vector_push(patches, sizeof *patch, c->err);
    if (patch) *patch = (h5q_patch){h5q_offset_of(v, address), size, stored_at};
    return patch;
}

static bool decode_image(const h5q_address_space *v, h5q_cursor *c, h5q_vector *patches) {
    h5q_signature(c, "MDCI");
    h5q_trailing_checksum(c);
    h5q_version_byte(c, 0, 0);
    h5q_skip(c, 1 + c->length_size); /* flags and size */
    for (uint32_t left = h5q_u32(c); left && decode_entry(v, c, patches);) left--;
    return h5q_ok(c->err);
}

static bool read_patches(const h5q_address_space *v, h5q_cursor *message, h5q_vector *patches) {
    h5q_version_byte(message, 0, 0);
    uint64_t address = h5q_address(message), size = h5q_length(message);
    if (address == H5Q_NO_ADDRESS) return true;
    h5q_buffer image = {0};
    h5q_cursor c = h5q_load(v, address, size, &image, "cache image", message->err);
    bool decoded = decode_image(v, &c, patches);
    h5q_buffer_free(&image);
    return decoded;
}

bool h5q_apply_cache_image(h5q_address_space *v, h5q_cursor *message) {
    h5q_vector patches = {0};
    h5q_store *overlaid = read_patches(v, message, &patches) && patches.count
                              ? h5q_overlay_store(v->store, patches, message->err)
                              : NULL;
    if (overlaid)
        v->store = overlaid;
    else
        h5q_vector_free(&patches);
    return h5q_ok(message->err);
}

bool h5q_verify_cache_image(const h5q_address_space *v, h5q_cursor *message) {
    h5q_vector patches = {0};
    bool sound = read_patches(v, message, &patches);
    h5q_vector_free(&patches);
    return sound;
}
