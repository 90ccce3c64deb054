/* Resizing a chunked dataset. What a chunk holds beyond the dataset's edge is always the fill value, so
 * growing changes only the dataspace, and shrinking must reset what it cuts off. */
#include "core/edit/chunked.h"
#include "core/edit/heap_values.h"
#include "core/select/ordinal.h"

#include <inttypes.h>

typedef struct {
    h5q_editor *editor;
    h5q_chunked *dataset;
    const uint64_t *dims; /* the new ones */
    h5q_vector cut;       /* of the coordinates of each chunk that the new edge goes through */
} shrinking;

static bool sort_chunk(void *context, const uint64_t *start, h5q_chunk_record *record, h5q_error *err) {
    shrinking *s = context;
    const h5q_array *array = &s->dataset->dataset->array;
    bool is_outside = false, is_cut = false;
    for (unsigned d = 0; d < array->shape.rank; d++) {
        is_outside |= start[d] >= s->dims[d];
        is_cut |= s->dims[d] < array->shape.dims[d] && s->dims[d] - start[d] < array->layout.chunk_dims[d];
    }
    if (is_outside) {
        if (!h5q_drop_chunk(s->editor, s->dataset, start, err) ||
            !h5q_release_stored_chunk(s->editor, array, start, record, err))
            return false;
        record->address = H5Q_NO_ADDRESS;
    } else if (is_cut) {
        uint64_t *listed = h5q_vector_push(&s->cut, array->shape.rank * sizeof *start, err);
        if (listed) memcpy(listed, start, array->shape.rank * sizeof *start);
    }
    return h5q_ok(err);
}

/* Set to the fill value the elements of a chunk that lie beyond the new dimensions, a row at a time. */
static bool reset_beyond(const shrinking *s, const uint64_t *start, h5q_error *err) {
    const h5q_array *array = &s->dataset->dataset->array;
    h5q_open_chunk *chunk = h5q_change_chunk(s->editor, s->dataset, start, H5Q_OLD_VALUES, err);
    if (!chunk) return false;
    const uint64_t *chunk_dims = array->layout.chunk_dims;
    unsigned last = array->shape.rank - 1;
    for (uint64_t row = 0; row < h5q_product(chunk_dims, last); row++) {
        uint64_t within[H5Q_MAX_RANK], kept = h5q_min(s->dims[last] - start[last], chunk_dims[last]);
        h5q_coordinates_in(chunk_dims, last, row, within);
        for (unsigned d = 0; d < last; d++)
            if (start[d] + within[d] >= s->dims[d]) kept = 0;
        uint8_t *elements = chunk->elements + (row * chunk_dims[last] + kept) * array->type->size;
        if (!h5q_release_heap_values(s->editor, array->type, elements, chunk_dims[last] - kept, err) ||
            !h5q_set_to_fill(s->editor, array, elements, chunk_dims[last] - kept, err))
            return false;
    }
    return true;
}

static bool shrink(h5q_editor *editor, h5q_chunked *dataset, const uint64_t *dims, h5q_error *err) {
    shrinking s = {editor, dataset, dims, {0}};
    h5q_revise_chunk_tree(editor, &dataset->tree, sort_chunk, &s, H5Q_NO_ADDRESS, err);
    for (size_t i = 0; i < s.cut.count && h5q_ok(err); i++)
        reset_beyond(&s, (const uint64_t *)s.cut.items + i * dataset->tree.rank, err);
    h5q_vector_free(&s.cut);
    return h5q_ok(err);
}

bool h5q_resize_chunked(h5q_editor *editor, h5q_chunked *dataset, const uint64_t *dims, h5q_error *err) {
    h5q_shape shape = dataset->dataset->array.shape;
    uint64_t largest = h5q_min(h5q_low_bits(8 * editor->space->info.length_size) - 1, INT64_MAX);
    bool shrinks = false, cuts_chunks = false;
    for (unsigned d = 0; d < shape.rank; d++) {
        if (dims[d] > h5q_min(shape.max_dims[d], largest))
            return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                            "dimension %u cannot be %" PRIu64 ", as its maximum is %" PRIu64, d, dims[d],
                            h5q_min(shape.max_dims[d], largest));
        shrinks |= dims[d] < shape.dims[d];
        cuts_chunks |= dims[d] < shape.dims[d] && dims[d] % dataset->dataset->array.layout.chunk_dims[d];
    }
    shape.dims = dims;
    shape.elements = h5q_product(dims, shape.rank);
    if (!h5q_require(err, shape.elements < UINT64_MAX, "the number of elements exceeds 64 bits"))
        return false;
    if (!shrinks) return h5q_set_shape(editor, dataset->object, &shape, err);

    dataset->kept_rows = 0;
    if ((cuts_chunks && !h5q_check_can_encode(dataset, err)) ||
        !h5q_mark_changed(editor, dataset->object, err) || !h5q_store_chunks_of(editor, dataset->object, err))
        return false;
    bool was_mid_change = h5q_begin_change(editor);
    return h5q_end_change(editor, was_mid_change,
                          shrink(editor, dataset, dims, err) &&
                              h5q_set_shape(editor, dataset->object, &shape, err));
}

h5q_status h5q_resize(const h5q_object *dataset, const uint64_t *dims, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_editor *editor = h5q_begin_edit(dataset, err);
    h5q_chunked *chunked = editor ? h5q_chunked_of(editor, dataset, "be resized", err) : NULL;
    if (!chunked) return h5q_end_edit(editor, err);
    const h5q_shape *shape = &chunked->dataset->array.shape;
    uint64_t lengths[H5Q_MAX_RANK];
    for (unsigned d = 0; d < shape->rank; d++)
        lengths[d] = dims[d] == H5Q_SAME_LENGTH ? shape->dims[d] : dims[d];
    h5q_resize_chunked(editor, chunked, lengths, err);
    return h5q_end_edit(editor, err);
}
