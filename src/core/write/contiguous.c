#include "core/write/contiguous.h"

#include <assert.h>
#include <stdlib.h>

static bool allocate(h5q_writer *writer, h5q_pending_dataset *dataset, h5q_error *err) {
    if (dataset->offset != H5Q_NO_ADDRESS) return true;
    if (dataset->spool == &writer->values && !h5q_drain_queue(&writer->queue, err)) return false;
    uint64_t size = h5q_mul(dataset->shape.elements, dataset->type->given->size);
    if (h5q_add(dataset->spool->size, size) > INT64_MAX / 2)
        return h5q_fail(err, H5Q_IO, H5Q_NO_ADDRESS, "the file is too large");
    dataset->offset = dataset->spool == &writer->values ? h5q_reserve_values(writer, size)
                                                        : h5q_spool_reserve(dataset->spool, size);
    return true;
}

/* A new stretch of a spool is zeros already. */
static bool fill_up_to(h5q_pending_dataset *dataset, uint64_t end, h5q_error *err) {
    enum { STEP_BYTES = 1 << 20 };
    if (end <= dataset->set || !dataset->storage.fill) return true;
    size_t size = dataset->type->given->size,
           step = h5q_min(h5q_divide_up(STEP_BYTES, size), end - dataset->set);
    uint8_t *fill = h5q_alloc(step * size, err);
    if (!fill) return false;
    h5q_fill_elements(dataset, fill, step);
    for (uint64_t at = dataset->set; at < end && h5q_ok(err); at += step)
        h5q_spool_write(dataset->spool, dataset->offset + at * size, fill, h5q_min(step, end - at) * size,
                        err);
    free(fill);
    return h5q_ok(err);
}

bool h5q_add_to_contiguous(h5q_writer *writer, h5q_pending_dataset *dataset, const h5q_given_box *box,
                           h5q_error *err) {
    static const uint64_t origin[H5Q_MAX_RANK];
    assert(dataset->storage.layout == H5Q_COMPACT || dataset->storage.layout == H5Q_CONTIGUOUS);
    h5q_tile bounds = box->bounds;
    uint64_t first = 0, last = 0;
    for (unsigned d = 0; d < bounds.rank; d++) {
        first = first * dataset->shape.dims[d] + bounds.origin[d];
        last = last * dataset->shape.dims[d] + bounds.origin[d] + bounds.extent[d] - 1;
    }
    assert(first <= last && last < dataset->shape.elements);
    /* Values that come in order are written once. Others are written over the fill value. */
    bool has_gaps = last - first >= h5q_product(bounds.extent, bounds.rank);
    if (!allocate(writer, dataset, err) || !fill_up_to(dataset, has_gaps ? last : first, err)) return false;
    dataset->set = h5q_max(dataset->set, last + 1);
    h5q_target_box whole = {
        {bounds.rank, origin, dataset->shape.dims}, NULL, dataset->spool, dataset->offset, &dataset->given};
    return h5q_copy_overlap(box, &whole, err);
}

bool h5q_close_contiguous(h5q_writer *writer, h5q_pending_dataset *dataset, h5q_error *err) {
    if (dataset->offset == H5Q_NO_ADDRESS && dataset->storage.layout != H5Q_COMPACT) return true;
    return allocate(writer, dataset, err) && fill_up_to(dataset, dataset->shape.elements, err);
}
