#include "format/superblock.h"

#include "base/checksum.h"
#include "format/extension.h"
#include "format/foreign.h"

#include <inttypes.h>
#include <stdio.h>

enum { SIGNATURE_SIZE = 8, LARGEST_SUPERBLOCK = 256, OPEN_FOR_WRITING = 0x05 };

typedef struct {
    uint64_t base, end, extension, driver;
} stored_addresses;

/* The signature is at 0, or after a user block of 512 bytes times a power of two. */
static bool find_signature(h5q_address_space *v, h5q_error *err) {
    h5q_store *store = v->store;
    for (uint64_t offset = 0; h5q_store_bytes_from(store, offset) > SIGNATURE_SIZE;
         offset = h5q_max(512, h5q_mul(offset, 2))) {
        char found[SIGNATURE_SIZE];
        if (!store->read(store, offset, found, sizeof found, err)) return false;
        v->info.user_block = offset;
        if (memcmp(found, "\x89HDF\r\n\x1a\n", sizeof found) == 0) return true;
    }
    h5q_reject_foreign(store, err);
    return false;
}

static unsigned decode_width(h5q_cursor *c) {
    unsigned width = h5q_u8(c);
    return h5q_need(c, h5q_is_power_of_two(width) && width >= 2 && width <= 32,
                    "bad size of offsets or lengths")
               ? width
               : 8;
}

static void decode_widths(h5q_cursor *c, h5q_file_info *info) {
    c->offset_size = info->offset_size = decode_width(c);
    c->length_size = info->length_size = decode_width(c);
}

static stored_addresses decode_version_0(h5q_cursor *c, h5q_file_info *info) {
    stored_addresses stored = {.extension = H5Q_NO_ADDRESS};
    h5q_skip(c, 4); /* versions of other structures, all 0 */
    decode_widths(c, info);
    h5q_skip(c, 1);
    info->group_leaf_k = h5q_u16(c);
    info->group_node_k = h5q_u16(c);
    h5q_skip(c, 4); /* flags that old writers left set in sound files */
    if (info->superblock_version == 1) {
        info->chunk_node_k = h5q_u16(c);
        h5q_skip(c, 2);
    }
    stored.base = h5q_address(c);
    h5q_address(c); /* free-space information, never used */
    stored.end = h5q_address(c);
    stored.driver = h5q_address(c);
    h5q_length(c); /* the name in the root's symbol table entry */
    info->root_address = h5q_address(c);
    return stored;
}

static stored_addresses decode_version_2(h5q_cursor *c, h5q_file_info *info) {
    stored_addresses stored = {.driver = H5Q_NO_ADDRESS};
    decode_widths(c, info);
    info->left_open = (h5q_u8(c) & OPEN_FOR_WRITING) && info->superblock_version >= 3;
    stored.base = h5q_address(c);
    stored.extension = h5q_address(c);
    stored.end = h5q_address(c);
    info->root_address = h5q_address(c);
    h5q_checksum(c);
    return stored;
}

/* A user block may have been added or cut off since the stored base was written. */
static void measure(h5q_address_space *v, stored_addresses stored) {
    h5q_file_info *info = &v->info;
    info->size = h5q_max(v->store->size, h5q_store_bytes_from(v->store, 0));
    info->expected_size = stored.end > stored.base ? h5q_offset_of(v, stored.end - stored.base) : info->size;
    /* With gaps between members, the end of a whole file can lie far past the number of its bytes. */
    if (h5q_store_bytes_from(v->store, info->expected_size - 1))
        info->expected_size = h5q_min(info->expected_size, info->size);
    v->truncation[0] = '\0';
    if (info->expected_size > info->size)
        snprintf(v->truncation, sizeof v->truncation,
                 "truncated: the file should have %" PRIu64 " bytes but has %" PRIu64, info->expected_size,
                 info->size);
}

static void set_defaults(h5q_file_info *info) {
    info->group_leaf_k = 4;
    info->group_node_k = 16;
    info->chunk_node_k = 32;
    info->space_threshold = 1;
    info->space_page_size = 4096;
}

static bool decode_superblock(h5q_address_space *v, stored_addresses *stored, h5q_error *err) {
    if (!find_signature(v, err)) return false;
    set_defaults(&v->info);
    uint8_t bytes[LARGEST_SUPERBLOCK];
    h5q_cursor c = h5q_peek(v, 0, bytes, sizeof bytes, "superblock", err);
    c.truncation = "truncated";
    h5q_skip(&c, SIGNATURE_SIZE);
    v->info.superblock_version = h5q_version_byte(&c, 0, 3);
    *stored =
        v->info.superblock_version < 2 ? decode_version_0(&c, &v->info) : decode_version_2(&c, &v->info);
    if (h5q_ok(err)) measure(v, *stored);
    return h5q_ok(err);
}

bool h5q_read_superblock(h5q_address_space *v, h5q_error *err) {
    stored_addresses stored;
    if (!decode_superblock(v, &stored, err)) return false;
    if (stored.extension == H5Q_NO_ADDRESS) return true;
    v->extension = stored.extension;
    return h5q_read_extension(v, v->extension, err);
}

bool h5q_preview_superblock(h5q_store *store, const h5q_options *options, h5q_preview *preview,
                            h5q_error *err) {
    h5q_address_space v = {.store = store, .options = options};
    stored_addresses stored;
    *preview = (h5q_preview){0};
    if (decode_superblock(&v, &stored, err)) {
        if (stored.driver != H5Q_NO_ADDRESS) h5q_read_driver_block(&v, stored.driver, &preview->driver, err);
        if (stored.extension != H5Q_NO_ADDRESS)
            h5q_read_driver_message(&v, stored.extension, &preview->driver, err);
    }
    preview->left_open = v.info.left_open;
    preview->is_short = v.truncation[0];
    return h5q_ok(err);
}
