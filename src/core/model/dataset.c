#include "core/model/dataset.h"

#include "core/format/mappings.h"
#include "core/format/message/dataspace.h"
#include "core/format/message/expect.h"
#include "core/format/message/external.h"
#include "core/format/message/fill.h"
#include "core/format/message/pipeline.h"
#include "core/model/sources.h"
#include "core/read/virtual/mappings.h"

#include <assert.h>
#include <inttypes.h>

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

/* `c` is the layout message. */
static bool load_compact_or_contiguous(h5q_object *object, const h5q_cursor *c, h5q_error *err) {
    h5q_array *array = &object->array;
    const h5q_layout_message *layout = &array->layout;
    uint64_t needed = h5q_mul(array->shape.elements, array->type->size);
    bool is_stored = layout->compact || layout->address != H5Q_NO_ADDRESS;
    if (needed == UINT64_MAX || (is_stored && layout->has_size && layout->size < needed))
        return reject(object, "its storage is smaller than its values", err);
    if (is_stored && layout->has_size && layout->size > needed)
        h5q_warn_of(array->space, c,
                    "holds %" PRIu64 " bytes, but the dataspace and datatype call for only %" PRIu64,
                    layout->size, needed);
    if (is_stored) array->storage.size = layout->has_size ? layout->size : needed;
    if (layout->address != H5Q_NO_ADDRESS)
        array->storage.offset = h5q_offset_of(array->space, layout->address);
    if (layout->kind == H5Q_COMPACT) return true;

    h5q_cursor external;
    if (!h5q_find_message(&object->header, H5Q_MESSAGE_EXTERNAL, &external, err))
        return is_stored || check_nothing_is_lost(&object->header, H5Q_MESSAGE_EXTERNAL, err);
    array->storage.size = needed;
    h5q_decode_externals(array->space, &external, &object->arena, &array->storage);
    h5q_expect_end(array->space, &external);
    if (is_stored)
        h5q_warn_of(array->space, c, "its address is ignored, as the values are in external files");
    return h5q_ok(err);
}

static bool load_chunked(h5q_object *object, h5q_error *err) {
    h5q_array *array = &object->array;
    const h5q_layout_message *layout = &array->layout;
    if (layout->rank != array->shape.rank)
        return reject(object, "its chunks have another rank than its dataspace", err);
    uint64_t chunk_bytes = h5q_mul(h5q_product(layout->chunk_dims, layout->rank), array->type->size);
    if (chunk_bytes > INT64_MAX) return reject(object, "the size of a chunk exceeds 63 bits", err);
    array->storage.chunk_dims = layout->chunk_dims;
    array->grid = (h5q_chunk_grid){
        array->space, layout, &array->shape, chunk_bytes, array->storage.filter_count > 0, 0};
    return check_nothing_is_lost(&object->header, H5Q_MESSAGE_PIPELINE, err);
}

static bool load_virtual(h5q_object *object, h5q_error *err) {
    h5q_array *array = &object->array;
    return h5q_read_mappings(array->space, &array->layout, &object->arena, &array->storage, err) &&
           h5q_check_source_chain(object, err) && h5q_resolve_mappings(array, &object->arena, err);
}

bool h5q_load_dataset(h5q_object *object, h5q_error *err) {
    const h5q_header *header = &object->header;
    const h5q_address_space *space = header->space;
    h5q_array *array = &object->array;
    h5q_storage *storage = &array->storage;
    assert(array->type);
    array->external_files = &h5q_model_external_files;

    h5q_cursor dataspace, layout, pipeline;
    if (!require(object, H5Q_MESSAGE_DATASPACE, &dataspace, err) ||
        !h5q_decode_dataspace(space, &dataspace, &object->arena, &array->shape) ||
        !require(object, H5Q_MESSAGE_LAYOUT, &layout, err) ||
        !h5q_decode_layout(&layout, &object->arena, &array->layout))
        return false;
    h5q_expect_end(space, &dataspace);
    storage->layout = array->layout.kind;

    if (h5q_find_message(header, H5Q_MESSAGE_PIPELINE, &pipeline, err)) {
        storage->filters = h5q_decode_filters(space, &pipeline, &object->arena, &storage->filter_count);
        h5q_expect_end(space, &pipeline);
        if (storage->filter_count && storage->layout != H5Q_CHUNKED)
            h5q_warn_of(space, &pipeline, "is ignored, as the dataset is not chunked");
    }
    if (header->first[H5Q_MESSAGE_EXTERNAL] && storage->layout != H5Q_CONTIGUOUS)
        h5q_warn_of(space, &layout, "is not contiguous, so the list of external files is ignored");

    bool is_whole = storage->layout == H5Q_COMPACT ||
                    (storage->layout == H5Q_CONTIGUOUS && array->layout.address != H5Q_NO_ADDRESS);
    if (!is_whole) check_nothing_is_lost(header, H5Q_MESSAGE_FILL, err);
    if (!h5q_read_fill(header, array->type->size, storage, err)) return false;

    if (storage->layout == H5Q_CHUNKED) return load_chunked(object, err);
    if (storage->layout == H5Q_VIRTUAL) return load_virtual(object, err);
    return load_compact_or_contiguous(object, &layout, err);
}
