#include "format/extension.h"

#include "format/cache_image.h"
#include "format/header.h"
#include "format/message/shared.h"

static void decode_btree_k(h5q_cursor *c, h5q_file_info *info) {
    h5q_version_byte(c, 0, 0);
    info->chunk_node_k = h5q_u16(c);
    info->group_node_k = h5q_u16(c);
    info->group_leaf_k = h5q_u16(c);
}

static void decode_file_space(h5q_cursor *c, h5q_file_info *info) {
    if (h5q_version_byte(c, 0, 1) == 0) {
        enum { ALL_PERSIST = 1, ALL, AGGREGATORS, DRIVER };
        unsigned strategy = h5q_u8(c);
        info->space_strategy = strategy >= AGGREGATORS ? strategy - 1 : 0;
        info->space_persists = strategy == ALL_PERSIST;
        if (strategy <= ALL) info->space_threshold = h5q_length(c);
        return;
    }
    info->space_strategy = h5q_u8(c);
    info->space_persists = h5q_u8(c);
    info->space_threshold = h5q_length(c);
    info->space_page_size = h5q_length(c);
}

static bool apply_messages(h5q_volume *v, const h5q_header *header, h5q_error *err) {
    h5q_cursor c;
    /* The image comes first, as the shared message table may exist only there. */
    if (h5q_find_message(header, H5Q_MESSAGE_CACHE_IMAGE, &c, err)) h5q_apply_cache_image(v, &c);
    if (h5q_find_message(header, H5Q_MESSAGE_SHARED_TABLE, &c, err)) h5q_read_shared_table(v, &c);
    if (h5q_find_message(header, H5Q_MESSAGE_BTREE_K, &c, err)) decode_btree_k(&c, &v->info);
    if (h5q_find_message(header, H5Q_MESSAGE_FILE_SPACE, &c, err)) decode_file_space(&c, &v->info);
    return h5q_ok(err);
}

bool h5q_read_extension(h5q_volume *v, uint64_t address, h5q_error *err) {
    h5q_arena arena = {.budget = v->options->max_header_bytes};
    h5q_header header;
    bool applied = h5q_read_header(v, address, &arena, &header, err) && apply_messages(v, &header, err);
    h5q_arena_free(&arena);
    if (!applied) h5q_explain(err, "superblock extension");
    return applied;
}
