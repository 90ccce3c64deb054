/* The attribute message (specification IV.A.2.m). */
#ifndef H5Q_FORMAT_MESSAGE_ATTRIBUTE_H
#define H5Q_FORMAT_MESSAGE_ATTRIBUTE_H

#include "base/arena.h"
#include "format/address_space.h"

/* These point into the cursor's bytes. */
typedef struct {
    const h5q_type *type;
    h5q_shape shape;
    const uint8_t *values;
} h5q_attribute_message;

/* NULL on failure. */
const char *h5q_attribute_name(h5q_cursor c);
bool h5q_decode_attribute(const h5q_address_space *v, h5q_cursor *c, h5q_arena *arena,
                          h5q_attribute_message *attribute);

#endif
