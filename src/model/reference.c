/* The public calls that fetch a reference and open its target. */
#include "model/external_file.h"
#include "model/object.h"
#include "model/vlen.h"

const h5q_reference *h5q_fetch_reference(h5q_heap *heap, const h5q_object *array, const h5q_type *type,
                                         const void *element, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    if (type->type_class != H5Q_REFERENCE) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the type is not a reference");
        return NULL;
    }
    const h5q_file *file = array->info.file;
    h5q_cursor c =
        h5q_cursor_at(&file->space, H5Q_NO_ADDRESS, (h5q_span){element, type->size}, "reference", err);
    h5q_reference_head head;
    if (!h5q_decode_reference_head(&c, type->reference_form, &head)) return NULL;
    heap->reference = (h5q_reference){.address = head.address ? head.address : H5Q_NO_ADDRESS};
    if (!head.rest.collection) return &heap->reference;

    const h5q_span *rest = h5q_fetch_heap_object(heap, array, file, head.rest, err);
    if (!rest) return NULL;
    h5q_arena_free(&heap->arena);
    c = h5q_cursor_at(&file->space, head.rest.collection, *rest, "reference", err);
    return h5q_decode_reference_rest(&c, &head, &heap->arena, &heap->reference) ? &heap->reference : NULL;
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
