/* A stream of bit fields, most significant bit first, as n-bit and scale-offset pack them. */
#ifndef H5Q_CORE_FILTER_BIT_STREAM_H
#define H5Q_CORE_FILTER_BIT_STREAM_H

#include "core/base/cursor.h"

typedef struct {
    h5q_span bytes;
    uint64_t position; /* in bits */
} h5q_bit_reader;

static inline bool h5q_bits_overrun(const h5q_bit_reader *r) {
    return r->position > 8 * (uint64_t)r->bytes.size;
}

/* Up to 32 bits; zeros past the end. */
static inline uint64_t h5q_few_bits(h5q_bit_reader *r, unsigned count) {
    uint64_t first = r->position / 8, window = 0;
    if (first + 8 <= r->bytes.size)
        window = h5q_load_le(r->bytes.data + first, 8);
    else if (first < r->bytes.size)
        window = h5q_load_le(r->bytes.data + first, (unsigned)(r->bytes.size - first));
    window = __builtin_bswap64(window) << r->position % 8;
    r->position += count;
    return window >> 1 >> (63 - count);
}

/* Up to 64 bits. */
static inline uint64_t h5q_bits(h5q_bit_reader *r, unsigned count) {
    if (count <= 32) return h5q_few_bits(r, count);
    uint64_t high = h5q_few_bits(r, count - 32);
    return high << 32 | h5q_few_bits(r, 32);
}

/* Into bytes that are zeroed, and known to be enough. */
typedef struct {
    uint8_t *bytes;
    uint64_t position; /* in bits */
} h5q_bit_writer;

/* The low `count` bits of `value`. */
static inline void h5q_put_bits(h5q_bit_writer *w, uint64_t value, unsigned count) {
    while (count > 0) {
        unsigned room = 8 - w->position % 8, taken = (unsigned)h5q_min(room, count);
        count -= taken;
        w->bytes[w->position / 8] |= (uint8_t)((value >> count & h5q_low_bits(taken)) << (room - taken));
        w->position += taken;
    }
}

#endif
