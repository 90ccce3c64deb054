/* Filter 5: only the significant bits of each number, packed. The parameters are a count, a flag that
 * nothing was packed, the number of elements, and a tree that describes the element's type. */
#include "filter/bit_reader.h"
#include "filter/filter.h"

enum { NODE_NUMBER = 1, NODE_ARRAY, NODE_COMPOUND, NODE_BYTES };
enum { IS_UNTOUCHED = 1, ELEMENT_COUNT = 2, TREE = 3, DEEPEST_TREE = 64 };

typedef struct {
    h5q_stage *stage;
    h5q_bit_reader bits;
    size_t next; /* parameter */
} unpacker;

static uint32_t next_value(unpacker *u) {
    return h5q_stage_value(u->stage, u->next++);
}

/* Every node starts with its kind and its size. */
static size_t node_size(const unpacker *u) {
    return h5q_stage_value(u->stage, u->next + 1);
}

static bool unpack_number(unpacker *u, uint8_t *out, size_t size) {
    bool big_endian = next_value(u);
    uint64_t precision = next_value(u), offset = next_value(u);
    if (precision == 0 || offset + precision > 8 * (uint64_t)size) return false;
    for (uint64_t top = offset + precision, bottom; top > offset; top = bottom) {
        uint64_t byte = (top - 1) / 8;
        bottom = h5q_max(offset, 8 * byte);
        out[big_endian ? size - 1 - byte : byte] =
            (uint8_t)(h5q_few_bits(&u->bits, (unsigned)(top - bottom)) << bottom % 8);
    }
    return true;
}

static bool unpack_node(unpacker *u, uint8_t *out, size_t room, unsigned depth);

static bool unpack_repeated(unpacker *u, uint8_t *out, size_t size, unsigned depth) {
    size_t node = u->next, step = node_size(u);
    for (size_t at = 0; at < size; at += step) {
        u->next = node;
        if (!unpack_node(u, out + at, size - at, depth)) return false;
    }
    return true;
}

static bool unpack_members(unpacker *u, uint8_t *out, size_t size, unsigned depth) {
    uint32_t count = next_value(u);
    for (uint32_t i = 0; i < count; i++) {
        size_t offset = next_value(u);
        if (offset >= size || !unpack_node(u, out + offset, size - offset, depth)) return false;
    }
    return count > 0;
}

/* Each node takes at least one bit, so the input bounds the work. */
static bool unpack_node(unpacker *u, uint8_t *out, size_t room, unsigned depth) {
    uint32_t kind = next_value(u), size = next_value(u);
    if (size == 0 || size > room || depth == DEEPEST_TREE || h5q_bits_overrun(&u->bits)) return false;
    switch (kind) {
    case NODE_NUMBER: return unpack_number(u, out, size);
    case NODE_ARRAY: return unpack_repeated(u, out, size, depth + 1);
    case NODE_COMPOUND: return unpack_members(u, out, size, depth + 1);
    case NODE_BYTES:
        for (size_t i = 0; i < size; i++) out[i] = (uint8_t)h5q_few_bits(&u->bits, 8);
        return true;
    default: return false;
    }
}

bool h5q_decode_nbit(h5q_stage *stage) {
    if (h5q_stage_value(stage, IS_UNTOUCHED)) return true;
    unpacker u = {.stage = stage, .bits = {stage->bytes, 0}, .next = TREE};
    uint64_t size = (uint64_t)h5q_stage_value(stage, ELEMENT_COUNT) * node_size(&u);
    uint8_t *out = h5q_stage_output(stage, size);
    if (!out) return false;
    memset(out, 0, size);
    bool unpacked = unpack_repeated(&u, out, size, 0);
    if (h5q_bits_overrun(&u.bits)) return h5q_stage_reject(stage, "the data ends too soon");
    stage->bytes = (h5q_span){out, size};
    return unpacked || h5q_stage_reject(stage, "bad parameters");
}
