#include "toolkit/copy/cut.h"

#include "core/base/checked.h"
#include "core/base/error.h"
#include "core/select/ordinal.h"
#include "core/type/number.h"

#include <string.h>

h5q_cut *h5q_new_cut(const h5q_shape *shape, h5q_arena *arena, h5q_error *err) {
    h5q_cut *cut = h5q_arena_alloc(arena, sizeof *cut, err);
    uint64_t *dims = h5q_arena_array(arena, 2 * (size_t)shape->rank, sizeof *dims, err);
    h5q_cut_axis *axes = h5q_arena_array(arena, shape->rank, sizeof *axes, err);
    if (!cut || !dims || !axes) return NULL;
    *cut = (h5q_cut){.shape = *shape, .dims = dims, .max_dims = dims + shape->rank, .axes = axes};
    cut->shape.dims = cut->dims;
    cut->shape.max_dims = cut->max_dims;
    for (unsigned d = 0; d < shape->rank; d++) {
        cut->dims[d] = shape->dims[d];
        cut->max_dims[d] = shape->max_dims[d];
        axes[d] = (h5q_cut_axis){.stride = 1, .count = shape->dims[d]};
    }
    return cut;
}

bool h5q_cut_dimension(h5q_cut *cut, unsigned dimension, h5q_cut_axis axis, h5q_error *err) {
    uint64_t extent = cut->dims[dimension];
    uint64_t stored = axis.start < extent ? h5q_divide_up(extent - axis.start, axis.stride) : 0;
    if (axis.period ? extent < axis.period : axis.is_reversed && stored < axis.count)
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                        "it is shorter than its dimension, so it can only be cut in the stored order");
    if (!axis.period) axis.count = h5q_min(axis.count, stored);
    cut->axes[dimension] = axis;
    cut->dims[dimension] = axis.count;
    if (cut->max_dims[dimension] == extent) cut->max_dims[dimension] = axis.count;
    cut->shape.elements = h5q_product(cut->dims, cut->shape.rank);
    return true;
}

bool h5q_select_in_cut(const h5q_cut *cut, const uint64_t *first, const uint64_t *dims, h5q_axis *axes,
                       h5q_arena *arena, h5q_error *err) {
    for (unsigned d = 0; d < cut->shape.rank; d++) {
        const h5q_cut_axis *own = &cut->axes[d];
        uint64_t skipped = own->is_reversed ? own->count - first[d] - dims[d] : first[d];
        uint64_t start = own->start + skipped * own->stride;
        axes[d] = (h5q_axis){.range = {start, own->stride, dims[d], 1}, .reversed = own->is_reversed};
        if (!own->period) continue;
        uint64_t *indices = h5q_arena_array(arena, dims[d], sizeof *indices, err);
        if (!indices) return false;
        for (uint64_t i = 0; i < dims[d]; i++) indices[i] = (start + i) % own->period;
        axes[d] = (h5q_axis){.indices = indices, .index_count = dims[d]};
    }
    return true;
}

/* A chunk that the cut ends in is not whole: stored as it is, it would take values along that were not asked
 * for, and those would show when the copy grows. */
bool h5q_whole_chunks_in_cut(const h5q_cut *cut, const h5q_info *dataset, uint64_t *dims) {
    for (unsigned d = 0; d < cut->shape.rank; d++) {
        const h5q_cut_axis *own = &cut->axes[d];
        uint64_t chunk = dataset->storage->chunk_dims[d];
        if (own->stride != 1 || own->is_reversed || own->period || own->start % chunk) return false;
        bool reaches_end = own->start + own->count == dataset->shape->dims[d];
        dims[d] = reaches_end ? own->count : own->count - own->count % chunk;
        if (dims[d] == 0) return false;
    }
    return true;
}

static bool shift_element(const h5q_type *type, double amount, uint8_t *element) {
    const h5q_type *native = h5q_native_type(type->native);
    double wanted, got;
    uint8_t bytes[sizeof(long double)];
    h5q_convert(type, element, type->size, 1, H5Q_FLOAT64, &wanted, NULL);
    wanted += amount;
    h5q_convert(h5q_native_type(H5Q_FLOAT64), &wanted, sizeof wanted, 1, type->native, bytes, NULL);
    h5q_convert(native, bytes, native->size, 1, H5Q_FLOAT64, &got, NULL);
    for (size_t i = 0; i < type->size; i++)
        element[i] = bytes[type->order == native->order ? i : type->size - 1 - i];
    return type->type_class == H5Q_FLOAT || got == wanted;
}

bool h5q_shift_longitudes(const h5q_cut *cut, const h5q_type *type, const uint64_t *first,
                          const uint64_t *dims, uint8_t *elements, h5q_error *cause) {
    const h5q_cut_shift *shift = &cut->shift;
    unsigned rank = cut->shape.rank, d = shift->dimension;
    uint64_t count = h5q_product(dims, rank), run = h5q_product(dims + d + 1, rank - d - 1);
    bool fits = h5q_is_number(type) && h5q_native_type(type->native)->size == type->size &&
                type->precision == 8 * type->size;
    for (uint64_t i = 0; fits && i < count; i++) {
        uint64_t position = first[d] + i / run % dims[d];
        fits = shift_element(type, shift->amounts[position >= shift->before_jump], elements + i * type->size);
    }
    return fits ||
           h5q_fail(cause, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                    "its type cannot hold the longitudes beyond the edge of the grid; take each side apart");
}

bool h5q_cut_voids_attribute(const h5q_cut *cut, const char *name) {
    return cut && cut->shift.before_jump &&
           (strcmp(name, "valid_range") == 0 || strcmp(name, "valid_min") == 0 ||
            strcmp(name, "valid_max") == 0);
}
