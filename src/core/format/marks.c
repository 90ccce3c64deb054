#include "core/format/marks.h"

#include "core/format/btree1.h"
#include "core/format/btree2.h"
#include "core/format/fractal_heap.h"
#include "core/format/name_heap.h"
#include "core/format/superblock.h"
#include "core/format/symbol_table.h"

/* The `bytes` that follow each signature are a version or, for a version 1 B-tree, its kind. */
static const struct {
    const char *signature;
    size_t byte_count;
    uint8_t bytes[4];
    h5q_mark_kind kind;
} patterns[] = {
    {"OHDR", 1, {2}, H5Q_MARK_HEADER},
    {"OCHK", 0, {0}, H5Q_MARK_CONTINUATION},
    {H5Q_BTREE1_SIGNATURE, 1, {H5Q_BTREE1_GROUP}, H5Q_MARK_GROUP_TREE},
    {H5Q_BTREE1_SIGNATURE, 1, {H5Q_BTREE1_CHUNKS}, H5Q_MARK_CHUNK_TREE},
    {H5Q_SYMBOL_NODE_SIGNATURE, 1, {H5Q_SYMBOL_NODE_VERSION}, H5Q_MARK_SYMBOL_NODE},
    {H5Q_LOCAL_HEAP_SIGNATURE, 2, {H5Q_LOCAL_HEAP_VERSION, 0}, H5Q_MARK_LOCAL_HEAP},
    {H5Q_FRACTAL_HEADER_SIGNATURE, 1, {H5Q_FRACTAL_VERSION}, H5Q_MARK_FRACTAL_HEAP},
    {H5Q_FRACTAL_DIRECT_SIGNATURE, 1, {H5Q_FRACTAL_VERSION}, H5Q_MARK_DIRECT_BLOCK},
    {H5Q_BTREE2_HEADER_SIGNATURE, 2, {H5Q_BTREE2_VERSION, H5Q_BTREE2_LINK_NAMES}, H5Q_MARK_NAME_INDEX},
    {"GCOL", 4, {1, 0, 0, 0}, H5Q_MARK_GLOBAL_HEAP},
    {H5Q_FILE_SIGNATURE, 2, {'\r', '\n'}, H5Q_MARK_SUPERBLOCK},
};

enum { PATTERN_COUNT = sizeof patterns / sizeof *patterns };

/* A version 1 header has no signature. Its prefix and that of its first message must be plausible. */
static bool is_old_header(const uint8_t *bytes) {
    enum { MOST_LINKS = 1 << 24, LARGEST_FIRST_BLOCK = 1 << 18 };
    enum {
        COUNT_AT = 2,
        LINKS_AT = 4,
        SIZE_AT = 8,
        PADDING_AT = 12,
        TYPE_AT = 16,
        BODY_SIZE_AT = 18,
        RESERVED_AT = 21
    };
    if (bytes[1] != 0 || h5q_load_le(bytes + PADDING_AT, H5Q_HEADER_1_PADDING) != 0) return false;
    uint64_t size = h5q_load_le(bytes + SIZE_AT, 4), body_size = h5q_load_le(bytes + BODY_SIZE_AT, 2);
    return h5q_load_le(bytes + COUNT_AT, 2) > 0 && h5q_load_le(bytes + LINKS_AT, 4) < MOST_LINKS &&
           size % H5Q_HEADER_1_ALIGNMENT == 0 && size <= LARGEST_FIRST_BLOCK &&
           h5q_load_le(bytes + TYPE_AT, 2) < H5Q_MESSAGE_TYPES && body_size > 0 &&
           body_size % H5Q_HEADER_1_ALIGNMENT == 0 && body_size + H5Q_MESSAGE_1_PREFIX <= size &&
           h5q_load_le(bytes + RESERVED_AT, H5Q_MESSAGE_1_RESERVED) == 0;
}

/* A local heap's data starts with an empty name, and pads each name with zeros to a multiple of 8 bytes. */
static bool is_heap_data(const uint8_t *bytes) {
    enum {
        LEAST_NAMES = 2,
        LONGEST_NAME = 256,
        LONGEST_NUMBER = 2 /* small integers look like short names */
    };
    if (h5q_load_le(bytes, H5Q_LOCAL_HEAP_ALIGNMENT) != 0) return false;
    const uint8_t *name = bytes + H5Q_LOCAL_HEAP_ALIGNMENT;
    size_t longest = 0;
    for (unsigned i = 0; i < LEAST_NAMES; i++) {
        size_t length = 0;
        while (length < LONGEST_NAME && h5q_is_name_byte(name[length])) length++;
        size_t size = h5q_round_up(length + 1, H5Q_LOCAL_HEAP_ALIGNMENT);
        if (length < 1 || h5q_load_le(name + length, (unsigned)(size - length)) != 0) return false;
        if (!h5q_is_plausible_name((const char *)name)) return false;
        name += size;
        longest = h5q_max(longest, length);
    }
    return longest > LONGEST_NUMBER;
}

static h5q_mark_kind kind_of(const uint8_t *bytes) {
    if (bytes[0] == 0)
        return bytes[H5Q_LOCAL_HEAP_ALIGNMENT] && is_heap_data(bytes) ? H5Q_MARK_NAMES : H5Q_MARK_NONE;
    if (bytes[0] == 1) return is_old_header(bytes) ? H5Q_MARK_HEADER : H5Q_MARK_NONE;
    for (size_t i = 0; i < PATTERN_COUNT; i++)
        if (memcmp(bytes, patterns[i].signature, H5Q_SIGNATURE_SIZE) == 0 &&
            memcmp(bytes + H5Q_SIGNATURE_SIZE, patterns[i].bytes, patterns[i].byte_count) == 0)
            return patterns[i].kind;
    return H5Q_MARK_NONE;
}

void h5q_add_marks(h5q_vector *marks, uint64_t offset, const uint8_t *bytes, size_t count, h5q_error *err) {
    bool may_start[UINT8_MAX + 1] = {true, true};
    for (size_t i = 0; i < PATTERN_COUNT; i++) may_start[(uint8_t)patterns[i].signature[0]] = true;
    for (size_t i = 0; i < count; i++) {
        h5q_mark_kind kind = may_start[bytes[i]] ? kind_of(bytes + i) : H5Q_MARK_NONE;
        if (kind != H5Q_MARK_NONE)
            h5q_vector_add(marks, &(h5q_mark){offset + i, kind}, sizeof(h5q_mark), err);
    }
}

size_t h5q_first_mark_from(const h5q_vector *marks, uint64_t offset) {
    size_t low = 0, high = marks->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (h5q_mark_at(marks, middle)->offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
