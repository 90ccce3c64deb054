#include "core/model/strings.h"

#include "core/model/vlen.h"
#include "core/type/unpadded.h"

#include <stdlib.h>

enum { STRINGS_AT_ONCE = 256, FIRST_BLOCK = 256, LARGEST_BLOCK = 1 << 20 };

typedef struct {
    h5q_heap *heap;
    const h5q_object *array;
    const h5q_type *type;
    h5q_strided elements;
    uint8_t *out;
    size_t out_stride;
    size_t first_lost; /* whose cause is in `err`; SIZE_MAX while none is */
    h5q_error *err;
} fetching;

void h5q_forget_strings(h5q_heap *heap) {
    h5q_arena_free(&heap->strings);
    heap->spare = NULL;
    heap->spare_size = 0;
}

static void put_text(const fetching *f, size_t index, h5q_text text) {
    memcpy(f->out + index * f->out_stride, &text, sizeof text);
}

static void lose(fetching *f, size_t index, const h5q_error *cause) {
    put_text(f, index, (h5q_text){0});
    if (index > f->first_lost) return;
    f->first_lost = index;
    *f->err = *cause;
}

static inline void keep(fetching *f, size_t index, h5q_span stored) {
    h5q_heap *heap = f->heap;
    size_t length = h5q_unpadded_length(f->type, stored.data, stored.size);
    if (length >= heap->spare_size) {
        h5q_error cause;
        size_t size = h5q_max(length + 1, h5q_min(heap->strings.used + FIRST_BLOCK, LARGEST_BLOCK));
        heap->spare = h5q_arena_alloc(&heap->strings, size, h5q_clear(&cause));
        heap->spare_size = heap->spare ? size : 0;
        if (!heap->spare) {
            lose(f, index, &cause);
            return;
        }
    }
    if (length) memcpy(heap->spare, stored.data, length);
    heap->spare[length] = '\0';
    put_text(f, index, (h5q_text){heap->spare, length});
    heap->spare += length + 1;
    heap->spare_size -= length + 1;
}

static const uint8_t *element_at(const fetching *f, size_t index) {
    return f->elements.values + index * f->elements.stride;
}

static uint64_t collection_of(const fetching *f, size_t index) {
    return h5q_decode_variable(f->type, element_at(f, index)).id.collection;
}

/* Fetch the variable strings from `index` up to `end`, in that order. */
static void fetch_stretch(fetching *f, size_t index, size_t end) {
    h5q_span stored[STRINGS_AT_ONCE];
    h5q_error cause;
    while (index < end) {
        h5q_strided next = {element_at(f, index), f->elements.stride, h5q_min(end - index, STRINGS_AT_ONCE)};
        size_t count = h5q_fetch_adjacent_strings(f->heap, f->array, f->type, next, stored, &cause);
        if (!count) lose(f, index++, &cause);
        for (size_t i = 0; i < count; i++) keep(f, index++, stored[i]);
    }
}

/* Whether the strings keep going back to earlier collections, unlike those that were written in order. */
static bool are_scattered(const fetching *f) {
    enum { FEW_STEPS_BACK = 16, STRINGS_PER_STEP_BACK = 4096 };
    size_t steps_back = 0;
    for (uint64_t i = 0, previous = 0; i < f->elements.count; i++) {
        uint64_t collection = collection_of(f, i);
        if (!collection) continue;
        steps_back += collection < previous;
        previous = collection;
    }
    return steps_back > FEW_STEPS_BACK + f->elements.count / STRINGS_PER_STEP_BACK;
}

/* Chain the strings of each collection, and fetch chain by chain, so that each is loaded once however many
 * there are. A link is an index plus 1. False, with nothing fetched, if there is no memory for that. */
static bool fetch_by_collection(fetching *f) {
    h5q_error err;
    h5q_map heads = {0};
    size_t *next = h5q_alloc(h5q_mul(f->elements.count, sizeof *next), h5q_clear(&err));
    for (size_t i = f->elements.count; next && i-- && h5q_ok(&err);) {
        uint64_t collection = collection_of(f, i);
        next[i] = h5q_map_get(&heads, 0, collection);
        h5q_map_put(&heads, 0, collection, i + 1, &err);
    }
    uint64_t unused, collection;
    for (size_t position = 0; next && h5q_ok(&err) && h5q_map_next(&heads, &position, &unused, &collection);)
        for (size_t link = h5q_map_get(&heads, 0, collection); link; link = next[link - 1])
            fetch_stretch(f, link - 1, link);
    h5q_map_free(&heads);
    free(next);
    return h5q_ok(&err);
}

bool h5q_add_strings(h5q_heap *heap, const h5q_object *array, const h5q_type *type, h5q_strided elements,
                     uint8_t *out, size_t out_stride, h5q_error *err) {
    fetching f = {heap, array, type, elements, out, out_stride, SIZE_MAX, err};
    if (!type->is_variable)
        for (size_t i = 0; i < elements.count; i++) keep(&f, i, (h5q_span){element_at(&f, i), type->size});
    else if (!are_scattered(&f) || !fetch_by_collection(&f))
        fetch_stretch(&f, 0, elements.count);
    return f.first_lost == SIZE_MAX;
}

h5q_status h5q_fetch_strings(h5q_heap *heap, const h5q_object *array, const h5q_type *type,
                             const void *elements, size_t stride, size_t count, h5q_text *out,
                             h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    if (type->type_class != H5Q_STRING) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the type is not a string");
        return err->code;
    }
    h5q_forget_strings(heap);
    h5q_add_strings(heap, array, type, (h5q_strided){elements, stride, count}, (uint8_t *)out, sizeof *out,
                    err);
    return err->code;
}
