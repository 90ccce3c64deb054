/* The one gate through which a file's bytes are parsed. The first failure sticks: after it every read
 * yields zero or NULL, so a decoder needs to look at the error only before a value sizes or seeks. */
#ifndef H5Q_CORE_BASE_CURSOR_H
#define H5Q_CORE_BASE_CURSOR_H

#include "core/base/checked.h"
#include "core/base/memory.h"

#include <string.h>

typedef struct {
    const uint8_t *bytes;
    size_t position, size;
    uint64_t origin;                   /* file offset of bytes[0] */
    unsigned offset_size, length_size; /* the superblock's field widths */
    const char *what;                  /* the structure, for messages */
    const char *truncation;            /* set if the end of a truncated file cut `bytes` short */
    h5q_error *err;
} h5q_cursor;

void h5q_cursor_reject(h5q_cursor *c, const char *problem) __attribute__((cold));
void h5q_cursor_overrun(h5q_cursor *c) __attribute__((cold));
/* For the byte that was just read. */
void h5q_reject_version(h5q_cursor *c, unsigned version) __attribute__((cold));

/* Fail with `problem` unless `holds`. True if nothing has failed so far. */
static inline bool h5q_need(h5q_cursor *c, bool holds, const char *problem) {
    if (!holds) h5q_cursor_reject(c, problem);
    return holds && h5q_ok(c->err);
}

static inline size_t h5q_left(const h5q_cursor *c) {
    return c->size - c->position;
}

/* Whether `count` items of `size` bytes remain; asked before a count sizes an allocation. */
static inline bool h5q_has(h5q_cursor *c, uint64_t count, uint64_t size) {
    bool holds = h5q_mul(count, size) <= h5q_left(c);
    if (!holds) h5q_cursor_overrun(c);
    return holds && h5q_ok(c->err);
}

static inline const uint8_t *h5q_take(h5q_cursor *c, uint64_t size) {
    if (!h5q_has(c, 1, size)) return NULL;
    c->position += size;
    return c->bytes + c->position - size;
}

static inline void h5q_skip(h5q_cursor *c, uint64_t size) {
    h5q_take(c, size);
}

/* A little-endian number of up to 8 bytes that are known to be there. */
static inline uint64_t h5q_load_le(const uint8_t *bytes, unsigned width) {
    uint64_t value = 0;
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && __builtin_constant_p(width)) {
        memcpy(&value, bytes, width);
    } else if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && width == 8) {
        memcpy(&value, bytes, 8);
    } else {
        for (unsigned i = 0; i < width; i++) value |= (uint64_t)bytes[i] << (8 * i);
    }
    return value;
}

static inline void h5q_store_le(uint8_t *bytes, unsigned width, uint64_t value) {
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && __builtin_constant_p(width) && width <= sizeof value)
        memcpy(bytes, &value, width);
    else
        for (unsigned i = 0; i < width; i++, value >>= 8) bytes[i] = (uint8_t)value;
}

uint64_t h5q_wide_uint(h5q_cursor *c, unsigned width);

/* A little-endian field. */
static inline uint64_t h5q_uint(h5q_cursor *c, unsigned width) {
    if (width > 8) return h5q_wide_uint(c, width);
    const uint8_t *bytes = h5q_take(c, width);
    return bytes ? h5q_load_le(bytes, width) : 0;
}

static inline unsigned h5q_u8(h5q_cursor *c) {
    return (unsigned)h5q_uint(c, 1);
}

static inline unsigned h5q_u16(h5q_cursor *c) {
    return (unsigned)h5q_uint(c, 2);
}

static inline uint32_t h5q_u32(h5q_cursor *c) {
    return (uint32_t)h5q_uint(c, 4);
}

static inline uint64_t h5q_u64(h5q_cursor *c) {
    return h5q_uint(c, 8);
}

/* A field in which all ones means undefined or unlimited; that becomes UINT64_MAX at any width. */
static inline uint64_t h5q_uint_or_none(h5q_cursor *c, unsigned width) {
    uint64_t value = h5q_uint(c, width);
    return value == h5q_low_bits(8 * width) ? UINT64_MAX : value;
}

static inline uint64_t h5q_address(h5q_cursor *c) {
    return h5q_uint_or_none(c, c->offset_size);
}

static inline uint64_t h5q_length(h5q_cursor *c) {
    return h5q_uint(c, c->length_size);
}

bool h5q_signature(h5q_cursor *c, const char signature[4]);

/* A one-byte version that must lie in [oldest, newest]. */
static inline unsigned h5q_version_byte(h5q_cursor *c, unsigned oldest, unsigned newest) {
    unsigned version = h5q_u8(c);
    if (version >= oldest && version <= newest) return version;
    h5q_reject_version(c, version);
    return oldest;
}

/* A NUL-terminated string, padded to a multiple of `alignment` bytes; "" after a failure. */
const char *h5q_string(h5q_cursor *c, unsigned alignment);

/* A cursor over the next `size` bytes, which `c` skips. */
static inline h5q_cursor h5q_subcursor(h5q_cursor *c, uint64_t size, const char *what) {
    h5q_cursor part = *c;
    part.origin = h5q_add(c->origin, c->position);
    part.bytes = h5q_take(c, size);
    part.position = 0;
    part.size = part.bytes ? size : 0;
    part.what = what;
    part.truncation = NULL;
    return part;
}

#endif
