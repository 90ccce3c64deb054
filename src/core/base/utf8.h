/* Telling UTF-8 from other bytes. */
#ifndef H5Q_CORE_BASE_UTF8_H
#define H5Q_CORE_BASE_UTF8_H

#include <stddef.h>
#include <stdint.h>

/* A byte that is not UTF-8 stands as this plus its value, as with Python's "surrogateescape". */
enum { STRAY_BYTES = 0xdc00 };

/* Decode the first of `size` bytes' characters and return its length. If it is not well-formed, return 0
 * and give its first byte. */
static inline size_t decode_utf8(const uint8_t *bytes, size_t size, uint32_t *character) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *character = bytes[0];
    if (bytes[0] < 0x80) return 1;
    size_t length = bytes[0] < 0xc0 ? 0 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : bytes[0] < 0xf8 ? 4 : 0;
    if (!length || length > size) return 0;
    uint32_t code = bytes[0] & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if (bytes[i] >> 6 != 2) return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return 0;
    *character = code;
    return length;
}

#endif
