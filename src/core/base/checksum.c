#include "core/base/checksum.h"

static inline uint32_t rotate(uint32_t x, unsigned bits) {
    return x << bits | x >> (32 - bits);
}

static inline void mix(uint32_t *x, uint32_t *y, uint32_t z, unsigned bits) {
    *x = (*x - *y) ^ rotate(*y, bits);
    *y += z;
}

static inline void fold(uint32_t *x, uint32_t y, unsigned bits) {
    *x = (*x ^ y) - rotate(y, bits);
}

static inline uint32_t word(const uint8_t *bytes) {
    return (uint32_t)h5q_load_le(bytes, 4);
}

uint32_t h5q_lookup3(const void *bytes, size_t size) {
    const uint8_t *next = bytes;
    uint32_t a = 0xdeadbeef + (uint32_t)size, b = a, c = a;
    if (size == 0) return c;
    for (; size > 12; size -= 12, next += 12) {
        a += word(next), b += word(next + 4), c += word(next + 8);
        mix(&a, &c, b, 4), mix(&b, &a, c, 6), mix(&c, &b, a, 8);
        mix(&a, &c, b, 16), mix(&b, &a, c, 19), mix(&c, &b, a, 4);
    }
    uint8_t tail[12] = {0};
    memcpy(tail, next, size); /* NOLINT(clang-analyzer-core.NonNullParamChecker): the pointer is NULL only if
                                 the size is 0 */
    a += word(tail), b += word(tail + 4), c += word(tail + 8);
    fold(&c, b, 14), fold(&a, c, 11), fold(&b, a, 25), fold(&c, b, 16);
    fold(&a, c, 4), fold(&b, a, 14), fold(&c, b, 24);
    return c;
}

bool h5q_checksum(h5q_cursor *c) {
    size_t covered = c->position;
    uint32_t stored = h5q_u32(c);
    if (!h5q_ok(c->err)) return false;
    return h5q_checksums_match(stored, h5q_lookup3(c->bytes, covered)) ||
           h5q_fail(c->err, H5Q_CORRUPT, c->origin, "%s: wrong checksum", c->what);
}

bool h5q_trailing_checksum(h5q_cursor *c) {
    if (!h5q_has(c, 1, 4)) return false;
    h5q_cursor end = *c;
    end.position = c->size - 4;
    c->size -= 4;
    return h5q_checksum(&end);
}
