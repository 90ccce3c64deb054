/* The calls that take a dataset's values. */
#include "core/write/chunks.h"
#include "core/write/contiguous.h"

#include <inttypes.h>

static h5q_pending_dataset *find_dataset(h5q_writer *writer, uint64_t id, h5q_error *err) {
    const h5q_pending_object *object = h5q_begin_call(writer, err) ? h5q_name_object(writer, id, err) : NULL;
    if (!object) return NULL;
    h5q_pending_dataset *dataset = object->dataset;
    if (!dataset) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "no dataset with id %" PRIu64 " has been added", id);
        return NULL;
    }
    bool is_elsewhere = dataset->storage.layout == H5Q_VIRTUAL || dataset->storage.external_count;
    return h5q_require(err, !is_elsewhere, "the values of a virtual or external dataset are not in this file")
               ? dataset
               : NULL;
}

static bool can_take_elements(h5q_pending_dataset *dataset, const void *values, h5q_error *err) {
    const h5q_storage *storage = &dataset->storage;
    for (size_t i = 0; !dataset->has_encoders && i < storage->filter_count; i++)
        if (!storage->filters[i].optional && h5q_check_encoder(&storage->filters[i], err) != H5Q_OK)
            return false;
    dataset->has_encoders = true;
    return h5q_require(err, values, "the values are missing");
}

static bool add_box(h5q_writer *writer, h5q_pending_dataset *dataset, const uint64_t *start,
                    const uint64_t *dims, const void *values, h5q_error *err) {
    h5q_given_box box = {{dataset->shape.rank, start, dims}, values, dataset->type->given->size};
    if (dataset->storage.layout == H5Q_CHUNKED) return h5q_add_to_chunks(writer, dataset, &box, err);
    return h5q_add_to_contiguous(writer, dataset, &box, err);
}

h5q_status h5q_write_box(h5q_writer *writer, uint64_t dataset, const uint64_t *start, const uint64_t *dims,
                         const void *values, h5q_error *error) {
    static const uint64_t origin[H5Q_MAX_RANK];
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_pending_dataset *pending = find_dataset(writer, dataset, err);
    if (!pending || !h5q_require(err, !start == !dims, "a box needs both its start and its dimensions"))
        return h5q_end_call(writer, err);
    const h5q_shape *shape = &pending->shape;
    if (!start) {
        start = origin;
        dims = shape->dims;
    }
    for (unsigned d = 0; d < shape->rank; d++)
        h5q_require(err, h5q_add(start[d], dims[d]) <= shape->dims[d], "the box reaches outside the dataset");
    bool is_empty = shape->is_null || h5q_product(dims, shape->rank) == 0;
    if (!h5q_ok(err) || is_empty || !can_take_elements(pending, values, err))
        return h5q_end_call(writer, err);
    add_box(writer, pending, start, dims, values, err);
    return h5q_end_change(writer, err);
}

/* The largest box of consecutive elements that starts at `first` and has at most `most`. Returns its count.
 */
static uint64_t box_of_run(const h5q_shape *shape, uint64_t first, uint64_t most, uint64_t *start,
                           uint64_t *dims) {
    uint64_t count = 1;
    bool may_grow = true;
    for (unsigned d = shape->rank; d--; first /= shape->dims[d]) {
        start[d] = first % shape->dims[d];
        dims[d] = may_grow ? h5q_min(shape->dims[d] - start[d], most / count) : 1;
        count *= dims[d];
        may_grow &= dims[d] == shape->dims[d];
    }
    return count;
}

h5q_status h5q_write_run(h5q_writer *writer, uint64_t dataset, uint64_t first, size_t count,
                         const void *values, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_pending_dataset *pending = find_dataset(writer, dataset, err);
    if (!pending ||
        !h5q_require(err, h5q_add(first, count) <= pending->shape.elements,
                     "the run reaches outside the dataset") ||
        count == 0 || !can_take_elements(pending, values, err))
        return h5q_end_call(writer, err);
    for (uint64_t done = 0; done < count && h5q_ok(err);) {
        uint64_t start[H5Q_MAX_RANK], dims[H5Q_MAX_RANK];
        const uint8_t *elements = (const uint8_t *)values + done * pending->type->given->size;
        done += box_of_run(&pending->shape, first + done, count - done, start, dims);
        add_box(writer, pending, start, dims, elements, err);
    }
    return h5q_end_change(writer, err);
}

static bool can_take_chunk(const h5q_pending_dataset *dataset, const h5q_chunk *chunk, const void *bytes,
                           h5q_error *err) {
    uint64_t all_filters = h5q_low_bits((unsigned)dataset->storage.filter_count);
    bool is_plain = (chunk->skipped & all_filters) == all_filters;
    return h5q_require(err, dataset->storage.layout == H5Q_CHUNKED, "the dataset has no chunks") &&
           h5q_require(err, !dataset->type->stored->indirect,
                       "a chunk of variable-length values or references cannot be copied as stored") &&
           h5q_require(err, is_plain || !dataset->has_other_filter_values,
                       "a filter's values were changed to fit the dataset; set keeps_filter_values") &&
           h5q_require(err, bytes && chunk->size > 0 && chunk->size <= UINT32_MAX,
                       "a stored chunk must have from 1 byte to 4 GiB") &&
           h5q_require(err, !is_plain || chunk->size == dataset->chunk_elements * dataset->type->stored->size,
                       "a chunk that passed through no filter has the wrong size") &&
           h5q_check_chunk_is_new(dataset, chunk->start, err);
}

h5q_status h5q_write_chunk(h5q_writer *writer, uint64_t dataset, const h5q_chunk *chunk, const void *bytes,
                           h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_pending_dataset *pending = find_dataset(writer, dataset, err);
    if (!pending || !can_take_chunk(pending, chunk, bytes, err)) return h5q_end_call(writer, err);
    h5q_add_stored_chunk(writer, pending, chunk, bytes, err);
    return h5q_end_change(writer, err);
}
