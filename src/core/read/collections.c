#include "core/read/collections.h"

#include "core/base/map.h"
#include "core/format/indirect.h"
#include "core/read/prefetch.h"
#include "core/type/compiled.h"

#include <stdlib.h>

/* libhdf5 starts a collection at the smaller size, and doubles it up to the larger as it fills. */
enum { SMALLEST_COLLECTION = 4 << 10, LARGEST_DOUBLED = 64 << 10, OBJECT_OVERHEAD = 24 };

/* What the elements tell of one collection. */
typedef struct {
    uint64_t address;
    uint64_t objects, bytes; /* of those that they point at */
    uint64_t highest_index;
} sighting;

typedef struct {
    h5q_vector sightings;
    h5q_map places; /* from an address to its sighting's index plus 1 */
    h5q_error err;
} survey;

static bool note_variables(void *context, const h5q_part *leaf, h5q_strided elements) {
    survey *s = context;
    for (size_t i = 0; i < elements.count; i++) {
        h5q_variable variable = h5q_decode_variable(leaf->type, elements.values + i * elements.stride);
        uint64_t address = variable.id.collection;
        if (!address) continue;
        size_t place = h5q_map_get(&s->places, 0, address);
        if (!place) {
            if (s->sightings.count == H5Q_PREFETCH_EXTENTS) return false;
            sighting *added = h5q_vector_push(&s->sightings, sizeof *added, &s->err);
            if (!added) return false;
            *added = (sighting){.address = address};
            place = s->sightings.count;
            h5q_map_put(&s->places, 0, address, place, &s->err);
        }
        sighting *seen = (sighting *)s->sightings.items + place - 1;
        seen->objects++;
        seen->bytes = h5q_add(seen->bytes, h5q_mul(variable.count, leaf->type->base->size) + OBJECT_OVERHEAD);
        seen->highest_index = h5q_max(seen->highest_index, variable.id.index);
    }
    return true;
}

/* Only a collection's own header has its size. Its other objects are taken to be like those that were seen.
 */
static uint64_t likely_size(const sighting *seen) {
    uint64_t size = h5q_mul(seen->bytes / seen->objects, seen->highest_index);
    uint64_t doubled = SMALLEST_COLLECTION;
    while (doubled < size && doubled < LARGEST_DOUBLED) doubled *= 2;
    return h5q_max(doubled, h5q_min(size, h5q_min(seen->bytes, H5Q_PREFETCH_BYTES)));
}

void h5q_prefetch_collections(const h5q_array *array, const uint8_t *elements, size_t count) {
    survey s = {0};
    h5q_compiled_type *compiled = h5q_compile_type(array->type, h5q_clear(&s.err));
    if (compiled)
        h5q_walk_leaves(compiled->root, (h5q_strided){elements, array->type->size, count},
                        &(h5q_leaf_visitor){H5Q_VARIABLES, note_variables, &s});
    h5q_vector extents = {0};
    for (size_t i = 0; i < s.sightings.count; i++) {
        const sighting *seen = (const sighting *)s.sightings.items + i;
        h5q_add_extent(&extents, seen->address, likely_size(seen));
    }
    h5q_prefetch(array->space, extents.items, extents.count, H5Q_METADATA);
    h5q_vector_free(&extents);
    h5q_vector_free(&s.sightings);
    h5q_map_free(&s.places);
    free(compiled);
}
