/* The public calls that read values: they check arguments and hand over to the read layer. */
#include "model/object.h"
#include "model/options.h"
#include "read/read.h"
#include "read/scan.h"
#include "type/number.h"

#include <inttypes.h>

static const h5q_type *target_type(const h5q_type *from, h5q_native to, h5q_error *err) {
    const h5q_type *type = h5q_native_type(to);
    if (type && h5q_is_number(from)) return type;
    h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                  type ? "only numbers can be converted" : "the target is not a number type");
    return NULL;
}

h5q_status h5q_convert(const h5q_type *type, const void *values, size_t stride, size_t count, h5q_native to,
                       void *out, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    const h5q_type *target = target_type(type, to, err);
    if (target && !h5q_convert_numbers(type, values, stride, target, out, count)) h5q_set_range_error(err);
    return err->code;
}

h5q_status h5q_read(const h5q_object *array, const h5q_range *selection, h5q_native as, void *buffer,
                    size_t size, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_checked_selection selected;
    if (!h5q_check_is_array(array, err) || !h5q_select(array->info.shape, selection, &selected, err))
        return err->code;
    const h5q_type *type = as == H5Q_RAW ? array->info.type : target_type(array->info.type, as, err);
    if (!type) return err->code;
    uint64_t needed = h5q_mul(selected.elements, type->size);
    if (needed > size)
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                      "the selection needs %" PRIu64 " bytes but the buffer has %zu", needed, size);
    else
        h5q_read_checked(&array->array, &selected, type, buffer, err);
    return err->code;
}

static bool same_shape(const h5q_shape *a, const h5q_shape *b) {
    return a->is_null == b->is_null && a->rank == b->rank &&
           memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) == 0;
}

static bool check_arrays(const h5q_object *const *arrays, size_t count, h5q_error *err) {
    for (size_t i = 0; i < count; i++) {
        if (!h5q_check_is_array(arrays[i], err)) return false;
        if (!same_shape(arrays[0]->info.shape, arrays[i]->info.shape))
            return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the arrays differ in shape");
    }
    return count > 0 || h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "there is no array to scan");
}

h5q_status h5q_scan(const h5q_object *const *arrays, size_t count, const h5q_range *selection,
                    const h5q_consumer *consumer, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_consumer full;
    h5q_checked_selection selected;
    if (!h5q_copy_sized(consumer, &full, sizeof full, err) || !check_arrays(arrays, count, err) ||
        !h5q_select(arrays[0]->info.shape, selection, &selected, err))
        return err->code;
    h5q_arena arena = {.budget = UINT64_MAX};
    const h5q_array *only, **inner = count == 1 ? &only : h5q_arena_array(&arena, count, sizeof(void *), err);
    for (size_t i = 0; inner && i < count; i++) inner[i] = &arrays[i]->array;
    if (inner) h5q_scan_arrays(inner, count, &selected, &full, err);
    h5q_arena_free(&arena);
    return err->code;
}

typedef struct {
    const h5q_array *array;
    h5q_chunk_fn *visit;
    void *context;
} chunk_listing;

static bool list_chunk(void *context, const uint64_t *position, const h5q_chunk_record *record,
                       h5q_error *err) {
    const chunk_listing *listing = context;
    const h5q_array *array = listing->array;
    uint64_t start[H5Q_MAX_RANK];
    h5q_chunk chunk = {start, h5q_offset_of(array->space, record->address), record->size, record->mask};
    for (unsigned d = 0; d < array->shape.rank; d++) {
        start[d] = h5q_mul(position[d], array->layout.chunk_dims[d]);
        /* This index sets space aside for the maximum shape, but has no chunks there yet. */
        if (array->layout.index == H5Q_INDEX_IMPLICIT && start[d] >= array->shape.dims[d]) return true;
        if (array->layout.edges_unfiltered &&
            h5q_add(start[d], array->layout.chunk_dims[d]) > array->shape.dims[d])
            chunk.skipped = (uint32_t)h5q_low_bits((unsigned)array->storage.filter_count);
    }
    return listing->visit(listing->context, &chunk) ||
           h5q_fail(err, H5Q_STOPPED, H5Q_NO_ADDRESS, "stopped by the caller");
}

h5q_status h5q_each_chunk(const h5q_object *dataset, h5q_chunk_fn *visit, void *context, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    if (dataset->array.storage.layout != H5Q_CHUNKED) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "only a chunked dataset has chunks");
        return err->code;
    }
    h5q_damage damage = {0};
    h5q_index *index = h5q_open_index(&dataset->array.grid, err);
    h5q_chunk_visitor visitor = {list_chunk, &(chunk_listing){&dataset->array, visit, context}, &damage};
    if (index && h5q_walk_chunks(index, &visitor, err) && damage.total) *err = *h5q_damage_cause(&damage, 0);
    h5q_close_index(index);
    h5q_damage_free(&damage);
    return err->code;
}
