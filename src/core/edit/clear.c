#include "core/edit/clear.h"

#include "core/base/checksum.h"
#include "core/edit/media.h"
#include "core/format/cache_image.h"
#include "core/format/encoders.h"
#include "core/format/object_header.h"
#include "core/format/superblock.h"
#include "core/io/overlay.h"
#include "core/model/file.h"

#include <assert.h>
#include <limits.h>

typedef struct {
    const h5q_address_space *space;
    h5q_medium medium;
    h5q_buffer bytes;
    h5q_error *err;
} clearer;

static bool check(const clearer *c, int system_error) {
    if (system_error) h5q_set_system_error(c->err, system_error, H5Q_NO_ADDRESS);
    return system_error == 0;
}

static uint8_t *load(clearer *c, uint64_t offset, size_t size) {
    uint8_t *bytes = h5q_buffer_reserve(&c->bytes, size, c->err);
    return bytes && check(c, c->medium.read(c->medium.context, offset, bytes, size)) ? bytes : NULL;
}

/* Write back what `load` gave. */
static bool store(const clearer *c, uint64_t offset, size_t size) {
    return check(c, c->medium.write(c->medium.context, offset, c->bytes.data, size));
}

static bool sync_file(const clearer *c) {
    return check(c, c->medium.sync(c->medium.context));
}

/* ---- The cache image ---- */

static bool write_structures_home(clearer *c, h5q_cursor *message) {
    h5q_vector patches = {0};
    h5q_read_cache_image(c->space, message, &patches);
    for (size_t i = 0; i < patches.count && h5q_ok(c->err); i++) {
        const h5q_patch *patch = (const h5q_patch *)patches.items + i;
        if (load(c, patch->stored_at, patch->size)) store(c, patch->offset, patch->size);
    }
    h5q_vector_free(&patches);
    return h5q_ok(c->err) && sync_file(c);
}

static h5q_extent block_of(const h5q_header *header, const h5q_message *message, h5q_error *err) {
    for (const h5q_message *m = header->first[H5Q_MESSAGE_CONTINUATION]; m; m = m->next) {
        h5q_extent block = h5q_continuation_block(header, m, err);
        if (message->address > block.offset && message->address - block.offset < block.size) return block;
    }
    return (h5q_extent){header->address, header->first_block_size};
}

/* libhdf5 refuses a block of version 2 that has both a NIL message and a gap after its last message. So the
 * messages from `next` on move up to `end`. Returns the size of the gap, which is then before them. */
static size_t close_gap(const h5q_header *header, uint8_t *next, const uint8_t *end) {
    size_t prefix_size = h5q_message_prefix_size(header->tracks_attribute_order), used = 0;
    size_t room = (size_t)(end - next);
    while (used + prefix_size <= room) used += prefix_size + h5q_load_le(next + used + 1, sizeof(uint16_t));
    assert(used <= room);
    memmove(next + room - used, next, used);
    return room - used;
}

/* The message becomes a NIL one. */
static bool void_message(clearer *c, const h5q_header *header, const h5q_message *message) {
    bool is_version_1 = header->version == 1;
    h5q_extent block = block_of(header, message, c->err);
    uint64_t offset = h5q_offset_of(c->space, block.offset);
    uint8_t *bytes = load(c, offset, block.size);
    if (!bytes) return false;
    uint8_t *body = bytes + (message->address - block.offset);
    size_t prefix_size =
        is_version_1 ? H5Q_MESSAGE_1_PREFIX : h5q_message_prefix_size(header->tracks_attribute_order);
    size_t size = message->body.size, summed = block.size - H5Q_CHECKSUM_SIZE;
    if (!is_version_1) size += close_gap(header, body + size, bytes + summed);
    uint8_t *prefix = memset(body - prefix_size, 0, prefix_size + size);
    h5q_store_le(prefix + (is_version_1 ? sizeof(uint16_t) : sizeof(uint8_t)), sizeof(uint16_t), size);
    if (!is_version_1) h5q_store_le(bytes + summed, H5Q_CHECKSUM_SIZE, h5q_lookup3(bytes, summed));
    return store(c, offset, block.size);
}

/* The image counts until its message goes, so a kill before that changes nothing. */
static bool remove_image(clearer *c) {
    if (!c->space->extension) return true;
    h5q_arena arena = {.budget = c->space->options->max_header_bytes};
    h5q_header header;
    h5q_cursor message;
    if (h5q_read_header(c->space, c->space->extension, &arena, &header, c->err) &&
        h5q_find_message(&header, H5Q_MESSAGE_CACHE_IMAGE, &message, c->err) &&
        write_structures_home(c, &message))
        void_message(c, &header, header.first[H5Q_MESSAGE_CACHE_IMAGE]);
    h5q_arena_free(&arena);
    return h5q_ok(c->err);
}

/* ---- The superblock ---- */

static bool revise_superblock(clearer *c, const h5q_clearing *clearing, uint64_t size) {
    const h5q_file_info *info = &c->space->info;
    uint64_t end = info->expected_size;
    if (clearing->moves_end) {
        end = h5q_add(h5q_max(end, size), clearing->increment);
        bool fits = end <= INT64_MAX &&
                    (info->offset_size >= sizeof end || end >> (CHAR_BIT * info->offset_size) == 0);
        if (!h5q_require(c->err, fits, "the file's addresses are too short for such an end") ||
            !check(c, c->medium.resize(c->medium.context, end)))
            return false;
    }
    uint8_t *bytes = load(c, info->user_block, c->space->superblock_size);
    if (!bytes) return false;
    h5q_revise_superblock(bytes, c->space->superblock_size, info, end - info->user_block);
    return store(c, info->user_block, c->space->superblock_size);
}

static bool clear(clearer *c, const h5q_clearing *clearing, uint64_t size) {
    const h5q_address_space *space = c->space;
    if (space->has_driver)
        return h5q_fail(c->err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "it is one of a family or of split files");
    if (space->truncation[0] && !clearing->moves_end)
        return h5q_fail(c->err, H5Q_TRUNCATED, size, "%s; 'h5quill recover' makes a copy of what is left",
                        space->truncation);
    if (space->info.left_open && space->info.superblock_version >= H5Q_SWMR_SUPERBLOCK &&
        !clearing->clears_status)
        return h5q_fail(c->err, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "it is marked as open for writing; if its writer has ended, add -s");
    /* The reader refuses a file that has changed, and only the image needs it. */
    return (!clearing->removes_image || remove_image(c)) && revise_superblock(c, clearing, size) &&
           sync_file(c);
}

bool h5q_clear_file(const char *name, const h5q_clearing *clearing, h5q_error *err) {
    clearer c = {.err = err};
    h5q_local_medium local;
    uint64_t size;
    h5q_file *file = h5q_open_local_medium(&local, name, H5Q_EDIT_EXISTING, true, &c.medium, &size, err)
                         ? h5q_open(name, NULL, err)
                         : NULL;
    if (file) {
        c.space = &file->space;
        clear(&c, clearing, size);
    }
    h5q_close(file);
    h5q_close_local_medium(&local);
    h5q_buffer_free(&c.bytes);
    return h5q_ok(err);
}
