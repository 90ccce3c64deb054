/* The datatype message (specification IV.A.2.d).
 *
 *     1  version, 1 to 5, in the high half; class in the low half
 *     3  bits, whose meaning depends on the class
 *     4  size of an element
 *
 * The properties of the class follow. A "type" among them is a whole datatype message.
 *
 *     integer, bitfield   2 bit offset, 2 precision
 *     float               the same, then 1 each for the position and size of the exponent and of the
 *                         mantissa, and 4 for the exponent's bias
 *     time                2 precision
 *     string, reference   none
 *     opaque              the tag, padded to a multiple of 8
 *     compound            for each member: its name, its offset, its type
 *     enum                the base type, all the names, all the values
 *     variable-length     the base type
 *     array               1 rank, 4 for each dimension, the base type
 *     complex             the type of each part
 *
 * Before version 3, names are padded to a multiple of 8, a member's offset has 4 bytes rather than the
 * fewest that hold the compound's size, and an array has 3 reserved bytes after its rank and an unused
 * permutation after its dimensions. In version 1, a member's offset is followed by 1 byte of rank, 11 unused
 * bytes and four dimensions. */
#ifndef H5Q_CORE_FORMAT_MESSAGE_DATATYPE_H
#define H5Q_CORE_FORMAT_MESSAGE_DATATYPE_H

#include "core/base/arena.h"
#include "core/format/address_space.h"

#define H5Q_HOST_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? H5Q_BIG_ENDIAN : H5Q_LITTLE_ENDIAN)

enum {
    H5Q_PACKED_DATATYPE = 3, /* the first version without padding, and with the VAX byte order */
    H5Q_ANY_REFERENCE_DATATYPE = 4,
    H5Q_COMPLEX_DATATYPE = 5,
    H5Q_NEWEST_DATATYPE = 5,
    H5Q_TYPE_BITS_SIZE = 3,
    H5Q_TYPE_NAME_ALIGNMENT = 8,
    H5Q_OLD_ARRAY_RESERVED = 3,
    H5Q_MEMBER_1_UNUSED = 11,
    H5Q_MEMBER_1_DIMS = 4
};

/* The bits of each class. */
enum {
    H5Q_TYPE_BIG_ENDIAN = 0x01, /* numbers */
    H5Q_TYPE_PADS_LOW = 0x02,
    H5Q_TYPE_PADS_HIGH = 0x04,
    H5Q_TYPE_SIGNED = 0x08,      /* integer */
    H5Q_TYPE_PADS_INSIDE = 0x08, /* float */
    H5Q_TYPE_LEADING_SHIFT = 4,
    H5Q_TYPE_LEADING_MASK = 0x03,
    H5Q_TYPE_VAX_ORDER = 0x40, /* together with H5Q_TYPE_BIG_ENDIAN */
    H5Q_TYPE_SIGN_SHIFT = 8,
    H5Q_TYPE_TAG_SIZE = 0xff,       /* opaque */
    H5Q_TYPE_MEMBER_COUNT = 0xffff, /* compound and enum */
    H5Q_TYPE_COMPLEX_FORM = 0x07,
    H5Q_TYPE_COMPLEX_RECTANGULAR = 0x01
};

/* The other classes have fields of four bits, from the lowest. A string: padding and character set. A
 * variable-length type: its kind, then those of a string. A reference: its kind and its encoding. */
enum { H5Q_NIBBLE = 4, H5Q_NIBBLE_MASK = 0x0f };
enum { H5Q_VARIABLE_SEQUENCE, H5Q_VARIABLE_STRING };
enum { H5Q_LAST_REFERENCE_KIND = 4, H5Q_REFERENCE_ENCODING = 1 };

/* The character sets of strings, and of the names of links and attributes. */
enum { H5Q_ASCII, H5Q_UTF8 };

/* Decode a type, following it first if it is `shared`. Names point into the cursor's bytes. Every member
 * and bit field of the result lies within its element, and none overlaps another. */
const h5q_type *h5q_decode_datatype(const h5q_address_space *space, h5q_cursor *c, bool shared,
                                    h5q_arena *arena);

#endif
