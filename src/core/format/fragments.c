#include "core/format/fragments.h"

#include "core/base/checksum.h"
#include "core/format/fractal_heap.h"
#include "core/format/message/link.h"
#include "core/format/name_heap.h"
#include "core/format/symbol_table.h"

#include <assert.h>

/* ---- Superblocks ---- */

uint64_t h5q_superblock_size(const h5q_file_info *info, unsigned version) {
    enum { FIXED_BYTES_0 = 48, ADDRESSES_0 = 5, FIXED_BYTES_2 = 16, ADDRESSES_2 = 4 };
    assert(version == 0 || version == 2);
    if (version == 0) return FIXED_BYTES_0 + ADDRESSES_0 * (uint64_t)info->offset_size + info->length_size;
    return FIXED_BYTES_2 + ADDRESSES_2 * (uint64_t)info->offset_size;
}

uint64_t h5q_stated_root(const h5q_address_space *space, unsigned version) {
    enum { REST_OF_ENTRY = H5Q_SYMBOL_CACHE_TYPE_SIZE + H5Q_SYMBOL_RESERVED + H5Q_SCRATCH_PAD_SIZE };
    uint64_t bytes_after = version == 0 ? REST_OF_ENTRY : H5Q_CHECKSUM_SIZE;
    uint64_t field = h5q_superblock_size(&space->info, version) - bytes_after - space->info.offset_size;
    uint8_t bytes[H5Q_WIDEST_FIELD];
    h5q_error ignored;
    h5q_cursor c = h5q_peek(space, field, bytes, sizeof bytes, "superblock", h5q_clear(&ignored));
    return h5q_address(&c);
}

/* ---- Object headers ---- */

h5q_header_start h5q_peek_header(const h5q_address_space *space, uint64_t address) {
    uint8_t prefix[H5Q_LONGEST_HEADER_PREFIX + 1];
    h5q_error ignored;
    h5q_cursor c = h5q_peek(space, address, prefix, sizeof prefix, "object header", h5q_clear(&ignored));
    h5q_header_start start = {.first_block_size = h5q_first_block_size(&c)};
    start.first_message_type = h5q_u8(&c);
    return start;
}

uint64_t h5q_old_group_header_size(const h5q_file_info *info) {
    enum { HEADER_1_PREFIX = 16, SMALLEST_BODY = 16 };
    return HEADER_1_PREFIX + H5Q_MESSAGE_1_PREFIX + h5q_max(2 * (uint64_t)info->offset_size, SMALLEST_BODY);
}

/* ---- Links ---- */

bool h5q_find_symbol_table(const h5q_header *header, h5q_link_storage *storage) {
    h5q_error ignored;
    h5q_cursor c;
    if (!h5q_find_message(header, H5Q_MESSAGE_SYMBOL_TABLE, &c, h5q_clear(&ignored))) return false;
    storage->is_old_style = true;
    storage->tree = h5q_address(&c);
    storage->heap = h5q_address(&c);
    return true;
}

/* The header is made up here, with one symbol table message or link info message. */
bool h5q_collect_stored_links(const h5q_address_space *space, h5q_link_storage storage, h5q_entries *entries,
                              h5q_error *err) {
    enum { INFO_PREFIX = 2 }; /* the version, and flags that are all clear */
    uint8_t body[INFO_PREFIX + 2 * H5Q_WIDEST_FIELD] = {H5Q_INFO_VERSION};
    size_t start = storage.is_old_style ? 0 : INFO_PREFIX;
    unsigned width = space->info.offset_size;
    h5q_store_le(body + start, width, storage.is_old_style ? storage.tree : storage.heap);
    h5q_store_le(body + start + width, width, storage.is_old_style ? storage.heap : storage.tree);
    h5q_message message = {.body = {body, start + 2 * (size_t)width}, .address = storage.tree};
    h5q_header header = {.space = space, .arena = &entries->arena, .address = storage.tree};
    header.first[storage.is_old_style ? H5Q_MESSAGE_SYMBOL_TABLE : H5Q_MESSAGE_LINK_INFO] = &message;
    return h5q_collect_links(&header, entries, err);
}

/* A direct block does not state its size, but only the right size suits its checksum. */
h5q_direct_block h5q_measure_direct_block(const h5q_address_space *space, uint64_t address,
                                          h5q_buffer *scratch) {
    /* These are what libhdf5 chooses for the heap of a group. */
    enum { SMALLEST_BLOCK = 512, LARGEST_BLOCK = 64 << 10, HEAP_OFFSET_WIDTH = 4 };
    h5q_error fault;
    uint64_t most = h5q_min(LARGEST_BLOCK, h5q_bytes_from(space, address));
    h5q_cursor c = h5q_load(space, address, most, scratch, "fractal heap block", h5q_clear(&fault));
    h5q_signature(&c, H5Q_FRACTAL_DIRECT_SIGNATURE);
    h5q_version_byte(&c, H5Q_FRACTAL_VERSION, H5Q_FRACTAL_VERSION);
    h5q_direct_block block = {.heap = h5q_address(&c)};
    h5q_skip(&c, HEAP_OFFSET_WIDTH);
    uint32_t checksum = h5q_u32(&c);
    if (!h5q_ok(&fault)) return block;
    memset(scratch->data + c.position - H5Q_CHECKSUM_SIZE, 0, H5Q_CHECKSUM_SIZE);
    for (size_t size = SMALLEST_BLOCK; size <= most && !block.size; size *= 2)
        if (h5q_lookup3(scratch->data, size) == checksum) block.size = size;
    return block;
}

void h5q_find_link_messages(const h5q_address_space *space, uint64_t offset, const uint8_t *bytes,
                            size_t count, const h5q_link_finder *finder) {
    enum { USUAL_FLAGS = H5Q_LINK_HAS_ORDER | H5Q_LINK_HAS_CHARACTER_SET };
    const h5q_file_info *info = &space->info;
    unsigned width = (unsigned)h5q_min(info->offset_size, sizeof(uint64_t));
    for (size_t i = 0; i < count; i++) {
        unsigned flags = bytes[i + 1];
        if (bytes[i] != H5Q_LINK_VERSION || (flags & ~(unsigned)USUAL_FLAGS) || offset + i < info->user_block)
            continue;
        size_t size_at = 2; /* past the version and the flags */
        if (flags & H5Q_LINK_HAS_ORDER) size_at += H5Q_LINK_ORDER_SIZE;
        if (flags & H5Q_LINK_HAS_CHARACTER_SET) size_at++;
        size_t name_size = bytes[i + size_at], address_at = size_at + 1 + name_size;
        if (!name_size || !finder->wants(finder->context, h5q_load_le(bytes + i + address_at, width)))
            continue;

        h5q_error ignored;
        h5q_arena arena = {.budget = UINT64_MAX};
        h5q_span body = {bytes + i, address_at + info->offset_size};
        h5q_cursor c = h5q_cursor_at(space, offset + i - info->user_block, body, "link", h5q_clear(&ignored));
        h5q_link_message message;
        if (h5q_decode_link_message(space, &c, &arena, &message) && strlen(message.entry.name) == name_size &&
            h5q_is_plausible_name(message.entry.name))
            finder->take(finder->context, offset + i, message.entry);
        h5q_arena_free(&arena);
    }
}
