#include "core/format/superblock.h"

#include "core/base/checksum.h"
#include "core/format/commit_log.h"
#include "core/format/extension.h"
#include "core/format/foreign.h"

#include <inttypes.h>
#include <stdio.h>

enum { LARGEST_SUPERBLOCK = 28 + 6 * H5Q_WIDEST_FIELD, USUAL_WIDTH = 8 };

static const char what[] = "superblock";

typedef struct {
    uint64_t base, end, extension, driver;
    uint32_t flags;
    bool has_unknown_version; /* of another structure */
} stored_fields;

/* The signature is at 0, or after a user block of 512 bytes times a power of two. */
static bool find_signature(h5q_address_space *space, h5q_error *err) {
    h5q_store *store = space->store;
    for (uint64_t offset = 0; h5q_store_bytes_from(store, offset) > H5Q_FILE_SIGNATURE_SIZE;
         offset = h5q_max(H5Q_SMALLEST_USER_BLOCK, h5q_mul(offset, 2))) {
        char found[H5Q_FILE_SIGNATURE_SIZE];
        if (!store->read(store, offset, found, sizeof found, err)) return false;
        space->info.user_block = offset;
        if (memcmp(found, H5Q_FILE_SIGNATURE, sizeof found) == 0) return true;
    }
    h5q_reject_foreign(store, err);
    return false;
}

static unsigned decode_width(h5q_cursor *c) {
    unsigned width = h5q_u8(c);
    bool is_allowed = h5q_is_power_of_two(width) && width >= 2 && width <= H5Q_WIDEST_FIELD;
    return h5q_need(c, is_allowed, "bad size of offsets or lengths") ? width : USUAL_WIDTH;
}

static void decode_widths(h5q_cursor *c, h5q_file_info *info) {
    c->offset_size = info->offset_size = decode_width(c);
    c->length_size = info->length_size = decode_width(c);
}

static stored_fields decode_version_0(h5q_cursor *c, h5q_file_info *info) {
    stored_fields stored = {.extension = H5Q_NO_ADDRESS};
    unsigned free_space_version = h5q_u8(c), entry_version = h5q_u8(c);
    h5q_u8(c); /* reserved */
    unsigned shared_header_version = h5q_u8(c);
    stored.has_unknown_version = free_space_version || entry_version || shared_header_version;
    decode_widths(c, info);
    h5q_u8(c); /* reserved */
    info->group_leaf_k = h5q_u16(c);
    info->group_node_k = h5q_u16(c);
    stored.flags = h5q_u32(c);
    if (info->superblock_version == 1) {
        info->chunk_node_k = h5q_u16(c);
        h5q_u16(c); /* reserved */
    }
    stored.base = h5q_address(c);
    h5q_address(c); /* free-space information, never used */
    stored.end = h5q_address(c);
    stored.driver = h5q_address(c);
    h5q_length(c); /* the name in the root's symbol table entry */
    info->root_address = h5q_address(c);
    return stored;
}

static stored_fields decode_version_2(h5q_cursor *c, h5q_file_info *info) {
    stored_fields stored = {.driver = H5Q_NO_ADDRESS};
    decode_widths(c, info);
    stored.flags = h5q_u8(c);
    /* Before version 3, writers left the flags set in sound files. */
    info->left_open =
        (stored.flags & (H5Q_OPEN_FOR_WRITING | H5Q_OPEN_FOR_SWMR)) && info->superblock_version >= 3;
    stored.base = h5q_address(c);
    stored.extension = h5q_address(c);
    stored.end = h5q_address(c);
    info->root_address = h5q_address(c);
    h5q_checksum(c);
    return stored;
}

/* A user block may have been added or cut off since the stored base was written. */
static void measure(h5q_address_space *space, stored_fields stored) {
    h5q_file_info *info = &space->info;
    info->size = h5q_max(space->store->size, h5q_store_bytes_from(space->store, 0));
    info->expected_size =
        stored.end > stored.base ? h5q_offset_of(space, stored.end - stored.base) : info->size;
    /* With gaps between members, the end of a whole file can lie far past the number of its bytes. */
    if (h5q_store_bytes_from(space->store, info->expected_size - 1))
        info->expected_size = h5q_min(info->expected_size, info->size);
    space->truncation[0] = '\0';
    if (info->expected_size > info->size)
        snprintf(space->truncation, sizeof space->truncation,
                 "truncated: the file should have %" PRIu64 " bytes but has %" PRIu64, info->expected_size,
                 info->size);
}

static void set_defaults(h5q_file_info *info) {
    info->group_leaf_k = H5Q_DEFAULT_GROUP_LEAF_K;
    info->group_node_k = H5Q_DEFAULT_GROUP_NODE_K;
    info->chunk_node_k = H5Q_DEFAULT_CHUNK_NODE_K;
    info->space_threshold = H5Q_DEFAULT_SPACE_THRESHOLD;
    info->space_page_size = H5Q_DEFAULT_SPACE_PAGE_SIZE;
}

void h5q_assume_superblock(h5q_address_space *space) {
    h5q_file_info *info = &space->info;
    set_defaults(info);
    info->offset_size = info->length_size = USUAL_WIDTH;
    info->size = info->expected_size = space->store->size;
    info->root_address = H5Q_NO_ADDRESS;
}

static bool decode_superblock(h5q_address_space *space, stored_fields *stored, h5q_error *err) {
    if (!find_signature(space, err)) return false;
    set_defaults(&space->info);
    uint8_t bytes[LARGEST_SUPERBLOCK];
    h5q_cursor c = h5q_peek(space, 0, bytes, sizeof bytes, what, err);
    c.truncation = "truncated";
    h5q_skip(&c, H5Q_FILE_SIGNATURE_SIZE);
    space->info.superblock_version = h5q_version_byte(&c, 0, H5Q_NEWEST_SUPERBLOCK);
    *stored = space->info.superblock_version < 2 ? decode_version_0(&c, &space->info)
                                                 : decode_version_2(&c, &space->info);
    space->superblock_size = c.position;
    if (h5q_ok(err)) measure(space, *stored);
    return h5q_ok(err);
}

static void warn_of_flaws(const h5q_address_space *space, const stored_fields *stored) {
    const h5q_file_info *info = &space->info;
    if (stored->has_unknown_version)
        h5q_warn_at(space, 0, what, "it gives an unknown version for another structure");
    if (stored->flags > (H5Q_OPEN_FOR_WRITING | H5Q_FILE_IS_CONSISTENT | H5Q_OPEN_FOR_SWMR))
        h5q_warn_at(space, 0, what, "it has unknown flags");
    if (!info->group_leaf_k || !info->group_node_k || !info->chunk_node_k)
        h5q_warn_at(space, 0, what, "a B-tree's K is zero");
    if (stored->end <= stored->base)
        h5q_warn_at(space, 0, what, "the file's recorded end is not after its start");
}

/* libhdf5 writes the superblock when it creates a file, and all other metadata only at a flush. Until then
 * the file ends where the root group belongs, or has a hole there. */
static bool check_was_flushed(const h5q_address_space *space, const stored_fields *stored, h5q_error *err) {
    static const uint8_t hole[16] = {0};
    if (!(stored->flags & H5Q_OPEN_FOR_WRITING)) return true;
    uint64_t root = space->info.root_address, offset = h5q_offset_of(space, root);
    bool is_unwritten = space->info.size == offset;
    if (h5q_bytes_from(space, root) >= sizeof hole) {
        uint8_t start[sizeof hole];
        if (!h5q_read_at(space, root, start, sizeof start, "root group", err)) return false;
        is_unwritten = memcmp(start, hole, sizeof hole) == 0;
    }
    return !is_unwritten ||
           h5q_fail(
               err, H5Q_TRUNCATED, H5Q_NO_ADDRESS,
               "its writer died before its first flush, or has yet to flush: no object is recorded in it");
}

bool h5q_read_superblock(h5q_address_space *space, h5q_error *err) {
    stored_fields stored;
    if (!decode_superblock(space, &stored, err)) return false;
    if (h5q_apply_commit_log(space, err) && decode_superblock(space, &stored, err))
        space->info.size = space->info.expected_size;
    if (!h5q_ok(err)) return false;
    space->has_driver = stored.driver != H5Q_NO_ADDRESS;
    space->is_open_for_swmr = space->info.left_open && stored.flags & H5Q_OPEN_FOR_SWMR;
    if (stored.extension != H5Q_NO_ADDRESS) {
        space->extension = stored.extension;
        if (!h5q_read_extension(space, space->extension, err)) return false;
    }
    warn_of_flaws(space, &stored);
    /* A longer surplus, like an open file, gets a warning of its own on opening. */
    const h5q_file_info *info = &space->info;
    uint64_t surplus = info->size - h5q_min(info->size, info->expected_size);
    space->padding = surplus <= H5Q_LONGEST_PADDING && !info->left_open ? surplus : 0;
    return check_was_flushed(space, &stored, err);
}

bool h5q_has_swmr_writer(const h5q_address_space *space) {
    enum { FLAGS_POSITION = H5Q_FILE_SIGNATURE_SIZE + 3 }; /* after the version and the two widths */
    uint8_t flags;
    h5q_error ignored;
    return space->info.superblock_version >= 3 &&
           h5q_read_at(space, FLAGS_POSITION, &flags, sizeof flags, what, h5q_clear(&ignored)) &&
           (flags & H5Q_OPEN_FOR_SWMR);
}

bool h5q_preview_superblock(h5q_store *store, const h5q_options *options, h5q_preview *preview,
                            h5q_error *err) {
    h5q_address_space space = {.store = store, .options = options};
    stored_fields stored;
    *preview = (h5q_preview){0};
    if (decode_superblock(&space, &stored, err)) {
        if (stored.driver != H5Q_NO_ADDRESS)
            h5q_read_driver_block(&space, stored.driver, &preview->driver, err);
        if (stored.extension != H5Q_NO_ADDRESS)
            h5q_read_driver_message(&space, stored.extension, &preview->driver, err);
    }
    preview->left_open = space.info.left_open;
    preview->has_swmr_writer = space.info.left_open && h5q_has_swmr_writer(&space);
    preview->is_short = space.truncation[0];
    return h5q_ok(err);
}
