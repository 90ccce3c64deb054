/* A dense group gives its links in the order of their hashes, and a million names outgrow the processor's
 * caches. So what is sorted is 8 bytes of each name at a time, which are kept side by side. */
#include "core/model/name_order.h"

#include <stdlib.h>
#include <string.h>

/* Few names are compared whole, and so are those that share a long start, which bounds the recursion. */
enum { FEWEST_KEYED = 16, LONGEST_KEYED = 256 };

typedef struct {
    uint64_t bytes; /* 8 of the name, the first of them highest */
    const h5q_item *item;
} sort_key;

static bool is_sorted(const h5q_item *items, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (strcmp(items[i - 1].entry.name, items[i].entry.name) > 0) return false;
    return true;
}

static uint64_t leading_bytes(const char *text) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes = bytes << 8 | (uint8_t)*text;
        if (*text) text++;
    }
    return bytes;
}

static int by_place(const sort_key *a, const sort_key *b) {
    return (a->item > b->item) - (a->item < b->item);
}

static int by_bytes(const void *left, const void *right) {
    const sort_key *a = left, *b = right;
    return a->bytes != b->bytes ? h5q_compare(a->bytes, b->bytes) : by_place(a, b);
}

static int by_whole_name(const void *left, const void *right) {
    const sort_key *a = left, *b = right;
    int order = strcmp(a->item->entry.name, b->item->entry.name);
    return order ? order : by_place(a, b);
}

/* The names have the same first `shared` bytes. */
static void sort_keys(sort_key *keys, size_t count, size_t shared) {
    if (count < FEWEST_KEYED || shared == LONGEST_KEYED) {
        qsort(keys, count, sizeof *keys, by_whole_name);
        return;
    }
    for (size_t i = 0; i < count; i++) keys[i].bytes = leading_bytes(keys[i].item->entry.name + shared);
    h5q_vector_sort(&(h5q_vector){keys, count, count}, sizeof *keys, by_bytes);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && keys[end].bytes == keys[first].bytes) end++;
        bool names_go_on = keys[first].bytes & UINT8_MAX;
        if (end - first > 1 && names_go_on) sort_keys(keys + first, end - first, shared + sizeof keys->bytes);
    }
}

/* Move each item to the place of its key, one cycle at a time, as a copy of all would double the memory. */
static void follow_keys(h5q_item *items, sort_key *keys, size_t count) {
    for (size_t start = 0; start < count; start++) {
        h5q_item displaced = items[start];
        for (size_t place = start; keys[place].item;) {
            size_t source = (size_t)(keys[place].item - items);
            items[place] = source == start ? displaced : items[source];
            keys[place].item = NULL;
            place = source;
        }
    }
}

bool h5q_sort_by_name(h5q_item *items, size_t count, h5q_error *err) {
    if (is_sorted(items, count)) return true;
    sort_key *keys = h5q_alloc(h5q_mul(count, sizeof *keys), err);
    if (!keys) return false;
    for (size_t i = 0; i < count; i++) keys[i].item = &items[i];
    sort_keys(keys, count, 0);
    follow_keys(items, keys, count);
    free(keys);
    return true;
}
