#include "core/base/map.h"

#include "core/base/memory.h"

#include <stdlib.h>

struct h5q_map_slot {
    uint64_t major, minor, value;
};

static size_t hash_of(uint64_t major, uint64_t minor) {
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = (major * golden_ratio + minor) * golden_ratio;
    return (size_t)(hash ^ hash >> 32);
}

static struct h5q_map_slot *probe(const h5q_map *map, uint64_t major, uint64_t minor) {
    for (size_t i = hash_of(major, minor);; i++) {
        struct h5q_map_slot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->value || (slot->major == major && slot->minor == minor)) return slot;
    }
}

static bool grow(h5q_map *map, h5q_error *err) {
    h5q_map larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16};
    larger.slots = h5q_alloc_zeroed(larger.capacity, sizeof *larger.slots, err);
    if (!larger.slots) return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value) *probe(&larger, map->slots[i].major, map->slots[i].minor) = map->slots[i];
    free(map->slots);
    *map = larger;
    return true;
}

uint64_t h5q_map_get(const h5q_map *map, uint64_t major, uint64_t minor) {
    return map->count ? probe(map, major, minor)->value : 0;
}

bool h5q_map_put(h5q_map *map, uint64_t major, uint64_t minor, uint64_t value, h5q_error *err) {
    if (map->count >= map->capacity / 4 * 3 && !grow(map, err)) return false;
    struct h5q_map_slot *slot = probe(map, major, minor);
    map->count += !slot->value;
    *slot = (struct h5q_map_slot){major, minor, value};
    return true;
}

bool h5q_map_add(h5q_map *map, uint64_t major, uint64_t minor, h5q_error *err) {
    return !h5q_map_get(map, major, minor) && h5q_map_put(map, major, minor, 1, err);
}

bool h5q_map_next(const h5q_map *map, size_t *position, uint64_t *major, uint64_t *minor) {
    while (*position < map->capacity) {
        const struct h5q_map_slot *slot = &map->slots[(*position)++];
        *major = slot->major;
        *minor = slot->minor;
        if (slot->value) return true;
    }
    return false;
}

/* A search ends at the first empty slot, so each later key that could have used the emptied slot moves there.
 */
void h5q_map_remove(h5q_map *map, uint64_t major, uint64_t minor) {
    struct h5q_map_slot *found = map->count ? probe(map, major, minor) : NULL;
    if (!found || !found->value) return;
    size_t mask = map->capacity - 1, empty = (size_t)(found - map->slots);
    for (size_t i = (empty + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
        size_t home = hash_of(map->slots[i].major, map->slots[i].minor);
        if (((i - home) & mask) < ((i - empty) & mask)) continue;
        map->slots[empty] = map->slots[i];
        empty = i;
    }
    map->slots[empty].value = 0;
    map->count--;
}

void h5q_map_free(h5q_map *map) {
    free(map->slots);
    *map = (h5q_map){0};
}
