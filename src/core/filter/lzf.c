/* Filter 32000: a bare LZF stream. */
#include "core/filter/filter.h"

#ifdef H5Q_LIBLZF
#include "core/base/shared_library.h"

#include <errno.h>
#include <limits.h>
#include <lzf.h>

#define FUNCTIONS(F) F(lzf_decompress)
H5Q_SHARED_LIBRARY(lzf, H5Q_LIBLZF, FUNCTIONS);

static bool load(const h5q_filter *filter, h5q_error *err) {
    (void)filter;
    return h5q_load_library(&lzf_library, err);
}

static bool decode(h5q_stage *stage) {
    h5q_span in = stage->bytes;
    /* liblzf reads the first byte before it looks at the size. */
    if (in.size == 0 || in.size > UINT_MAX) return h5q_stage_damaged(stage);
    unsigned room = (unsigned)h5q_min(stage->limit, UINT_MAX);
    uint8_t *out = h5q_stage_output(stage, room);
    if (!out) return false;
    unsigned size = lzf.lzf_decompress(in.data, (unsigned)in.size, out, room);
    if (size == 0) return errno == E2BIG ? h5q_stage_overflow(stage) : h5q_stage_damaged(stage);
    stage->bytes = (h5q_span){out, size};
    return true;
}

/* liblzf's compressor starts from a table that it never clears, so its output depends on what the thread did
 * before. A file must not, so we compress here. A stream is made of two kinds of item:
 *
 *     literals   the count less 1, below 32, then the bytes
 *     match      3 bits of the length less 2 and the top 5 of the distance less 1; if those 3 are all ones,
 *                a byte to add to the length; the low byte of the distance */
enum { MOST_LITERALS = 32, SHORTEST_MATCH = 3, LONG_MATCH = 7, LONGEST_MATCH = 264, FARTHEST = 8192 };
enum { LENGTH_SHIFT = 5, HASH_BITS = 14 };

static uint8_t *put_literals(uint8_t *out, const uint8_t *bytes, size_t count) {
    for (size_t done = 0, run; done < count; done += run, out += run) {
        run = h5q_min(count - done, MOST_LITERALS);
        *out++ = (uint8_t)(run - 1);
        memcpy(out, bytes + done, run);
    }
    return out;
}

static uint8_t *put_match(uint8_t *out, size_t length, size_t distance) {
    length -= SHORTEST_MATCH - 1;
    distance--;
    *out++ = (uint8_t)(h5q_min(length, LONG_MATCH) << LENGTH_SHIFT | distance >> CHAR_BIT);
    if (length >= LONG_MATCH) *out++ = (uint8_t)(length - LONG_MATCH);
    *out++ = (uint8_t)distance;
    return out;
}

/* The three bytes at `at`, which a fourth must follow. */
static uint32_t three_at(const uint8_t *bytes, size_t at) {
    return (uint32_t)h5q_load_le(bytes + at, sizeof(uint32_t)) & 0xffffff;
}

/* Where the three bytes at `at` may have been seen last. It notes that they are seen here. */
static size_t exchange_place(uint32_t *places, const uint8_t *bytes, size_t at) {
    const uint32_t golden_ratio = 0x9e3779b1;
    uint32_t *slot = &places[three_at(bytes, at) * golden_ratio >> (32 - HASH_BITS)], before = *slot;
    *slot = (uint32_t)at;
    return before;
}

/* Most matches are short, and there the processor runs ahead best with a branch for each byte. */
static size_t match_length(const uint8_t *earlier, const uint8_t *bytes, size_t longest) {
    size_t length = SHORTEST_MATCH;
    for (; length < h5q_min(longest, sizeof(uint64_t)); length++)
        if (earlier[length] != bytes[length]) return length;
    for (; length + sizeof(uint64_t) <= longest; length += sizeof(uint64_t)) {
        uint64_t difference =
            h5q_load_le(earlier + length, sizeof difference) ^ h5q_load_le(bytes + length, sizeof difference);
        if (difference) return length + (size_t)__builtin_ctzll(difference) / CHAR_BIT;
    }
    while (length < longest && earlier[length] == bytes[length]) length++;
    return length;
}

/* As h5py does, it declines data that it cannot shrink. */
static bool encode(h5q_stage *stage) {
    h5q_span in = stage->bytes;
    uint8_t *start =
        in.size <= UINT_MAX ? h5q_stage_output(stage, in.size + in.size / MOST_LITERALS + 1) : NULL;
    uint32_t *places = start ? (void *)h5q_stage_workspace(stage, sizeof *places << HASH_BITS) : NULL;
    if (!places) return false;
    memset(places, 0, sizeof *places << HASH_BITS);
    uint8_t *out = start;
    size_t done = 0;
    for (size_t at = 1; at + SHORTEST_MATCH < in.size; at = h5q_max(at + 1, done)) {
        size_t before = exchange_place(places, in.data, at);
        /* In noise the distance is hard to predict and the bytes are not, so they are tested first. */
        if (three_at(in.data, before) != three_at(in.data, at) || at - before > FARTHEST) continue;
        size_t length = match_length(in.data + before, in.data + at, h5q_min(in.size - at, LONGEST_MATCH));
        out = put_match(put_literals(out, in.data + done, at - done), length, at - before);
        done = at + length;
        if (done + SHORTEST_MATCH <= in.size) exchange_place(places, in.data, done - 1);
    }
    size_t size = (size_t)(put_literals(out, in.data + done, in.size - done) - start);
    if (size < in.size) stage->bytes = (h5q_span){start, size};
    return size < in.size;
}

const h5q_codec h5q_lzf = {load, decode, encode};
#else
const h5q_codec h5q_lzf = {0};
#endif

const char *h5q_fit_lzf(h5q_fitting *fitting) {
    enum { FILTER_VERSION = 4, LZF_FORMAT = 0x0105 };
    fitting->values[0] = FILTER_VERSION;
    fitting->values[1] = LZF_FORMAT;
    fitting->values[2] = (uint32_t)(fitting->data->chunk_elements * fitting->data->type->size);
    fitting->count = 3;
    return NULL;
}
