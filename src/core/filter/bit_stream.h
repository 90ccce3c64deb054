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

/* A writer stores whole words, so it needs this much room after its last bit. */
enum { H5Q_BIT_WRITER_SLACK = sizeof(uint64_t) };

/* Into bytes that are known to be enough. Set the first field, and zero the rest. */
typedef struct {
    uint8_t *bytes;
    uint64_t position; /* in bits */
    uint64_t latest;   /* the bits that were written last */
} h5q_bit_writer;

/* Up to 32 bits. The rest of the byte at the new position is zeroed. */
static inline void h5q_put_few_bits(h5q_bit_writer *w, uint64_t value, unsigned count) {
    w->latest = w->latest << count | (value & ((UINT64_C(1) << count) - 1));
    uint64_t word = w->latest << 1 << (63 - count - w->position % 8);
    h5q_store_le(w->bytes + w->position / 8, sizeof word, __builtin_bswap64(word));
    w->position += count;
}

/* The low `count` bits of `value`, up to 64. */
static inline void h5q_put_bits(h5q_bit_writer *w, uint64_t value, unsigned count) {
    if (count > 32) {
        h5q_put_few_bits(w, value >> 32, count - 32);
        count = 32;
    }
    h5q_put_few_bits(w, value, count);
}

#endif
