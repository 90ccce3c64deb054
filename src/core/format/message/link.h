/* The link message (specification IV.A.2.g). O is the size of offsets.
 *
 *       1  version
 *       1  flags
 *       1  class, if flagged; otherwise the link is hard
 *       8  creation order, if flagged
 *       1  character set of the name, if flagged
 *     1-8  size of the name
 *          name, with no NUL
 *  O or 2  a hard link's address; of any other, the size of its value
 *          value: a soft link's path, with no NUL; an external link's version byte, then its file and
 *          path, each with a NUL; or a user-defined link's bytes */
#ifndef H5Q_CORE_FORMAT_MESSAGE_LINK_H
#define H5Q_CORE_FORMAT_MESSAGE_LINK_H

#include "core/base/arena.h"
#include "core/format/address_space.h"

enum { H5Q_LINK_VERSION = 1, H5Q_EXTERNAL_LINK_VERSION = 0 };

enum {
    H5Q_LINK_NAME_WIDTH = 0x03, /* the binary logarithm of the width of the name's size */
    H5Q_LINK_HAS_ORDER = 0x04,
    H5Q_LINK_HAS_CLASS = 0x08,
    H5Q_LINK_HAS_CHARACTER_SET = 0x10,
    H5Q_LINK_FLAGS = 0x1f
};

/* Every class above these is user-defined. */
enum { H5Q_LINK_CLASS_HARD = 0, H5Q_LINK_CLASS_SOFT = 1, H5Q_LINK_CLASS_EXTERNAL = 64 };

typedef struct {
    h5q_entry entry;
    uint64_t creation_order; /* 0 if it has none */
    bool has_creation_order, name_is_utf8;
    h5q_span user_bytes; /* the value of a user-defined link */
} h5q_link_message;

/* What tells one link from another. The name has no NUL, unless a writer has padded it. */
typedef struct {
    h5q_span name;
    uint64_t creation_order;
} h5q_link_identity;

/* Step over a message, without copying or checking its strings. */
h5q_link_identity h5q_skip_link_message(h5q_cursor *c);

/* Strings and bytes are copied into `arena`. */
bool h5q_decode_link_message(const h5q_address_space *space, h5q_cursor *c, h5q_arena *arena,
                             h5q_link_message *link);

#endif
