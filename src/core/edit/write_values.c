/* The public calls that write values: from a selection to the chunks or the block that it touches. */
#include "core/edit/chunked.h"
#include "core/edit/plain.h"
#include "core/model/options.h"
#include "core/read/chunk.h"

#include <inttypes.h>

/* ---- Chunks ---- */

static bool write_large_chunk(const h5q_value_write *write, h5q_chunked *dataset, h5q_tile tile) {
    h5q_chunk_record record;
    uint64_t size = write->array->grid.chunk_bytes;
    if (!h5q_drop_stored_chunk(write->editor, dataset, tile.origin, write->err) ||
        !h5q_find_in_chunk_tree(write->editor, &dataset->tree, tile.origin, &record, write->err))
        return false;
    if (record.address != H5Q_NO_ADDRESS && record.size != size)
        return h5q_fail(write->err, H5Q_CORRUPT, h5q_offset_of(write->array->space, record.address),
                        "chunk: it has %" PRIu64 " bytes instead of %" PRIu64, record.size, size);
    uint64_t address = record.address;
    h5q_write_plain_tile(write, tile, &address);
    if (address == record.address) return h5q_ok(write->err);

    h5q_error failure;
    bool was_mid_change = h5q_begin_change(write->editor);
    bool is_replaced = h5q_replace_chunk(write->editor, dataset, tile.origin,
                                         (h5q_chunk_record){address, size, 0}, h5q_clear(&failure));
    if (!h5q_end_change(write->editor, was_mid_change, is_replaced)) *write->err = failure;
    return h5q_ok(write->err);
}

static bool write_chunk(const h5q_value_write *write, h5q_chunked *dataset, const uint64_t *start) {
    const h5q_array *array = write->array;
    h5q_tile tile = {array->shape.rank, start, array->layout.chunk_dims};
    if (!h5q_reads_whole_chunks(array)) return write_large_chunk(write, dataset, tile);

    uint64_t written = h5q_wanted_in(write->map, tile).elements, inside = 1;
    for (unsigned d = 0; d < tile.rank; d++)
        inside *= h5q_min(tile.extent[d], array->shape.dims[d] - start[d]);
    h5q_needed_values needed = H5Q_OLD_VALUES;
    if (written == inside && !write->may_repeat && !write->packer->needs_old)
        needed = inside * array->type->size == array->grid.chunk_bytes ? H5Q_ANY_VALUES : H5Q_FILL_VALUES;
    h5q_open_chunk *chunk = h5q_change_chunk(write->editor, dataset, start, needed, write->err);
    return chunk && h5q_pack_tile(write, tile, chunk->elements) &&
           h5q_note_written(write->editor, chunk, written, write->err);
}

/* Go through the touched chunks of dimension `d`, and for each those of the dimensions after it. */
static bool write_chunks(const h5q_value_write *write, h5q_chunked *dataset, unsigned d, uint64_t *start) {
    if (d == write->array->shape.rank)
        return h5q_trim_memory(write->editor, write->err) &&
               h5q_mark_changed(write->editor, write->object, write->err) &&
               write_chunk(write, dataset, start);
    uint64_t length = write->array->layout.chunk_dims[d], next;
    for (uint64_t low = 0; h5q_next_coordinate(&write->map->axes[d], low, &next);
         low = h5q_add(start[d], length)) {
        if (d == 0 && next < dataset->kept_rows) dataset->kept_rows = 0;
        start[d] = next - next % length;
        if (!write_chunks(write, dataset, d + 1, start)) return false;
    }
    return true;
}

/* ---- Selections ---- */

static bool write_mapped(const h5q_value_write *write) {
    const h5q_storage *storage = &write->array->storage;
    uint64_t start[H5Q_MAX_RANK];
    if (storage->layout == H5Q_CHUNKED) return write_chunks(write, write->object->chunked, 0, start);
    if (storage->external_count) return h5q_write_external_values(write);
    return h5q_mark_changed(write->editor, write->object, write->err) &&
           (storage->layout == H5Q_COMPACT ? h5q_write_compact_values(write)
                                           : h5q_write_contiguous_values(write));
}

static bool write_points(h5q_value_write *write, const h5q_checked_selection *selection,
                         h5q_element_map *map) {
    h5q_series single[H5Q_MAX_RANK];
    for (uint64_t i = 0; i < selection->elements; i++) {
        map->base = i;
        for (unsigned d = 0; d < selection->array_rank; d++) {
            single[d] = h5q_single_run(selection->points[i * selection->array_rank + d], 0, 1);
            map->axes[d] = (h5q_axis_map){&single[d], 1, 1, 1};
        }
        if (!write_mapped(write)) return false;
    }
    return true;
}

static bool may_repeat(const h5q_checked_selection *selection) {
    for (unsigned d = 0; d < selection->rank; d++) {
        const uint64_t *list = selection->dims[d].list;
        for (uint64_t i = 1; list && i < selection->shape[d]; i++)
            if (list[i - 1] >= list[i]) return true;
    }
    return false;
}

static bool write_selection(h5q_value_write write, const h5q_checked_selection *selection) {
    h5q_element_map map;
    write.map = &map;
    if (selection->elements == 0) return true;
    if (selection->points) return write_points(&write, selection, &map);
    write.may_repeat = may_repeat(selection);
    h5q_box box;
    box.ordinal = 0;
    box.elements = selection->elements;
    for (unsigned d = 0; d < selection->rank; d++) {
        box.first[d] = 0;
        box.length[d] = selection->shape[d];
    }
    uint64_t room[H5Q_ARENA_ROOM_WORDS];
    h5q_arena arena = h5q_arena_on(room);
    bool is_written = h5q_map_box(selection, &box, 0, &arena, &map, write.err) && write_mapped(&write);
    h5q_arena_free(&arena);
    return is_written;
}

/* Make all that a write needs, but for its selection. */
static bool prepare(h5q_editor *editor, const h5q_object *dataset, h5q_value_write *write, h5q_error *err) {
    *write = (h5q_value_write){.editor = editor, .array = &dataset->array, .err = err};
    write->object = h5q_edited_of(editor, dataset, 1U << H5Q_DATASET, err);
    if (!write->object) return false;
    if (dataset->array.storage.layout == H5Q_VIRTUAL)
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                        "a virtual dataset is not written to; write to its sources");
    if (dataset->array.storage.layout != H5Q_CHUNKED) return true;
    h5q_chunked *chunked = h5q_open_chunked(editor, write->object, err);
    return chunked && h5q_check_can_encode(chunked, err);
}

h5q_status h5q_write_from(const h5q_object *dataset, const h5q_selection *selection, const h5q_source *source,
                          h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_editor *editor = h5q_begin_edit(dataset, err);
    h5q_value_write write;
    h5q_selection full;
    h5q_checked_selection selected;
    h5q_packer packer = {0};
    if (editor && h5q_check_is_array(dataset, err) && h5q_copy_sized(selection, &full, sizeof full, err) &&
        h5q_select(dataset->info.shape, &full, &selected, err) &&
        h5q_open_packer(&packer, editor, H5Q_FOR_DATASET_VALUES, source, dataset->info.type,
                        selected.elements, err) &&
        prepare(editor, dataset, &write, err)) {
        write.packer = &packer;
        write_selection(write, &selected);
    }
    h5q_close_packer(&packer, err);
    return h5q_end_edit(editor, err);
}

h5q_status h5q_write(const h5q_object *dataset, const h5q_range *selection, h5q_native from,
                     const void *buffer, size_t size, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_source source = {
        .size = sizeof source, .type = h5q_type_of(from), .buffer = buffer, .buffer_size = size};
    if (!h5q_require(err, source.type || from == H5Q_RAW, "the values' type is no h5q_native"))
        return err->code;
    h5q_axis axes[H5Q_MAX_RANK];
    unsigned rank = selection && dataset->info.shape ? dataset->info.shape->rank : 0;
    for (unsigned d = 0; d < rank; d++) axes[d] = (h5q_axis){.range = selection[d]};
    return h5q_write_from(
        dataset, &(h5q_selection){.size = sizeof(h5q_selection), .axes = rank ? axes : NULL}, &source, err);
}

/* ---- Appending ---- */

static bool append(h5q_value_write *write, h5q_chunked *dataset) {
    const h5q_shape *shape = &write->array->shape;
    uint64_t row = h5q_product(shape->dims + 1, shape->rank - 1), elements = write->packer->source_count;
    if (row == 0 || elements % row)
        return h5q_fail(write->err, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "%" PRIu64 " elements are not a whole number of rows of %" PRIu64, elements, row);
    uint64_t dims[H5Q_MAX_RANK], old_length = shape->dims[0];
    h5q_hyperslab_dim added[H5Q_MAX_RANK];
    for (unsigned d = 0; d < shape->rank; d++) {
        dims[d] = shape->dims[d];
        added[d] = h5q_dense_dim(0, dims[d]);
    }
    dims[0] = h5q_add(old_length, elements / row);
    added[0] = h5q_dense_dim(old_length, elements / row);
    h5q_checked_selection selection;
    h5q_select_hyperslab(added, shape->rank, &selection);
    if (!h5q_resize_chunked(write->editor, dataset, dims, write->err)) return false;
    if (write_selection(*write, &selection)) return true;

    /* The rows are taken back, so that the call may be repeated. */
    h5q_error failure;
    dims[0] = old_length;
    if (write->editor->is_mid_change) return false;
    h5q_begin_change(write->editor);
    h5q_end_change(write->editor, false,
                   h5q_resize_chunked(write->editor, dataset, dims, h5q_clear(&failure)));
    return false;
}

h5q_status h5q_append(const h5q_object *dataset, const h5q_source *rows, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_editor *editor = h5q_begin_edit(dataset, err);
    h5q_chunked *chunked = editor ? h5q_chunked_of(editor, dataset, "be appended to", err) : NULL;
    h5q_value_write write;
    h5q_packer packer = {0};
    if (chunked &&
        h5q_open_packer(&packer, editor, H5Q_FOR_DATASET_VALUES, rows, dataset->info.type, 0, err) &&
        prepare(editor, dataset, &write, err)) {
        write.packer = &packer;
        append(&write, chunked);
    }
    h5q_close_packer(&packer, err);
    return h5q_end_edit(editor, err);
}

/* ---- Stored chunks ---- */

static bool check_stored_chunk(const h5q_array *array, const h5q_chunk *chunk, h5q_error *err) {
    for (unsigned d = 0; d < array->shape.rank; d++)
        h5q_require(
            err, chunk->start[d] < array->shape.dims[d] && chunk->start[d] % array->layout.chunk_dims[d] == 0,
            "no chunk of the dataset starts there");
    h5q_require(err, !array->type->indirect,
                "a chunk of variable-length values or references cannot be stored as it is");
    h5q_require(err, chunk->size > 0, "a chunk cannot be empty");
    return h5q_require(err, array->grid.filtered || chunk->size == array->grid.chunk_bytes,
                       "an unfiltered chunk must have exactly the bytes of its elements");
}

h5q_status h5q_store_chunk(const h5q_object *dataset, const h5q_chunk *chunk, const void *bytes,
                           h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_editor *editor = h5q_begin_edit(dataset, err);
    h5q_chunked *chunked = editor ? h5q_chunked_of(editor, dataset, "take a stored chunk", err) : NULL;
    if (chunked && check_stored_chunk(&dataset->array, chunk, err) &&
        h5q_drop_stored_chunk(editor, chunked, chunk->start, err)) {
        uint32_t mask =
            chunk->skipped & (uint32_t)h5q_low_bits((unsigned)dataset->array.storage.filter_count);
        h5q_store_chunk_bytes(editor, chunked, chunk->start, (h5q_span){bytes, chunk->size}, mask, err);
    }
    return h5q_end_edit(editor, err);
}
