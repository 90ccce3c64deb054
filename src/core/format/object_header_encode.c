#include "core/format/encoders.h"
#include "core/format/message/rules.h"

enum { VERSION = 2 };

void h5q_store_message(uint8_t *out, bool tracks_order, h5q_message_type type, const h5q_message *message) {
    uint8_t *flags = out + 1 + sizeof(uint16_t);
    out[0] = (uint8_t)type;
    h5q_store_le(out + 1, sizeof(uint16_t), message->body.size);
    *flags = (uint8_t)message->flags;
    if (tracks_order) h5q_store_le(flags + 1, H5Q_MESSAGE_2_ORDER, message->creation_order);
    if (message->body.size)
        memcpy(out + h5q_message_prefix_size(tracks_order), message->body.data, message->body.size);
}

void h5q_encode_message(h5q_image *messages, bool tracks_order, h5q_message_type type,
                        const h5q_message *message) {
    if (message->body.size > H5Q_LARGEST_MESSAGE)
        h5q_set_error(messages->err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                      "a %s is too large for the 65535 bytes of a message",
                      type < H5Q_MESSAGE_TYPES ? h5q_message_name(type) : "message");
    uint8_t *out = h5q_extend(messages, h5q_message_prefix_size(tracks_order) + message->body.size);
    if (out) h5q_store_message(out, tracks_order, type, message);
}

void h5q_encode_link_count(h5q_image *messages, bool tracks_order, uint32_t link_count) {
    if (link_count <= 1) return;
    uint8_t count[1 + sizeof(uint32_t)] = {H5Q_LINK_COUNT_VERSION};
    h5q_store_le(count + 1, sizeof(uint32_t), link_count);
    h5q_encode_message(messages, tracks_order, H5Q_MESSAGE_LINK_COUNT,
                       &(h5q_message){.body = {count, sizeof count}, .flags = H5Q_NEVER_SHARE_FLAG});
}

void h5q_encode_continuation(h5q_image *messages, bool tracks_order, h5q_extent block) {
    uint8_t body[2 * sizeof(uint64_t)];
    unsigned offset_size = h5q_offset_size(messages), length_size = h5q_length_size(messages);
    h5q_store_le(body, offset_size, block.offset);
    h5q_store_le(body + offset_size, length_size, block.size);
    h5q_encode_message(messages, tracks_order, H5Q_MESSAGE_CONTINUATION,
                       &(h5q_message){.body = {body, offset_size + length_size}});
}

void h5q_encode_unused_room(h5q_image *messages, bool tracks_order, size_t size) {
    size_t prefix = h5q_message_prefix_size(tracks_order), start = messages->size;
    h5q_extend(messages, size);
    if (size >= prefix) h5q_patch_uint(messages, start + 1, sizeof(uint16_t), size - prefix);
}

/* The flags, but for the width of the size. */
static unsigned flags_of(const h5q_header *header) {
    h5q_times times = header->times;
    h5q_phase_limits limits = header->attribute_limits, usual = H5Q_DEFAULT_PHASE_LIMITS;
    unsigned flags = 0;
    if (header->tracks_attribute_order) flags |= H5Q_HEADER_TRACKS_ORDER;
    if (header->indexes_attribute_order) flags |= H5Q_HEADER_INDEXES_ORDER;
    if (times.access || times.modification || times.change || times.birth) flags |= H5Q_HEADER_HAS_TIMES;
    if (limits.most_compact != usual.most_compact || limits.fewest_dense != usual.fewest_dense)
        flags |= H5Q_HEADER_HAS_PHASE_LIMITS;
    return flags;
}

size_t h5q_header_prefix_size(const h5q_header *header, size_t largest_size) {
    enum { FIXED = H5Q_SIGNATURE_SIZE + 2, TIMES = 4 * sizeof(uint32_t), LIMITS = 2 * sizeof(uint16_t) };
    unsigned flags = flags_of(header);
    return FIXED + (flags & H5Q_HEADER_HAS_TIMES ? TIMES : 0U) +
           (flags & H5Q_HEADER_HAS_PHASE_LIMITS ? LIMITS : 0U) + (1U << h5q_width_code(largest_size));
}

void h5q_encode_header_prefix(h5q_image *out, const h5q_header *header, size_t size, size_t largest_size) {
    unsigned flags = flags_of(header) | h5q_width_code(largest_size);
    h5q_put_text(out, "OHDR");
    h5q_put_u8(out, VERSION);
    h5q_put_u8(out, flags);
    if (flags & H5Q_HEADER_HAS_TIMES) {
        h5q_put_u32(out, header->times.access);
        h5q_put_u32(out, header->times.modification);
        h5q_put_u32(out, header->times.change);
        h5q_put_u32(out, header->times.birth);
    }
    if (flags & H5Q_HEADER_HAS_PHASE_LIMITS) {
        h5q_put_u16(out, header->attribute_limits.most_compact);
        h5q_put_u16(out, header->attribute_limits.fewest_dense);
    }
    h5q_put_uint(out, 1U << (flags & H5Q_HEADER_SIZE_WIDTH), size);
}

void h5q_encode_continuation_block(h5q_image *out, h5q_span messages) {
    size_t start = out->size;
    h5q_put_text(out, "OCHK");
    h5q_put_bytes(out, messages.data, messages.size);
    h5q_put_checksum(out, start);
}

uint64_t h5q_encode_header(h5q_image *out, const h5q_header *header, h5q_span messages) {
    /* To add a message, libhdf5 needs room for a continuation message, whatever it moves out of the way. */
    enum { CONTINUATION = H5Q_NEW_OFFSET_SIZE + H5Q_NEW_LENGTH_SIZE };
    h5q_image own = h5q_image_like(out);
    if (messages.size < h5q_message_prefix_size(true) + CONTINUATION)
        h5q_encode_unused_room(&own, header->tracks_attribute_order,
                               h5q_message_prefix_size(header->tracks_attribute_order) + CONTINUATION);
    h5q_encode_link_count(&own, header->tracks_attribute_order, header->link_count);

    size_t size = messages.size + own.size;
    uint64_t address =
        h5q_begin_block(out, h5q_header_prefix_size(header, size) + size + H5Q_HEADER_2_CHECKSUM);
    size_t start = out->size;
    h5q_encode_header_prefix(out, header, size, size);
    h5q_put_bytes(out, messages.data, messages.size);
    h5q_put_bytes(out, own.bytes, own.size);
    h5q_put_checksum(out, start);
    h5q_free_image(&own);
    h5q_end_block(out, address);
    return address;
}
