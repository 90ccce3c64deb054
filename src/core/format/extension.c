/* Two of its messages are decoded here (specification IV.A.2.t and x):
 *
 *     B-tree K       version (1), K of chunk nodes (2), of group nodes (2), of group leaves (2)
 *     file space 0   version (1), strategy (1), threshold (L), managers if they persist (O each)
 *     file space 1   version (1), strategy (1), whether managers persist (1), threshold (L), page size (L),
 *                    page-end threshold (2), end of file before the managers (O), managers (O each) */
#include "core/format/extension.h"

#include "core/format/cache_image.h"
#include "core/format/message/shared.h"
#include "core/format/object_header.h"

static bool decode_btree_k(h5q_address_space *space, h5q_cursor *c) {
    h5q_version_byte(c, 0, 0);
    space->info.chunk_node_k = h5q_u16(c);
    space->info.group_node_k = h5q_u16(c);
    space->info.group_leaf_k = h5q_u16(c);
    return h5q_ok(c->err);
}

static bool decode_file_space(h5q_address_space *space, h5q_cursor *c) {
    h5q_file_info *info = &space->info;
    if (h5q_version_byte(c, 0, 1) == 0) {
        enum { ALL_PERSIST = 1, ALL, AGGREGATORS, DRIVER };
        unsigned strategy = h5q_u8(c);
        info->space_strategy = strategy >= AGGREGATORS ? strategy - 1 : 0;
        info->space_persists = strategy == ALL_PERSIST;
        if (strategy <= ALL) info->space_threshold = h5q_length(c);
    } else {
        info->space_strategy = h5q_u8(c);
        info->space_persists = h5q_u8(c);
        info->space_threshold = h5q_length(c);
        info->space_page_size = h5q_length(c);
        enum { LAST_STRATEGY = 3 };
        h5q_need(c, info->space_strategy <= LAST_STRATEGY, "unknown strategy");
    }
    return h5q_ok(c->err);
}

/* The image comes first, as the shared message table may exist only there. */
static const struct {
    h5q_message_type type;
    bool (*apply)(h5q_address_space *space, h5q_cursor *c);
} settings[] = {
    {H5Q_MESSAGE_CACHE_IMAGE, h5q_apply_cache_image},
    {H5Q_MESSAGE_SHARED_TABLE, h5q_read_shared_table},
    {H5Q_MESSAGE_BTREE_K, decode_btree_k},
    {H5Q_MESSAGE_FILE_SPACE, decode_file_space},
};

/* Most objects need nothing from the extension, so damage to it does not keep the file from opening. */
static void note_loss(const h5q_address_space *space, h5q_error *err) {
    if (err->code != H5Q_CORRUPT && err->code != H5Q_TRUNCATED) return;
    h5q_explain(err, "part of the superblock extension is ignored");
    h5q_warn(space, err->offset, err->what);
    h5q_clear(err);
}

/* A library too old to know the message has since changed the file, so the settings no longer hold. */
static bool is_void(const h5q_header *header, h5q_message_type type) {
    enum { WAS_UNKNOWN_TO_WRITER = 0x20 };
    const h5q_message *message = header->first[type];
    return type == H5Q_MESSAGE_FILE_SPACE && message && (message->flags & WAS_UNKNOWN_TO_WRITER);
}

static void apply_messages(h5q_address_space *space, const h5q_header *header, h5q_error *err) {
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        if (is_void(header, settings[i].type)) continue;
        h5q_address_space before = *space;
        h5q_cursor c;
        if (h5q_find_message(header, settings[i].type, &c, err) && !settings[i].apply(space, &c))
            *space = before;
        note_loss(space, err);
    }
}

bool h5q_read_extension(h5q_address_space *space, uint64_t address, h5q_error *err) {
    h5q_arena arena = {.budget = space->options->max_header_bytes};
    h5q_header header;
    if (h5q_read_header(space, address, &arena, &header, err))
        apply_messages(space, &header, err);
    else
        note_loss(space, err);
    h5q_arena_free(&arena);
    if (!h5q_ok(err)) h5q_explain(err, "superblock extension");
    return h5q_ok(err);
}
