/* The datatype message (specification IV.A.2.d). */
#ifndef H5Q_FORMAT_MESSAGE_DATATYPE_H
#define H5Q_FORMAT_MESSAGE_DATATYPE_H

#include "base/arena.h"
#include "format/address_space.h"

#define H5Q_HOST_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? H5Q_BIG_ENDIAN : H5Q_LITTLE_ENDIAN)

/* Decode a type, following it first if it is `shared`. Names point into the cursor's bytes. Every member
 * and bit field of the result lies within its element. */
const h5q_type *h5q_decode_datatype(const h5q_address_space *v, h5q_cursor *c, bool shared, h5q_arena *arena);

#endif
