/* The attribute message (specification IV.A.2.m).
 *
 *     1  version, 1 to 3
 *     1  flags; reserved in version 1
 *     2  size of the name, with its NUL
 *     2  size of the datatype
 *     2  size of the dataspace
 *     1  character set of the name, in version 3
 *        name, datatype message and dataspace message; in version 1 each is padded to a multiple of 8
 *        values */
#ifndef H5Q_CORE_FORMAT_MESSAGE_ATTRIBUTE_H
#define H5Q_CORE_FORMAT_MESSAGE_ATTRIBUTE_H

#include "core/base/arena.h"
#include "core/format/address_space.h"

enum { H5Q_NEWEST_ATTRIBUTE = 3, H5Q_ATTRIBUTE_1_ALIGNMENT = 8 };
enum { H5Q_ATTRIBUTE_SHARES_TYPE = 0x01, H5Q_ATTRIBUTE_SHARES_SPACE = 0x02, H5Q_ATTRIBUTE_FLAGS = 0x03 };

/* The pointers lead into the cursor's bytes. */
typedef struct {
    const char *name;
    bool name_is_utf8;
    const h5q_type *type;
    h5q_shape shape;
    const uint8_t *values;
} h5q_attribute_message;

/* The parts of a message after its name, as they are stored but without their padding. */
typedef struct {
    unsigned flags;
    h5q_span type, space, values;
} h5q_attribute_contents;

bool h5q_split_attribute(h5q_cursor c, h5q_attribute_contents *contents);

/* NULL on failure. */
const char *h5q_attribute_name(h5q_cursor c);
bool h5q_decode_attribute(const h5q_address_space *space, h5q_cursor *c, h5q_arena *arena,
                          h5q_attribute_message *attribute);

#endif
