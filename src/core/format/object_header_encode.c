#include "core/format/encoders.h"

enum { VERSION = 2 };

void h5q_encode_message(h5q_image *messages, const h5q_header *header, h5q_message_type type,
                        const h5q_message *message) {
    h5q_put_u8(messages, type);
    h5q_put_u16(messages, message->body.size);
    h5q_put_u8(messages, message->flags);
    if (header->tracks_attribute_order) h5q_put_u16(messages, message->creation_order);
    h5q_put_bytes(messages, message->body.data, message->body.size);
}

/* The messages that `header` itself calls for. */
static void encode_own_messages(h5q_image *messages, const h5q_header *header, size_t others) {
    /* To add a message, libhdf5 needs room for a continuation message, whatever it moves out of the way. */
    enum { CONTINUATION = H5Q_NEW_OFFSET_SIZE + H5Q_NEW_LENGTH_SIZE };
    static const uint8_t room[CONTINUATION];
    if (others < H5Q_MESSAGE_2_PREFIX + H5Q_MESSAGE_2_ORDER + CONTINUATION)
        h5q_encode_message(messages, header, H5Q_MESSAGE_NIL, &(h5q_message){.body = {room, sizeof room}});
    if (header->link_count <= 1) return;
    uint8_t count[1 + sizeof(uint32_t)] = {H5Q_LINK_COUNT_VERSION};
    h5q_store_le(count + 1, sizeof(uint32_t), header->link_count);
    h5q_encode_message(messages, header, H5Q_MESSAGE_LINK_COUNT,
                       &(h5q_message){.body = {count, sizeof count}, .flags = H5Q_NEVER_SHARE_FLAG});
}

uint64_t h5q_encode_header(h5q_image *out, const h5q_header *header, h5q_span messages) {
    h5q_image own = {.err = out->err};
    encode_own_messages(&own, header, messages.size);
    size_t start = out->size, size = messages.size + own.size;
    h5q_times times = header->times;
    h5q_phase_limits limits = header->attribute_limits, usual = H5Q_DEFAULT_PHASE_LIMITS;

    unsigned flags = h5q_width_code(size);
    if (header->tracks_attribute_order) flags |= H5Q_HEADER_TRACKS_ORDER;
    if (header->indexes_attribute_order) flags |= H5Q_HEADER_INDEXES_ORDER;
    if (times.access || times.modification || times.change || times.birth) flags |= H5Q_HEADER_HAS_TIMES;
    if (limits.most_compact != usual.most_compact || limits.fewest_dense != usual.fewest_dense)
        flags |= H5Q_HEADER_HAS_PHASE_LIMITS;

    h5q_put_text(out, "OHDR");
    h5q_put_u8(out, VERSION);
    h5q_put_u8(out, flags);
    if (flags & H5Q_HEADER_HAS_TIMES) {
        h5q_put_u32(out, times.access);
        h5q_put_u32(out, times.modification);
        h5q_put_u32(out, times.change);
        h5q_put_u32(out, times.birth);
    }
    if (flags & H5Q_HEADER_HAS_PHASE_LIMITS) {
        h5q_put_u16(out, limits.most_compact);
        h5q_put_u16(out, limits.fewest_dense);
    }
    h5q_put_uint(out, 1U << (flags & H5Q_HEADER_SIZE_WIDTH), size);
    h5q_put_bytes(out, messages.data, messages.size);
    h5q_put_bytes(out, own.bytes, own.size);
    h5q_put_checksum(out, start);
    h5q_free_image(&own);
    return out->origin + start;
}
