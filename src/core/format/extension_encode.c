#include "core/format/encoders.h"
#include "core/format/superblock.h"

uint64_t h5q_encode_extension(h5q_image *out, unsigned chunk_node_k) {
    enum { VERSION = 0 };
    h5q_image body = {.err = out->err}, messages = {.err = out->err};
    h5q_put_u8(&body, VERSION);
    h5q_put_u16(&body, chunk_node_k);
    h5q_put_u16(&body, H5Q_DEFAULT_GROUP_NODE_K);
    h5q_put_u16(&body, H5Q_DEFAULT_GROUP_LEAF_K);

    h5q_header header = {.link_count = 1, .attribute_limits = H5Q_DEFAULT_PHASE_LIMITS};
    h5q_message message = {.body = h5q_image_bytes(&body), .flags = H5Q_CONSTANT_FLAG | H5Q_NEVER_SHARE_FLAG};
    h5q_encode_message(&messages, false, H5Q_MESSAGE_BTREE_K, &message);
    uint64_t address = h5q_encode_header(out, &header, h5q_image_bytes(&messages));
    h5q_free_image(&body);
    h5q_free_image(&messages);
    return address;
}

void h5q_encode_paged_space(h5q_image *out, uint64_t page_size) {
    enum { VERSION = 1, NOT_PERSISTING = 0, NO_PAGE_END_THRESHOLD = 0 };
    h5q_put_u8(out, VERSION);
    h5q_put_u8(out, H5Q_PAGED_STRATEGY);
    h5q_put_u8(out, NOT_PERSISTING);
    h5q_put_length(out, H5Q_DEFAULT_SPACE_THRESHOLD);
    h5q_put_length(out, page_size);
    h5q_put_u16(out, NO_PAGE_END_THRESHOLD);
    h5q_put_address(out, H5Q_NO_ADDRESS); /* the end of the file before the managers, of which it has none */
}
