/* The public calls that fetch variable-length values and references, over a cache of heap collections. */
#include "format/global_heap.h"
#include "format/indirect.h"
#include "model/external_file.h"
#include "model/object.h"

#include <stdlib.h>

enum { CACHED_COLLECTIONS = 128, CACHED_BYTES = 8 << 20, PASSING_COLLECTIONS = 4 };

typedef struct {
    const h5q_file *file; /* NULL if the entry is not valid */
    h5q_collection collection;
} cached_collection;

struct h5q_heap {
    h5q_file_set *set;
    cached_collection *cache[CACHED_COLLECTIONS];
    uint64_t seen[CACHED_COLLECTIONS]; /* the address that each slot was last asked for */
    cached_collection passing[PASSING_COLLECTIONS];
    size_t passed;
    const cached_collection *last;
    uint64_t cached_bytes;
    h5q_arena arena; /* what the last call returned, if it is not in the cache */
    h5q_reference reference;
};

h5q_heap *h5q_open_heap(h5q_file *file, h5q_error *error) {
    h5q_error spare;
    h5q_heap *heap = h5q_alloc_zeroed(1, sizeof *heap, h5q_begin(error, &spare));
    if (!heap) return NULL;
    heap->set = file->set;
    heap->arena.budget = file->set->options.max_heap_bytes;
    return heap;
}

static void empty_cache(h5q_heap *heap) {
    for (size_t i = 0; i < CACHED_COLLECTIONS; i++) {
        if (heap->cache[i]) h5q_free_collection(&heap->cache[i]->collection);
        free(heap->cache[i]);
        heap->cache[i] = NULL;
    }
    heap->cached_bytes = 0;
}

void h5q_close_heap(h5q_heap *heap) {
    if (!heap) return;
    empty_cache(heap);
    for (size_t i = 0; i < PASSING_COLLECTIONS; i++) h5q_free_collection(&heap->passing[i].collection);
    h5q_arena_free(&heap->arena);
    free(heap);
}

static bool holds(const cached_collection *entry, const h5q_file *file, uint64_t address) {
    return entry && entry->file == file && entry->collection.address == address;
}

static const cached_collection *load_into(cached_collection *entry, const h5q_file *file, uint64_t address,
                                          h5q_error *err) {
    entry->file = h5q_load_collection(&file->space, address, &entry->collection, err) ? file : NULL;
    return entry->file ? entry : NULL;
}

/* They take turns, but a large buffer is used again, so that there is never a second. */
static cached_collection *next_passing(h5q_heap *heap) {
    cached_collection *entry = &heap->passing[heap->passed % PASSING_COLLECTIONS];
    if (entry->collection.bytes.capacity > CACHED_BYTES / PASSING_COLLECTIONS) return entry;
    return &heap->passing[++heap->passed % PASSING_COLLECTIONS];
}

/* A collection is cached only when it is loaded a second time. Values that are read in the order in which
 * they were written pass through a few buffers, which stay in the core's cache. */
static const cached_collection *load_collection(h5q_heap *heap, const h5q_file *file, uint64_t address,
                                                h5q_error *err) {
    size_t index = (address * UINT64_C(0x9e3779b97f4a7c15) >> 32) % CACHED_COLLECTIONS;
    cached_collection **slot = &heap->cache[index];
    if (holds(*slot, file, address)) return *slot;
    for (size_t i = 0; i < PASSING_COLLECTIONS; i++)
        if (holds(&heap->passing[i], file, address)) return &heap->passing[i];
    if (heap->seen[index] != address) {
        heap->seen[index] = address;
        return load_into(next_passing(heap), file, address, err);
    }
    if (heap->cached_bytes > CACHED_BYTES) empty_cache(heap);
    if (!*slot) *slot = h5q_alloc_zeroed(1, sizeof **slot, err);
    if (!*slot) return NULL;
    heap->cached_bytes -= (*slot)->collection.bytes.capacity;
    const cached_collection *loaded = load_into(*slot, file, address, err);
    heap->cached_bytes += (*slot)->collection.bytes.capacity;
    return loaded;
}

static const h5q_span *find_object(h5q_heap *heap, const h5q_file *file, h5q_heap_id id, h5q_error *err) {
    if (!holds(heap->last, file, id.collection)) heap->last = load_collection(heap, file, id.collection, err);
    return heap->last ? h5q_heap_object(&file->space, &heap->last->collection, id.index, err) : NULL;
}

static const uint8_t *find_values(h5q_heap *heap, const h5q_file *file, const h5q_type *type,
                                  h5q_variable variable, h5q_error *err) {
    const h5q_span *object = find_object(heap, file, variable.id, err);
    if (!object) return NULL;
    uint64_t size = (uint64_t)variable.count * type->base->size;
    /* libhdf5 takes the room that references need in memory, and leaves the end of it unused. */
    if (object->size == size || (object->size > size && type->base->reference_form == H5Q_ANY_REF))
        return object->data;
    h5q_set_error(err, H5Q_CORRUPT, h5q_offset_of(&file->space, variable.id.collection),
                  "global heap: object %u has another size than its value", (unsigned)variable.id.index);
    return NULL;
}

/* The value is in a source file of a virtual dataset, and so is any that it contains. */
static const uint8_t *find_tagged_values(h5q_heap *heap, const h5q_type *type, h5q_variable variable,
                                         h5q_error *err) {
    unsigned tag = variable.id.index >> H5Q_TAG_SHIFT;
    variable.id.index &= (1U << H5Q_TAG_SHIFT) - 1;
    h5q_file *file = h5q_file_numbered(heap->set, tag - 1, err);
    const uint8_t *values = file ? find_values(heap, file, type, variable, err) : NULL;
    h5q_release_file(file);
    if (!values || !type->base->indirect) return values;
    h5q_arena_free(&heap->arena);
    uint8_t *copy = (uint8_t *)h5q_arena_copy(&heap->arena, values, variable.count * type->base->size, err);
    if (copy) h5q_tag_variables(type->base, copy, variable.count, tag);
    return copy;
}

h5q_status h5q_fetch(h5q_heap *heap, const h5q_object *array, const h5q_type *type, const void *element,
                     const void **values, size_t *count, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    *values = NULL;
    *count = 0;
    if (type->type_class != H5Q_SEQUENCE && !type->is_variable) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the type is not a variable string or a sequence");
        return err->code;
    }
    h5q_variable variable = h5q_decode_variable(type, element);
    bool is_tagged = variable.id.index >> H5Q_TAG_SHIFT && array->array.storage.layout == H5Q_VIRTUAL;
    if (variable.id.collection == 0) return H5Q_OK;
    if (variable.count == 0)
        *values = "";
    else
        *values = is_tagged ? find_tagged_values(heap, type, variable, err)
                            : find_values(heap, array->info.file, type, variable, err);
    if (*values) *count = variable.count;
    return err->code;
}

static bool fetch_reference(h5q_heap *heap, const h5q_file *file, const h5q_type *type, const void *element,
                            h5q_error *err) {
    if (type->type_class != H5Q_REFERENCE)
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the type is not a reference");
    h5q_cursor c =
        h5q_cursor_at(&file->space, H5Q_NO_ADDRESS, (h5q_span){element, type->size}, "reference", err);
    h5q_reference_head head;
    if (!h5q_decode_reference_head(&c, type->reference_form, &head)) return false;
    heap->reference = (h5q_reference){.address = head.address ? head.address : H5Q_NO_ADDRESS};
    if (!head.rest.collection) return true;
    const h5q_span *rest = find_object(heap, file, head.rest, err);
    if (!rest) return false;
    h5q_arena_free(&heap->arena);
    c = h5q_cursor_at(&file->space, head.rest.collection, *rest, "reference", err);
    return h5q_decode_reference_rest(&c, &head, &heap->arena, &heap->reference);
}

const h5q_reference *h5q_fetch_reference(h5q_heap *heap, const h5q_object *array, const h5q_type *type,
                                         const void *element, h5q_error *error) {
    h5q_error spare;
    return fetch_reference(heap, array->info.file, type, element, h5q_begin(error, &spare)) ? &heap->reference
                                                                                            : NULL;
}

h5q_object *h5q_open_reference(const h5q_object *array, const h5q_reference *reference, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    if (reference->address == H5Q_NO_ADDRESS) {
        h5q_set_error(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "the reference is null");
        return NULL;
    }
    h5q_file *file = reference->file
                         ? h5q_open_external_file(array->info.file, reference->file, H5Q_FOR_REFERENCE, err)
                         : h5q_retain_file(array->info.file);
    h5q_object *object = file ? h5q_load_object(file, reference->address, NULL, err) : NULL;
    h5q_release_file(file);
    return object;
}
