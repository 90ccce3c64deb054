/* Opening a heap, and fetching variable-length values from it. */
#include "core/model/vlen.h"

#include "core/model/object.h"
#include "core/model/origins.h"
#include "core/read/follow.h"
#include "core/read/warning.h"
#include "core/type/convert.h"
#include "core/type/padding.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

/* About what an object takes in its collection beyond its data: a header, and padding. */
enum { OBJECT_OVERHEAD = 20 };

h5q_heap *h5q_open_heap(h5q_file *file, h5q_error *error) {
    h5q_error spare;
    h5q_heap *heap = h5q_alloc_zeroed(1, sizeof *heap, h5q_begin(error, &spare));
    if (!heap) return NULL;
    heap->collections.set = file->set;
    heap->arena.budget = file->set->options.max_heap_bytes;
    heap->strings.budget = UINT64_MAX;
    return heap;
}

void h5q_close_heap(h5q_heap *heap) {
    if (!heap) return;
    h5q_close_object(heap->source);
    h5q_free_collections(&heap->collections);
    h5q_arena_free(&heap->arena);
    h5q_arena_free(&heap->strings);
    free(heap);
}

const h5q_span *h5q_fetch_heap_object(h5q_heap *heap, const h5q_object *array, const h5q_file *file,
                                      h5q_heap_id id, h5q_error *err) {
    const h5q_collection *collection;
    const h5q_span *object;
    /* A writer adds objects to a collection in place, so the copy at hand may lack this one. */
    for (h5q_tries tries = {.space = &file->space};; h5q_forget_collections(&heap->collections)) {
        collection = h5q_get_collection(&heap->collections, file, id.collection, err);
        object = collection ? h5q_find_heap_object(collection, id.index) : NULL;
        if (object) break;
        if (collection) object = h5q_heap_object(&file->space, collection, id.index, err);
        if (object || !h5q_try_again(&tries, err)) return object;
    }
    if (collection->flaw)
        h5q_warn_once(&array->array, H5Q_FLAWED_HEAP, "the global heap at offset %" PRIu64 " is invalid: %s",
                      h5q_offset_of(&file->space, id.collection), collection->flaw);
    heap->collections.taken += OBJECT_OVERHEAD + object->size;
    return object;
}

static const uint8_t *find_values(h5q_heap *heap, const h5q_object *array, const h5q_file *file,
                                  const h5q_type *type, h5q_variable variable, h5q_error *err) {
    const h5q_span *object = h5q_fetch_heap_object(heap, array, file, variable.id, err);
    /* An empty value needs nothing from its heap, so it is still known when that is lost. */
    if (!object && !variable.count && (err->code == H5Q_CORRUPT || err->code == H5Q_TRUNCATED)) {
        if (err->code == H5Q_CORRUPT)
            h5q_warn_once(&array->array, H5Q_NO_HEAP_OBJECT, "an empty value has no heap object: %s",
                          err->what);
        h5q_clear(err);
        return (const uint8_t *)"";
    }
    if (!object) {
        h5q_forgo_warning(&array->array, H5Q_NO_HEAP_OBJECT); /* the error says as much */
        return NULL;
    }

    uint64_t size = (uint64_t)variable.count * type->base->size;
    /* libhdf5 takes the room that references need in memory, and leaves the end of it unused. */
    if (object->size == size || (size && object->size > size && type->base->reference_form == H5Q_ANY_REF))
        return object->data;
    h5q_set_error(err, H5Q_CORRUPT, h5q_offset_of(&file->space, variable.id.collection),
                  "global heap: object %" PRIu32 " has another size than its value", variable.id.index);
    return NULL;
}

/* The type in which a virtual source stores what its dataset has as the sequence `type`. */
static const h5q_type *type_in_source(h5q_heap *heap, const h5q_object *array, const h5q_type *type,
                                      h5q_file *file, uint64_t address, h5q_error *err) {
    if (!heap->source || heap->source->info.file != file || heap->source->info.address != address) {
        h5q_close_object(heap->source);
        heap->source = h5q_load_object(file, address, NULL, err);
    }
    if (!heap->source || !h5q_check_is_array(heap->source, err)) return NULL;
    const h5q_type *stored = h5q_counterpart(heap->source->info.type, array->info.type, type);
    if (stored && stored->type_class == H5Q_SEQUENCE) return stored;
    h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the type is not a part of the array's");
    return NULL;
}

/* A copy in the heap's arena, as values of `to`. */
static uint8_t *copy_converted(h5q_heap *heap, const h5q_type *from, const h5q_type *to,
                               const uint8_t *values, size_t count, h5q_error *err) {
    h5q_arena_free(&heap->arena);
    if (h5q_same_type(from, to))
        return (uint8_t *)h5q_arena_copy(&heap->arena, values, count * to->size, err);
    h5q_conversion_plan *plan = h5q_plan_conversion(from, to, err);
    uint8_t *copy = plan ? h5q_arena_alloc(&heap->arena, h5q_mul(count, to->size), err) : NULL;
    if (copy) h5q_run_conversion(plan, values, copy, count);
    h5q_free_conversion_plan(plan);
    return copy;
}

/* The value is in a source of a virtual dataset, and so is any that it contains. */
static const uint8_t *find_tagged_values(h5q_heap *heap, const h5q_object *array, const h5q_type *type,
                                         h5q_variable variable, unsigned tag, h5q_error *err) {
    h5q_origin origin;
    h5q_file *file = h5q_open_origin(heap->collections.set, tag, &origin, err);
    if (!file) return NULL;
    const h5q_type *stored = type;
    if (origin.dataset != H5Q_NO_ADDRESS && !type->is_variable)
        stored = type_in_source(heap, array, type, file, origin.dataset, err);
    const uint8_t *values = stored ? find_values(heap, array, file, stored, variable, err) : NULL;
    h5q_release_file(file);
    if (!values || !variable.count || (stored == type && !type->base->indirect)) return values;

    uint8_t *copy = copy_converted(heap, stored->base, type->base, values, variable.count, err);
    if (copy) h5q_tag_elements(type->base, copy, variable.count, tag);
    return copy;
}

static unsigned tag_of(const h5q_object *array, h5q_heap_id id) {
    return array->array.storage.layout == H5Q_VIRTUAL ? id.index >> H5Q_TAG_SHIFT : 0;
}

/* NULL with no error for a null value. */
static const uint8_t *fetch_variable(h5q_heap *heap, const h5q_object *array, const h5q_type *type,
                                     h5q_variable variable, h5q_error *err) {
    unsigned tag = tag_of(array, variable.id);
    variable.id.index -= tag << H5Q_TAG_SHIFT;
    if (!variable.id.collection) {
        if (variable.count || variable.id.index)
            h5q_set_error(err, H5Q_CORRUPT, H5Q_NO_ADDRESS,
                          "a variable-length value has a length or a heap index, but no heap collection");
        return NULL;
    }
    /* Some writers give an empty value the undefined address rather than an object. */
    if (!variable.count && variable.id.collection == h5q_low_bits(8 * h5q_variable_address_size(type)))
        return (const uint8_t *)"";
    return tag ? find_tagged_values(heap, array, type, variable, tag, err)
               : find_values(heap, array, array->info.file, type, variable, err);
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
    *values = fetch_variable(heap, array, type, variable, err);
    if (*values) *count = variable.count;
    if (!type->is_variable && h5q_padding_holds_data(type->base, *values, *count))
        h5q_warn_once(&array->array, H5Q_DATA_IN_PADDING, "%s", H5Q_PADDING_WARNING);
    return err->code;
}

size_t h5q_fetch_adjacent_strings(h5q_heap *heap, const h5q_object *array, const h5q_type *type,
                                  h5q_strided elements, h5q_span *restrict out, h5q_error *err) {
    assert(type->is_variable && elements.count);
    h5q_variable first = h5q_decode_variable(type, elements.values);
    out[0] = (h5q_span){fetch_variable(heap, array, type, first, h5q_clear(err)), first.count};
    if (!h5q_ok(err)) return 0;
    if (!first.count) return 1; /* no collection need be at hand */

    /* Whatever is not plain ends the stretch, and gets the full treatment as the first of the next. */
    const h5q_collection *collection = &heap->collections.last->collection;
    uint32_t tag_bits = tag_of(array, first.id) << H5Q_TAG_SHIFT;
    size_t done = 1, taken = 0;
    for (; done < elements.count; done++) {
        h5q_variable next = h5q_decode_variable(type, elements.values + done * elements.stride);
        if (next.id.collection != first.id.collection) break;
        const h5q_span *object = h5q_find_heap_object(collection, next.id.index ^ tag_bits);
        if (!object || object->size != next.count) break;
        out[done] = *object;
        taken += OBJECT_OVERHEAD + object->size;
    }
    heap->collections.taken += taken;
    return done;
}
