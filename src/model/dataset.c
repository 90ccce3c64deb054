#include "model/dataset.h"

#include "format/mappings.h"
#include "format/message/dataspace.h"
#include "format/message/external.h"
#include "format/message/fill.h"
#include "format/message/pipeline.h"
#include "model/sources.h"
#include "read/virtual/mappings.h"

static bool reject(const h5q_object *object, const char *problem, h5q_error *err) {
    return h5q_fail(err, H5Q_CORRUPT, h5q_offset_of(object->array.space, object->info.address), "dataset: %s",
                    problem);
}

/* With a header block lost, a message that is absent may only be lost, and its default would be a guess. */
static bool check_nothing_is_lost(const h5q_header *header, h5q_message_type type, h5q_error *err) {
    if (header->loss && !header->first[type] && h5q_ok(err)) *err = *header->loss;
    return h5q_ok(err);
}

static bool require(const h5q_object *object, h5q_message_type type, h5q_cursor *c, h5q_error *err) {
    return check_nothing_is_lost(&object->header, type, err) &&
           (h5q_find_message(&object->header, type, c, err) ||
            reject(object, "its dataspace or layout is missing", err));
}

static bool load_plain(h5q_object *object, h5q_error *err) {
    h5q_array *array = &object->array;
    uint64_t needed = h5q_mul(array->shape.elements, array->type->size);
    bool is_stored = array->layout.compact || array->layout.address != H5Q_NO_ADDRESS;
    if (needed == UINT64_MAX || (is_stored && array->layout.has_size && array->layout.size < needed))
        return reject(object, "its storage is smaller than its values", err);
    if (is_stored) array->storage.size = array->layout.has_size ? array->layout.size : needed;
    if (array->layout.address != H5Q_NO_ADDRESS)
        array->storage.offset = h5q_offset_of(array->space, array->layout.address);
    if (array->layout.kind == H5Q_COMPACT) return true;
    h5q_cursor c;
    if (!h5q_find_message(&object->header, H5Q_MESSAGE_EXTERNAL, &c, err))
        return is_stored || check_nothing_is_lost(&object->header, H5Q_MESSAGE_EXTERNAL, err);
    array->storage.size = needed;
    return h5q_decode_externals(array->space, &c, &object->arena, &array->storage);
}

static bool load_chunked(h5q_object *object, h5q_error *err) {
    h5q_array *array = &object->array;
    const h5q_layout_message *layout = &array->layout;
    if (layout->rank != array->shape.rank)
        return reject(object, "its chunks have another rank than its dataspace", err);
    uint64_t chunk_bytes = h5q_mul(h5q_product(layout->chunk_dims, layout->rank), array->type->size);
    if (chunk_bytes > INT64_MAX) return reject(object, "the size of a chunk exceeds 63 bits", err);
    array->storage.chunk_dims = layout->chunk_dims;
    array->grid =
        (h5q_chunk_grid){array->space, layout, &array->shape, chunk_bytes, array->storage.filter_count > 0};
    return check_nothing_is_lost(&object->header, H5Q_MESSAGE_PIPELINE, err);
}

static bool load_virtual(h5q_object *object, h5q_error *err) {
    h5q_array *array = &object->array;
    return h5q_read_mappings(array->space, &array->layout, &object->arena, &array->storage, err) &&
           h5q_check_source_chain(object, err) && h5q_resolve_mappings(array, &object->arena, err);
}

bool h5q_load_dataset(h5q_object *object, h5q_error *err) {
    h5q_array *array = &object->array;
    h5q_storage *storage = &array->storage;
    h5q_cursor c;
    if (!require(object, H5Q_MESSAGE_DATASPACE, &c, err) ||
        !h5q_decode_dataspace(&c, &object->arena, &array->shape) ||
        !require(object, H5Q_MESSAGE_LAYOUT, &c, err) ||
        !h5q_decode_layout(&c, &object->arena, &array->layout))
        return false;
    storage->layout = array->layout.kind;
    array->external_files = &h5q_model_external_files;
    if (h5q_find_message(&object->header, H5Q_MESSAGE_PIPELINE, &c, err))
        storage->filters = h5q_decode_pipeline(&c, &object->arena, &storage->filter_count);
    bool is_whole = storage->layout == H5Q_COMPACT ||
                    (storage->layout == H5Q_CONTIGUOUS && array->layout.address != H5Q_NO_ADDRESS);
    if (!is_whole) check_nothing_is_lost(&object->header, H5Q_MESSAGE_FILL, err);
    if (!h5q_read_fill(&object->header, array->type->size, storage, err)) return false;
    return (storage->layout == H5Q_CHUNKED   ? load_chunked
            : storage->layout == H5Q_VIRTUAL ? load_virtual
                                             : load_plain)(object, err);
}
