#include "core/edit/chunked.h"

#include "core/edit/heap_values.h"
#include "core/read/chunk.h"

#include <stdlib.h>

typedef struct {
    const h5q_array *array;
    h5q_vector *chunks;
} collector;

static bool collect_chunk(void *context, const uint64_t *cell, const h5q_chunk_record *record,
                          h5q_error *err) {
    const collector *into = context;
    const h5q_array *array = into->array;
    h5q_collected_chunk *chunk =
        h5q_vector_push(into->chunks, h5q_collected_chunk_size(array->shape.rank), err);
    if (!chunk) return false;
    chunk->record = *record;
    chunk->record.mask = h5q_skipped_filters(array, cell, record);
    for (unsigned d = 0; d < array->shape.rank; d++)
        chunk->start[d] = h5q_mul(cell[d], array->layout.chunk_dims[d]);
    return h5q_space_holds(array->space, record->address, record->size, "chunk", err);
}

bool h5q_collect_chunks(h5q_editor *editor, const h5q_array *array, h5q_vector *chunks,
                        h5q_block_notes *notes, h5q_error *err) {
    h5q_start_noting_blocks(notes, editor->space);
    h5q_index *index = h5q_open_index(&array->grid, err);
    if (index)
        h5q_walk_chunks(
            index, &(h5q_chunk_visitor){.visit = collect_chunk, .context = &(collector){array, chunks}}, err);
    h5q_close_index(index);
    h5q_stop_noting_blocks(notes);
    return h5q_ok(err);
}

/* ---- Opening ---- */

static bool is_inside(const h5q_shape *shape, const uint64_t *start) {
    for (unsigned d = 0; d < shape->rank; d++)
        if (start[d] >= shape->dims[d]) return false;
    return true;
}

static bool adopt_chunks(h5q_editor *editor, h5q_chunked *dataset, const h5q_vector *chunks, h5q_error *err) {
    const h5q_shape *shape = &dataset->dataset->array.shape;
    for (size_t i = 0; i < chunks->count && h5q_ok(err); i++) {
        const h5q_collected_chunk *chunk = h5q_collected_chunk_at(chunks, shape->rank, i);
        /* An implicit index sets space aside for the maximum shape. */
        if (is_inside(shape, chunk->start))
            h5q_put_in_chunk_tree(editor, &dataset->tree, chunk->start, chunk->record, err);
        else
            h5q_release(&editor->allocator, (h5q_extent){chunk->record.address, chunk->record.size},
                        H5Q_RAW_DATA);
    }
    dataset->tree.is_unsettled = true;
    return h5q_ok(err) && h5q_settle_chunk_index(editor, dataset->object, err);
}

/* Walk the whole index, and rebuild it unless it is of our kind. */
static bool check_or_rebuild(h5q_editor *editor, h5q_chunked *dataset, h5q_error *err) {
    const h5q_array *array = &dataset->dataset->array;
    h5q_vector chunks = {0};
    h5q_block_notes notes = {0};
    if (h5q_collect_chunks(editor, array, &chunks, &notes, err) && array->layout.index != H5Q_INDEX_BTREE1 &&
        h5q_mark_changed(editor, dataset->object, err)) {
        bool was_mid_change = h5q_begin_change(editor);
        h5q_release_noted_blocks(editor, &notes);
        h5q_end_change(editor, was_mid_change, adopt_chunks(editor, dataset, &chunks, err));
    }
    h5q_vector_free(&chunks);
    h5q_vector_free(&notes.blocks);
    return h5q_ok(err);
}

static bool check_is_editable(const h5q_editor *editor, const h5q_array *array, h5q_error *err) {
    const char *reason = NULL;
    if (array->grid.chunk_bytes > UINT32_MAX) reason = "its chunks have 4 GiB or more";
    /* libhdf5 would free the pages of that one block chunk by chunk. */
    if (array->layout.index == H5Q_INDEX_IMPLICIT && editor->allocator.page_size)
        reason = "its chunks are one block in a paged file";
    if (array->shape.rank == 0) reason = "it has chunks but no dimensions";
    if (reason)
        return h5q_fail(
            err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
            "the dataset cannot be changed in place, as %s; 'h5quill repack --chunks' makes a copy that can",
            reason);
    uint64_t limit = editor->space->options->max_chunk_bytes;
    return array->grid.chunk_bytes <= limit || !h5q_reads_whole_chunks(array) ||
           h5q_fail(err, H5Q_LIMIT, H5Q_NO_ADDRESS, "a chunk of the dataset exceeds the chunk limit");
}

h5q_chunked *h5q_open_chunked(h5q_editor *editor, h5q_edited *object, h5q_error *err) {
    if (object->chunked) return object->chunked;
    h5q_chunked *dataset = object->chunked = h5q_alloc_zeroed(1, sizeof *dataset, err);
    if (!dataset) return NULL;
    dataset->object = object;
    dataset->dataset = h5q_open_edited(editor, object, err);
    if (dataset->dataset && check_is_editable(editor, &dataset->dataset->array, err)) {
        const h5q_array *array = &dataset->dataset->array;
        dataset->kept_rows = object->is_new ? 0 : array->shape.dims[0];
        bool is_our_kind = array->layout.index == H5Q_INDEX_BTREE1;
        dataset->tree = h5q_chunk_tree_at(editor, is_our_kind ? array->layout.address : H5Q_NO_ADDRESS,
                                          array->shape.rank, array->type->size);
        /* A version 1 B-tree has no checksums, and only a whole walk shows damage that hides chunks. */
        bool is_in_doubt = array->layout.address < editor->first_end && !h5q_trusts_pointers(editor);
        if ((is_our_kind && !is_in_doubt) || check_or_rebuild(editor, dataset, err)) return dataset;
    }
    h5q_close_chunked(editor, object);
    return NULL;
}

h5q_chunked *h5q_chunked_of(h5q_editor *editor, const h5q_object *dataset, const char *purpose,
                            h5q_error *err) {
    h5q_edited *object = h5q_edited_of(editor, dataset, 1U << H5Q_DATASET, err);
    if (!object) return NULL;
    if (dataset->array.storage.layout == H5Q_CHUNKED) return h5q_open_chunked(editor, object, err);
    h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "only a chunked dataset can %s", purpose);
    return NULL;
}

bool h5q_check_can_encode(h5q_chunked *dataset, h5q_error *err) {
    const h5q_storage *storage = &dataset->dataset->array.storage;
    for (size_t i = 0; !dataset->has_encoders && i < storage->filter_count; i++)
        if (!storage->filters[i].optional && h5q_check_encoder(&storage->filters[i], err) != H5Q_OK)
            return false;
    dataset->has_encoders = true;
    return true;
}

void h5q_close_chunked(h5q_editor *editor, h5q_edited *object) {
    h5q_chunked *dataset = object->chunked;
    if (!dataset) return;
    h5q_drop_chunks_of(editor, dataset);
    h5q_unload_chunk_tree(editor, &dataset->tree);
    h5q_close_object(dataset->dataset);
    free(dataset);
    object->chunked = NULL;
}

/* ---- Changing ---- */

bool h5q_replace_chunk(h5q_editor *editor, h5q_chunked *dataset, const uint64_t *start,
                       h5q_chunk_record record, h5q_error *err) {
    h5q_chunk_record old;
    if (!h5q_mark_changed(editor, dataset->object, err) ||
        !h5q_find_in_chunk_tree(editor, &dataset->tree, start, &old, err))
        return false;
    bool was_mid_change = h5q_begin_change(editor);
    h5q_release_if_trusted(editor, (h5q_extent){old.address, old.size}, H5Q_RAW_DATA);
    return h5q_end_change(editor, was_mid_change,
                          h5q_put_in_chunk_tree(editor, &dataset->tree, start, record, err));
}

bool h5q_store_chunk_bytes(h5q_editor *editor, h5q_chunked *dataset, const uint64_t *start, h5q_span bytes,
                           uint32_t mask, h5q_error *err) {
    if (bytes.size > UINT32_MAX)
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "a stored chunk must be smaller than 4 GiB");
    h5q_extent block = {h5q_allocate(&editor->allocator, bytes.size, H5Q_RAW_DATA, H5Q_ANYWHERE, err),
                        bytes.size};
    if (!h5q_ok(err)) return false;
    if (h5q_write_raw(&editor->pages, h5q_offset_of(editor->space, block.offset), bytes.data, bytes.size,
                      err) &&
        h5q_replace_chunk(editor, dataset, start, (h5q_chunk_record){block.offset, block.size, mask}, err))
        return true;
    h5q_release(&editor->allocator, block, H5Q_RAW_DATA);
    return false;
}

bool h5q_store_appended_rows(h5q_editor *editor, h5q_chunked *dataset, const h5q_open_chunk *chunk,
                             h5q_error *err) {
    const h5q_array *array = &dataset->dataset->array;
    uint64_t rows = array->layout.chunk_dims[0], start = chunk->start[0];
    h5q_chunk_record record;
    if (array->type->indirect || dataset->kept_rows <= start || dataset->kept_rows - start >= rows ||
        !h5q_find_in_chunk_tree(editor, &dataset->tree, chunk->start, &record, err) ||
        record.address == H5Q_NO_ADDRESS || record.size != array->grid.chunk_bytes ||
        h5q_is_fresh(&editor->allocator, record.address) ||
        (record.address < editor->first_end && !h5q_trusts_pointers(editor)))
        return false;
    uint64_t row_size = record.size / rows, kept = (dataset->kept_rows - start) * row_size;
    h5q_extent added = {h5q_offset_of(editor->space, record.address) + kept,
                        h5q_min(array->shape.dims[0] - start, rows) * row_size - kept};
    dataset->tree.is_unsettled = true; /* so that the reader forgets what it has cached of the chunk */
    return h5q_mark_changed(editor, dataset->object, err) &&
           h5q_save_old_values(&editor->undo, &editor->pages, editor->file->name, added, err) &&
           h5q_write_raw(&editor->pages, added.offset, chunk->elements + kept, added.size, err);
}

bool h5q_release_stored_chunk(h5q_editor *editor, const h5q_array *array, const uint64_t *start,
                              const h5q_chunk_record *record, h5q_error *err) {
    if (array->type->indirect) {
        const uint8_t *elements = h5q_decode_stored_chunk(editor, array, start, record, err);
        if (elements)
            h5q_release_heap_values(editor, array->type, elements,
                                    array->grid.chunk_bytes / array->type->size, err);
        if (!h5q_pass_over_damage(err)) return false;
    }
    h5q_release_if_trusted(editor, (h5q_extent){record->address, record->size}, H5Q_RAW_DATA);
    return true;
}

bool h5q_settle_chunk_index(h5q_editor *editor, h5q_edited *object, h5q_error *err) {
    h5q_chunked *dataset = object->chunked;
    if (!dataset || !dataset->tree.is_unsettled) return true;
    if (!h5q_settle_chunk_tree(editor, &dataset->tree, err)) return false;
    const h5q_array *array = &dataset->dataset->array;
    uint64_t chunk_dims[H5Q_MAX_RANK + 1];
    memcpy(chunk_dims, array->layout.chunk_dims, array->shape.rank * sizeof *chunk_dims);
    chunk_dims[array->shape.rank] = array->type->size;
    h5q_layout_message layout = {.kind = H5Q_CHUNKED,
                                 .address = dataset->tree.root.stored.address,
                                 .rank = array->shape.rank,
                                 .chunk_dims = chunk_dims,
                                 .index = H5Q_INDEX_BTREE1};
    return h5q_set_layout(editor, object, &layout, err);
}
