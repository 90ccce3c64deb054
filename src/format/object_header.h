/* Object headers (specification IV.A.1): the list of messages that describes an object. */
#ifndef H5Q_FORMAT_OBJECT_HEADER_H
#define H5Q_FORMAT_OBJECT_HEADER_H

#include "base/arena.h"
#include "format/address_space.h"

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
    H5Q_MESSAGE_PIPELINE = 0x0b,
    H5Q_MESSAGE_ATTRIBUTE = 0x0c,
    H5Q_MESSAGE_COMMENT = 0x0d,
    H5Q_MESSAGE_SHARED_TABLE = 0x0f,
    H5Q_MESSAGE_CONTINUATION = 0x10,
    H5Q_MESSAGE_SYMBOL_TABLE = 0x11,
    H5Q_MESSAGE_BTREE_K = 0x13,
    H5Q_MESSAGE_DRIVER = 0x14,
    H5Q_MESSAGE_ATTRIBUTE_INFO = 0x15,
    H5Q_MESSAGE_LINK_COUNT = 0x16,
    H5Q_MESSAGE_FILE_SPACE = 0x17,
    H5Q_MESSAGE_CACHE_IMAGE = 0x18,
    H5Q_MESSAGE_TYPES
} h5q_message_type;

/* The flag of a message whose body only points at the real one. */
enum { H5Q_SHARED_FLAG = 0x02 };

typedef struct h5q_message {
    struct h5q_message *next; /* of the same type */
    h5q_span body;
    uint64_t address;
    unsigned flags, creation_order;
} h5q_message;

typedef struct {
    const h5q_address_space *space;
    h5q_arena *arena; /* holds the messages, and what is decoded from them */
    uint64_t address;
    uint32_t link_count;
    bool tracks_attribute_order;
    const h5q_error *loss; /* why a continuation block, and so perhaps any message, is missing; or NULL */
    h5q_message *first[H5Q_MESSAGE_TYPES];
} h5q_header;

bool h5q_read_header(const h5q_address_space *v, uint64_t address, h5q_arena *arena, h5q_header *header,
                     h5q_error *err);

/* A cursor over the body as it is stored. */
h5q_cursor h5q_message_cursor(const h5q_address_space *v, h5q_message_type type, const h5q_message *message,
                              h5q_error *err);

/* Set `c` to the first message of a type, fetching it if it is shared. False if there is none, or on
 * failure. */
bool h5q_find_message(const h5q_header *header, h5q_message_type type, h5q_cursor *c, h5q_error *err);

#endif
