/* The public calls that fetch a reference and open its target. */
#include "core/model/external_file.h"
#include "core/model/object.h"
#include "core/model/origins.h"
#include "core/model/vlen.h"

/* More than any reference uses of its element. */
enum { LARGEST_REFERENCE = 64 };

/* Decode an element that `file` stores into heap->reference. */
static bool decode_reference(h5q_heap *heap, const h5q_object *array, const h5q_file *file,
                             h5q_reference_form form, h5q_span element, h5q_error *err) {
    h5q_cursor c = h5q_cursor_at(&file->space, H5Q_NO_ADDRESS, element, "reference", err);
    h5q_reference_head head;
    if (!h5q_decode_reference_head(&c, form, &head)) return false;
    heap->reference = (h5q_reference){.address = head.address ? head.address : H5Q_NO_ADDRESS};
    if (!head.rest.collection) return true;

    const h5q_span *rest = h5q_fetch_heap_object(heap, array, file, head.rest, err);
    if (!rest) return false;
    h5q_arena_free(&heap->arena);
    c = h5q_cursor_at(&file->space, head.rest.collection, *rest, "reference", err);
    return h5q_decode_reference_rest(&c, &head, &heap->arena, &heap->reference);
}

/* A reference that a virtual dataset takes from another file names an object there. */
static bool decode_tagged_reference(h5q_heap *heap, const h5q_object *array, const h5q_type *type,
                                    const uint8_t *element, unsigned tag, h5q_error *err) {
    uint8_t untagged[LARGEST_REFERENCE] = {0};
    memcpy(untagged, element, h5q_min(type->size - H5Q_TAG_SIZE, sizeof untagged));
    h5q_span stored = {untagged, h5q_min(type->size, sizeof untagged)};

    h5q_origin origin;
    h5q_file *file = h5q_open_origin(heap->collections.set, tag, &origin, err);
    h5q_reference *reference = &heap->reference;
    bool is_decoded = file && decode_reference(heap, array, file, type->reference_form, stored, err);
    /* The tag has taken the top of an undefined address. */
    if (reference->address == h5q_low_bits(8 * (sizeof(uint64_t) - H5Q_TAG_SIZE)))
        reference->address = H5Q_NO_ADDRESS;
    if (is_decoded && file != array->info.file && !reference->file && reference->address != H5Q_NO_ADDRESS)
        reference->file = h5q_name_for_references(file);
    h5q_release_file(file);
    return is_decoded;
}

const h5q_reference *h5q_fetch_reference(h5q_heap *heap, const h5q_object *array, const h5q_type *type,
                                         const void *element, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    if (type->type_class != H5Q_REFERENCE) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the type is not a reference");
        return NULL;
    }
    unsigned tag = array->array.storage.layout == H5Q_VIRTUAL ? h5q_tag_in(type, element) : 0;
    bool is_decoded = tag ? decode_tagged_reference(heap, array, type, element, tag, err)
                          : decode_reference(heap, array, array->info.file, type->reference_form,
                                             (h5q_span){element, type->size}, err);
    return is_decoded ? &heap->reference : NULL;
}

static h5q_file *open_target_file(h5q_file *from, const char *name, h5q_error *err) {
    if (!name) return h5q_retain_file(from);
    /* A URL is only followed if it names a file that is open already: the source of a virtual dataset. */
    unsigned number = h5q_number_of_remote_file(from->set, name);
    return number ? h5q_file_numbered(from->set, number, err)
                  : h5q_open_external_file(from, name, H5Q_FOR_REFERENCE, err);
}

h5q_object *h5q_open_reference(const h5q_object *array, const h5q_reference *reference, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    if (reference->address == H5Q_NO_ADDRESS) {
        h5q_set_error(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "the reference is null");
        return NULL;
    }
    h5q_file *file = open_target_file(array->info.file, reference->file, err);
    h5q_object *object = file && h5q_check_is_not_deleted(file, reference->address, err)
                             ? h5q_load_object(file, reference->address, NULL, err)
                             : NULL;
    h5q_release_file(file);
    return object;
}
