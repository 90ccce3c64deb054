#include "core/format/encoders.h"
#include "core/format/superblock.h"

static void encode_btree_k(h5q_image *out, unsigned chunk_node_k) {
    enum { VERSION = 0 };
    h5q_put_u8(out, VERSION);
    h5q_put_u16(out, chunk_node_k);
    h5q_put_u16(out, H5Q_DEFAULT_GROUP_NODE_K);
    h5q_put_u16(out, H5Q_DEFAULT_GROUP_LEAF_K);
}

static void encode_file_space(h5q_image *out, const h5q_space_settings *space) {
    enum { VERSION = 1, NOT_PERSISTING = 0, NO_PAGE_END_THRESHOLD = 0 };
    h5q_put_u8(out, VERSION);
    h5q_put_u8(out, space->strategy);
    h5q_put_u8(out, NOT_PERSISTING);
    h5q_put_length(out, space->threshold);
    h5q_put_length(out, space->page_size);
    h5q_put_u16(out, NO_PAGE_END_THRESHOLD);
    h5q_put_address(out, H5Q_NO_ADDRESS); /* the end of the file before the managers, of which it has none */
}

static void add_message(h5q_image *messages, h5q_message_type type, unsigned flags, h5q_image *body) {
    h5q_encode_message(messages, false, type, &(h5q_message){.body = h5q_image_bytes(body), .flags = flags});
    body->size = 0;
}

uint64_t h5q_encode_extension(h5q_image *out, unsigned chunk_node_k, const h5q_space_settings *space) {
    h5q_image body = h5q_image_like(out), messages = h5q_image_like(out);
    if (chunk_node_k != H5Q_DEFAULT_CHUNK_NODE_K) {
        encode_btree_k(&body, chunk_node_k);
        add_message(&messages, H5Q_MESSAGE_BTREE_K, H5Q_CONSTANT_FLAG | H5Q_NEVER_SHARE_FLAG, &body);
    }
    if (space->strategy || space->threshold != H5Q_DEFAULT_SPACE_THRESHOLD ||
        space->page_size != H5Q_DEFAULT_SPACE_PAGE_SIZE) {
        encode_file_space(&body, space);
        add_message(&messages, H5Q_MESSAGE_FILE_SPACE, H5Q_NEVER_SHARE_FLAG | H5Q_MARK_IF_UNKNOWN_FLAG,
                    &body);
    }
    h5q_header header = {.link_count = 1, .attribute_limits = H5Q_DEFAULT_PHASE_LIMITS};
    uint64_t address =
        messages.size ? h5q_encode_header(out, &header, h5q_image_bytes(&messages)) : H5Q_NO_ADDRESS;
    h5q_free_image(&body);
    h5q_free_image(&messages);
    return address;
}

h5q_space_settings h5q_space_with_pages(uint64_t page_size) {
    return (h5q_space_settings){.strategy = page_size ? H5Q_PAGED_STRATEGY : 0,
                                .threshold = H5Q_DEFAULT_SPACE_THRESHOLD,
                                .page_size = page_size ? page_size : H5Q_DEFAULT_SPACE_PAGE_SIZE};
}
