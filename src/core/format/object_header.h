/* Object headers (specification IV.A.1): the list of messages that describes an object. Sizes are in bytes.
 *
 *     Version 1                              Version 2
 *     1  version                             4  "OHDR"
 *     1  reserved                            1  version
 *     2  messages, in all blocks             1  flags
 *     4  hard links to the object           16  access, modification, change and birth time, if flagged
 *     4  size of the first block             4  most compact and fewest dense attributes, if flagged
 *     4  padding                           1-8  size of the first block
 *        messages                               messages, then perhaps a gap too small for another
 *                                            4  checksum
 *     Each message:
 *     2  type                                1  type
 *     2  size, a multiple of 8               2  size
 *     1  flags                               1  flags
 *     3  reserved                            2  creation order, if the header tracks it
 *        body                                   body
 *
 * A continuation message holds the address and size of a further block of messages. In version 2 that
 * block starts with "OCHK" and ends with a checksum. */
#ifndef H5Q_CORE_FORMAT_OBJECT_HEADER_H
#define H5Q_CORE_FORMAT_OBJECT_HEADER_H

#include "core/base/arena.h"
#include "core/format/address_space.h"

typedef enum {
    H5Q_MESSAGE_NIL = 0x00,
    H5Q_MESSAGE_DATASPACE = 0x01,
    H5Q_MESSAGE_LINK_INFO = 0x02,
    H5Q_MESSAGE_DATATYPE = 0x03,
    H5Q_MESSAGE_OLD_FILL = 0x04,
    H5Q_MESSAGE_FILL = 0x05,
    H5Q_MESSAGE_LINK = 0x06,
    H5Q_MESSAGE_EXTERNAL = 0x07,
    H5Q_MESSAGE_LAYOUT = 0x08,
    H5Q_MESSAGE_BOGUS = 0x09,
    H5Q_MESSAGE_GROUP_INFO = 0x0a,
    H5Q_MESSAGE_PIPELINE = 0x0b,
    H5Q_MESSAGE_ATTRIBUTE = 0x0c,
    H5Q_MESSAGE_COMMENT = 0x0d,
    H5Q_MESSAGE_OLD_TIME = 0x0e,
    H5Q_MESSAGE_SHARED_TABLE = 0x0f,
    H5Q_MESSAGE_CONTINUATION = 0x10,
    H5Q_MESSAGE_SYMBOL_TABLE = 0x11,
    H5Q_MESSAGE_TIME = 0x12,
    H5Q_MESSAGE_BTREE_K = 0x13,
    H5Q_MESSAGE_DRIVER = 0x14,
    H5Q_MESSAGE_ATTRIBUTE_INFO = 0x15,
    H5Q_MESSAGE_LINK_COUNT = 0x16,
    H5Q_MESSAGE_FILE_SPACE = 0x17,
    H5Q_MESSAGE_CACHE_IMAGE = 0x18,
    H5Q_MESSAGE_TYPES
} h5q_message_type;

/* The flags of a version 2 header. */
enum {
    H5Q_HEADER_SIZE_WIDTH = 0x03, /* the binary logarithm of the width of the first block's size */
    H5Q_HEADER_TRACKS_ORDER = 0x04,
    H5Q_HEADER_INDEXES_ORDER = 0x08,
    H5Q_HEADER_HAS_PHASE_LIMITS = 0x10,
    H5Q_HEADER_HAS_TIMES = 0x20,
    H5Q_HEADER_FLAGS = 0x3f
};

/* The flags of a message. */
enum {
    H5Q_CONSTANT_FLAG = 0x01,
    H5Q_SHARED_FLAG = 0x02, /* the body only points at the real one */
    H5Q_NEVER_SHARE_FLAG = 0x04,
    H5Q_WRITER_MUST_KNOW_FLAG = 0x08,
    H5Q_MARK_IF_UNKNOWN_FLAG = 0x10,
    H5Q_WAS_UNKNOWN_FLAG = 0x20, /* a writer that did not know the type has changed the object */
    H5Q_SHAREABLE_FLAG = 0x40,
    H5Q_READER_MUST_KNOW_FLAG = 0x80
};

enum {
    H5Q_HEADER_1_ALIGNMENT = 8,
    H5Q_HEADER_1_RESERVED = 1,
    H5Q_HEADER_1_PADDING = 4,
    H5Q_MESSAGE_1_RESERVED = 3,
    H5Q_MESSAGE_1_PREFIX = 8,
    H5Q_MESSAGE_2_PREFIX = 4,
    H5Q_MESSAGE_2_ORDER = 2,
    H5Q_HEADER_2_CHECKSUM = 4,
    H5Q_LONGEST_HEADER_PREFIX = 34,
    H5Q_LINK_COUNT_VERSION = 0
};

typedef struct h5q_message {
    struct h5q_message *next; /* of the same type */
    h5q_span body;
    uint64_t address;
    unsigned type, flags, creation_order;
} h5q_message;

/* Seconds since 1970, or 0 where the file keeps none. A version 1 header has at most a modification time. */
typedef struct {
    uint32_t access, modification, change, birth;
} h5q_times;

/* The counts at which links or attributes move from header messages to a heap, and back. */
typedef struct {
    unsigned most_compact, fewest_dense;
} h5q_phase_limits;

#define H5Q_DEFAULT_PHASE_LIMITS ((h5q_phase_limits){.most_compact = 8, .fewest_dense = 6})

typedef struct {
    const h5q_address_space *space;
    h5q_arena *arena; /* holds the messages, and what is decoded from them */
    uint64_t address, first_block_size;
    unsigned version;
    uint32_t link_count;
    bool tracks_attribute_order, indexes_attribute_order;
    h5q_phase_limits attribute_limits;
    h5q_times times;
    const h5q_error *loss; /* why a continuation block, and so perhaps any message, is missing; or NULL */
    h5q_message *first[H5Q_MESSAGE_TYPES];
    h5q_message *unknown; /* those of any other type, the last one first */
} h5q_header;

bool h5q_read_header(const h5q_address_space *space, uint64_t address, h5q_arena *arena, h5q_header *header,
                     h5q_error *err);

/* The bytes before the body of each message, in a version 2 header. */
static inline size_t h5q_message_prefix_size(bool tracks_attribute_order) {
    return H5Q_MESSAGE_2_PREFIX + (tracks_attribute_order ? H5Q_MESSAGE_2_ORDER : 0);
}

/* Decode the message at `*position` in whole messages of version 2 that we encoded, and step over it. False
 * after the last. */
static inline bool h5q_next_message(h5q_span messages, bool tracks_attribute_order, size_t *position,
                                    h5q_message *message) {
    if (*position == messages.size) return false;
    const uint8_t *prefix = messages.data + *position, *flags = prefix + 1 + sizeof(uint16_t);
    size_t prefix_size = h5q_message_prefix_size(tracks_attribute_order);
    *message = (h5q_message){
        .body = {prefix + prefix_size, h5q_load_le(prefix + 1, sizeof(uint16_t))},
        .type = prefix[0],
        .flags = *flags,
        .creation_order = tracks_attribute_order ? (unsigned)h5q_load_le(flags + 1, H5Q_MESSAGE_2_ORDER) : 0};
    *position += prefix_size + message->body.size;
    return true;
}

/* Give a header, whose other fields are set, a copy of such messages. */
bool h5q_adopt_messages(h5q_header *header, h5q_span messages, h5q_error *err);

/* The block that a continuation message points at; its offset is an address. */
h5q_extent h5q_continuation_block(const h5q_header *header, const h5q_message *message, h5q_error *err);

/* Of the header that `c` starts with, or 0 on failure. It leaves `c` at the first message. */
uint64_t h5q_first_block_size(h5q_cursor *c);

/* A cursor over the body as it is stored. */
h5q_cursor h5q_message_cursor(const h5q_address_space *space, h5q_message_type type,
                              const h5q_message *message, h5q_error *err);

/* Set `c` to the first message of a type, fetching it if it is shared. False if there is none, or on
 * failure. */
bool h5q_find_message(const h5q_header *header, h5q_message_type type, h5q_cursor *c, h5q_error *err);

#endif
