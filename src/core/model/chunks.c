/* The public calls that show a dataset's chunks as they are stored. */
#include "core/model/object.h"
#include "core/read/chunk.h"
#include "core/read/editing.h"
#include "core/read/follow.h"

#include <inttypes.h>

static bool check_is_chunked(const h5q_object *dataset, h5q_error *err) {
    return dataset->array.storage.layout == H5Q_CHUNKED ||
           h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "only a chunked dataset has chunks");
}

static h5q_chunk describe(const h5q_array *array, const uint64_t *start, const uint64_t *cell,
                          const h5q_chunk_record *record) {
    return (h5q_chunk){start, h5q_offset_of(array->space, record->address), record->size,
                       h5q_skipped_filters(array, cell, record)};
}

typedef struct {
    const h5q_array *array;
    h5q_chunk_fn *visit;
    void *context;
} chunk_listing;

static bool list_chunk(void *context, const uint64_t *cell, const h5q_chunk_record *record, h5q_error *err) {
    const chunk_listing *listing = context;
    const h5q_array *array = listing->array;
    uint64_t start[H5Q_MAX_RANK];
    for (unsigned d = 0; d < array->shape.rank; d++) {
        start[d] = h5q_mul(cell[d], array->layout.chunk_dims[d]);
        /* This index sets space aside for the maximum shape, but has no chunks there yet. */
        if (array->layout.index == H5Q_INDEX_IMPLICIT && start[d] >= array->shape.dims[d]) return true;
    }
    h5q_chunk chunk = describe(array, start, cell, record);
    return listing->visit(listing->context, &chunk) ||
           h5q_fail(err, H5Q_STOPPED, H5Q_NO_ADDRESS, "stopped by the caller");
}

h5q_status h5q_each_chunk(const h5q_object *dataset, h5q_chunk_fn *visit, void *context, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_reading reading;
    if (!check_is_chunked(dataset, err) || !h5q_begin_reading_array(&dataset->array, true, &reading, err))
        return err->code;
    h5q_damage damage = {0};
    h5q_index *index = h5q_open_index(&dataset->array.grid, err);
    h5q_chunk_visitor visitor = {
        .visit = list_chunk, .context = &(chunk_listing){&dataset->array, visit, context}, .damage = &damage};
    if (index && h5q_walk_chunks(index, &visitor, err) && damage.total) *err = *h5q_damage_cause(&damage, 0);
    h5q_close_index(index);
    h5q_damage_free(&damage);
    h5q_end_reading(&reading);
    return err->code;
}

static bool find_cell(const h5q_array *array, const uint64_t *start, uint64_t *cell, h5q_error *err) {
    for (unsigned d = 0; d < array->shape.rank; d++) {
        if (start[d] >= array->shape.dims[d] || start[d] % array->layout.chunk_dims[d])
            return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                            "no chunk starts at index %" PRIu64 " of dimension %u", start[d], d);
        cell[d] = start[d] / array->layout.chunk_dims[d];
    }
    return true;
}

/* Find a chunk, and read it if it is stored and fits in the buffer, which may be NULL. */
static bool read_stored(const h5q_array *array, const uint64_t *cell, h5q_chunk_record *record, void *buffer,
                        size_t size, h5q_error *err) {
    h5q_scratch scratch = {0};
    /* The caller will allocate by the size, so it is checked against the file even if nothing is read. */
    if (!h5q_is_live(array->space) && h5q_look_up_chunk(&scratch, array, cell, record, err) &&
        record->address != H5Q_NO_ADDRESS &&
        h5q_space_holds(array->space, record->address, record->size, "chunk", err) && buffer &&
        record->size <= size)
        h5q_read_at(array->space, record->address, buffer, record->size, "chunk", err);

    if (h5q_is_live(array->space) &&
        h5q_read_live(array, (h5q_live_read){.cell = cell}, &scratch, record, h5q_clear(err)) &&
        record->address != H5Q_NO_ADDRESS && buffer && record->size <= size) {
        if (array->grid.filtered)
            memcpy(buffer, scratch.stored.data, record->size);
        else
            h5q_read_live(array, (h5q_live_read){cell, 0, record->size, buffer}, &scratch, record, err);
    }
    h5q_free_scratch(&scratch, 1);
    return h5q_ok(err);
}

h5q_status h5q_read_chunk(const h5q_object *dataset, const uint64_t *start, h5q_chunk *chunk, void *buffer,
                          size_t size, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    const h5q_array *array = &dataset->array;
    uint64_t cell[H5Q_MAX_RANK];
    h5q_chunk_record record = {.address = H5Q_NO_ADDRESS};
    h5q_reading reading;
    if (!check_is_chunked(dataset, err) || !h5q_begin_reading_array(array, true, &reading, err))
        return err->code;
    if (find_cell(array, start, cell, err) && read_stored(array, cell, &record, buffer, size, err)) {
        if (record.address == H5Q_NO_ADDRESS)
            h5q_set_error(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "the chunk was never written");
        else if (chunk)
            *chunk = describe(array, start, cell, &record);
        if (h5q_ok(err) && buffer && record.size > size)
            h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                          "the chunk has %" PRIu64 " bytes but the buffer has %zu", record.size, size);
    }
    h5q_end_reading(&reading);
    return err->code;
}
