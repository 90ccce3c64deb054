#include "toolkit/recover/marks.h"

#include "cli/text/memory.h"
#include "core/format/btree1.h"
#include "core/format/btree2.h"
#include "core/format/fractal_heap.h"
#include "core/format/local_heap.h"
#include "core/format/superblock.h"
#include "core/format/symbol_table.h"
#include "toolkit/recover/names.h"

#include <stdlib.h>

enum { WINDOW_SIZE = 1 << 20 };

bool sweep_file(h5q_store *store, const h5q_vector *skipped, window_fn *look, void *context, h5q_error *err) {
    uint8_t *window = must_allocate(WINDOW_SIZE + LOOKAHEAD, 1);
    for (uint64_t offset = 0, present; h5q_ok(err) && (present = h5q_store_bytes_from(store, offset));) {
        size_t next = first_extent_after(skipped, offset);
        h5q_extent gap = next < skipped->count ? extent_at(skipped, next) : (h5q_extent){UINT64_MAX, 0};
        if (gap.offset <= offset) {
            offset = end_of(gap);
            continue;
        }
        size_t count = h5q_min(h5q_min(present, gap.offset - offset), WINDOW_SIZE);
        size_t readable = h5q_min(present, count + LOOKAHEAD);
        memset(window + readable, 0, count + LOOKAHEAD - readable);
        if (store->read(store, offset, window, readable, err)) look(context, offset, window, count);
        offset += count;
    }
    free(window);
    return h5q_ok(err);
}

/* Each is followed by a version, or for a version 1 B-tree by its kind. */
static const struct {
    const char *signature;
    size_t byte_count;
    uint8_t bytes[4];
    mark_kind kind;
} patterns[] = {
    {"OHDR", 1, {2}, MARK_HEADER},
    {"OCHK", 0, {0}, MARK_CONTINUATION},
    {H5Q_BTREE1_SIGNATURE, 1, {H5Q_BTREE1_GROUP}, MARK_GROUP_TREE},
    {H5Q_BTREE1_SIGNATURE, 1, {H5Q_BTREE1_CHUNKS}, MARK_CHUNK_TREE},
    {H5Q_SYMBOL_NODE_SIGNATURE, 1, {H5Q_SYMBOL_NODE_VERSION}, MARK_SYMBOL_NODE},
    {H5Q_LOCAL_HEAP_SIGNATURE, 2, {H5Q_LOCAL_HEAP_VERSION, 0}, MARK_LOCAL_HEAP},
    {H5Q_FRACTAL_HEADER_SIGNATURE, 1, {H5Q_FRACTAL_VERSION}, MARK_FRACTAL_HEAP},
    {H5Q_FRACTAL_DIRECT_SIGNATURE, 1, {H5Q_FRACTAL_VERSION}, MARK_DIRECT_BLOCK},
    {H5Q_BTREE2_HEADER_SIGNATURE, 2, {H5Q_BTREE2_VERSION, H5Q_BTREE2_LINK_NAMES}, MARK_NAME_INDEX},
    {"GCOL", 4, {1, 0, 0, 0}, MARK_GLOBAL_HEAP},
    {H5Q_FILE_SIGNATURE, 2, {'\r', '\n'}, MARK_SUPERBLOCK},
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
        while (length < LONGEST_NAME && is_name_byte(name[length])) length++;
        size_t size = h5q_round_up(length + 1, H5Q_LOCAL_HEAP_ALIGNMENT);
        if (length < 1 || h5q_load_le(name + length, (unsigned)(size - length)) != 0) return false;
        if (!is_plausible_name((const char *)name)) return false;
        name += size;
        longest = h5q_max(longest, length);
    }
    return longest > LONGEST_NUMBER;
}

static mark_kind kind_of(const uint8_t *bytes) {
    if (bytes[0] == 0) return bytes[H5Q_LOCAL_HEAP_ALIGNMENT] && is_heap_data(bytes) ? MARK_NAMES : MARK_NONE;
    if (bytes[0] == 1) return is_old_header(bytes) ? MARK_HEADER : MARK_NONE;
    for (size_t i = 0; i < PATTERN_COUNT; i++)
        if (memcmp(bytes, patterns[i].signature, H5Q_SIGNATURE_SIZE) == 0 &&
            memcmp(bytes + H5Q_SIGNATURE_SIZE, patterns[i].bytes, patterns[i].byte_count) == 0)
            return patterns[i].kind;
    return MARK_NONE;
}

static void mark_window(void *context, uint64_t offset, const uint8_t *bytes, size_t count) {
    bool may_start[UINT8_MAX + 1] = {true, true};
    for (size_t i = 0; i < PATTERN_COUNT; i++) may_start[(uint8_t)patterns[i].signature[0]] = true;
    for (size_t i = 0; i < count; i++) {
        mark_kind kind = may_start[bytes[i]] ? kind_of(bytes + i) : MARK_NONE;
        if (kind != MARK_NONE) *(mark *)must_push(context, sizeof(mark)) = (mark){offset + i, kind};
    }
}

bool find_marks(h5q_store *store, const h5q_vector *skipped, h5q_vector *marks, h5q_error *err) {
    return sweep_file(store, skipped, mark_window, marks, err);
}

size_t first_mark_from(const h5q_vector *marks, uint64_t offset) {
    size_t low = 0, high = marks->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (mark_at(marks, middle)->offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* 0 unless a superblock is there. */
static uint64_t size_of_embedded_file(h5q_store *store, uint64_t offset) {
    uint8_t start[H5Q_SMALLEST_USER_BLOCK];
    size_t size = h5q_min(sizeof start, h5q_store_bytes_from(store, offset));
    h5q_error ignored;
    if (!store->read(store, offset, start, size, h5q_clear(&ignored))) return 0;
    h5q_file *file = h5q_open_memory(start, size, NULL, NULL);
    uint64_t expected_size = file ? h5q_describe_file(file)->expected_size : 0;
    h5q_close(file);
    return expected_size;
}

void drop_embedded_marks(h5q_store *store, uint64_t base, h5q_vector *marks, h5q_vector *skipped) {
    mark *all = marks->items;
    uint64_t hidden_end = base;
    size_t kept = 0;
    for (size_t i = 0; i < marks->count; i++) {
        if (all[i].offset < hidden_end) continue;
        if (all[i].kind != MARK_SUPERBLOCK) {
            all[kept++] = all[i];
        } else if (all[i].offset != base) {
            h5q_extent embedded = {all[i].offset, size_of_embedded_file(store, all[i].offset)};
            add_extent(skipped, embedded);
            hidden_end = end_of(embedded);
        }
    }
    merge_extents(skipped);
    marks->count = kept;
}
