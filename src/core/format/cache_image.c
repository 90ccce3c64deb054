/* The specification has no section on this. The layouts are:
 *
 *     message  version (1), address (O), size (L)
 *     image    "MDCI", version (1), flags (1), size (L), number of entries (4), entries, checksum (4)
 *     entry    type, flags, ring and age (1 each), children and dirty children (2 each), parents (2), rank in
 *              the cache (4), address (O), size (L), the parents (O each), the structure itself */
#include "core/format/cache_image.h"

#include "core/base/checksum.h"
#include "core/io/overlay.h"

enum { BYTES_BEFORE_PARENTS = 8 };

static bool decode_entry(const h5q_address_space *space, h5q_cursor *c, h5q_vector *patches) {
    h5q_skip(c, BYTES_BEFORE_PARENTS);
    unsigned parents = h5q_u16(c);
    h5q_u32(c); /* rank in the cache */
    uint64_t address = h5q_address(c), size = h5q_length(c);
    h5q_skip(c, (uint64_t)parents * c->offset_size);
    uint64_t stored_at = c->origin + c->position;
    if (!h5q_take(c, size) || !h5q_space_holds(space, address, size, c->what, c->err)) return false;
    h5q_patch *patch = h5q_vector_push(patches, sizeof *patch, c->err);
    if (patch) *patch = (h5q_patch){h5q_offset_of(space, address), size, stored_at};
    return patch;
}

static bool decode_image(const h5q_address_space *space, h5q_cursor *c, h5q_vector *patches) {
    h5q_signature(c, "MDCI");
    h5q_trailing_checksum(c);
    h5q_version_byte(c, 0, 0);
    h5q_u8(c);     /* flags */
    h5q_length(c); /* the size, which the checksum has confirmed */
    for (uint32_t left = h5q_u32(c); left && decode_entry(space, c, patches);) left--;
    return h5q_ok(c->err);
}

bool h5q_read_cache_image(const h5q_address_space *space, h5q_cursor *message, h5q_vector *patches) {
    h5q_version_byte(message, 0, 0);
    uint64_t address = h5q_address(message), size = h5q_length(message);
    if (address == H5Q_NO_ADDRESS) return true;
    h5q_buffer image = {0};
    h5q_cursor c = h5q_load(space, address, size, &image, "cache image", message->err);
    bool decoded = decode_image(space, &c, patches);
    h5q_buffer_free(&image);
    return decoded;
}

bool h5q_apply_cache_image(h5q_address_space *space, h5q_cursor *message) {
    h5q_vector patches = {0};
    h5q_store *overlaid = h5q_read_cache_image(space, message, &patches) && patches.count
                              ? h5q_overlay_store(space->store, patches, message->err)
                              : NULL;
    if (overlaid)
        space->store = overlaid;
    else
        h5q_vector_free(&patches);
    return h5q_ok(message->err);
}

bool h5q_verify_cache_image(const h5q_address_space *space, h5q_cursor *message) {
    h5q_vector patches = {0};
    bool sound = h5q_read_cache_image(space, message, &patches);
    h5q_vector_free(&patches);
    return sound;
}
