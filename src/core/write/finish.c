/* Laying the file out. The size of the metadata depends on no address and on no chunk's size, so it is first
 * encoded only to be measured. That gives the objects their addresses and tells how far the values must move.
 * The values that hold addresses can then be completed, and the metadata is encoded again, into the file. */
#include "core/format/superblock.h"
#include "core/write/chunks.h"
#include "core/write/contiguous.h"
#include "core/write/handles.h"
#include "core/write/headers.h"

#include <assert.h>
#include <inttypes.h>

enum {
    STEP_BYTES = 1 << 20,
    WORTH_ALIGNING = 16 << 20 /* bytes of values, beside which a block of padding is nothing */
};

/* The addresses at which the parts of the file start. The headers follow the superblock and its
 * extension, which it has only for unusual settings. In a paged file, each part starts a page. */
typedef struct {
    uint64_t extension, heaps, indexes, padding, values;
    unsigned chunk_node_k;
} file_map;

/* ---- Loose ends ---- */

static bool reject(const h5q_pending_object *object, const char *problem, h5q_error *err) {
    return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the object with id %" PRIu64 " %s", object->id,
                    problem);
}

static bool check_use(const h5q_type_use *use, h5q_error *err) {
    const h5q_pending_object *committed = use->committed;
    if (!committed || !committed->is_added) return true; /* check_object reports a type that is missing */
    if (committed->kind != H5Q_DATATYPE) return reject(committed, "is used as a datatype but is none", err);
    h5q_span a = use->type->message, b = committed->use.type->message;
    return (a.size == b.size && memcmp(a.data, b.data, a.size) == 0) ||
           reject(committed, "is used for another datatype than the one it holds", err);
}

static bool check_object(const h5q_pending_object *object, h5q_error *err) {
    bool is_reached = object->link_count > 0 || object->is_referenced;
    if (!object->is_added)
        return !(is_reached || object->links.count || object->attributes.count) ||
               reject(object, "was used but never added", err);
    if (!is_reached) return reject(object, "was added, but nothing leads to it", err);
    if (object->links.count && object->kind != H5Q_GROUP)
        return reject(object, "has links but is no group", err);
    for (const h5q_pending_entry *entry = object->attributes.first; entry; entry = entry->next)
        if (!check_use(&((const h5q_pending_attribute *)entry)->use, err)) return false;
    return check_use(&object->use, err);
}

static bool check_objects(const h5q_writer *writer, h5q_error *err) {
    if (!h5q_require(err, writer->root, "the file has no root group")) return false;
    for (size_t i = 0; i < writer->objects.count; i++)
        if (!check_object(h5q_object_number(writer, i), err)) return false;
    return true;
}

static bool close_datasets(h5q_writer *writer, h5q_error *err) {
    for (size_t i = 0; i < writer->objects.count; i++) {
        h5q_pending_dataset *dataset = h5q_object_number(writer, i)->dataset;
        if (dataset && !h5q_close_contiguous(writer, dataset, err)) return false;
    }
    return h5q_close_chunks(writer, err);
}

/* ---- Metadata ---- */

static uint64_t size_of_indexes(const h5q_writer *writer, unsigned node_k) {
    uint64_t size = 0;
    for (size_t i = 0; i < writer->objects.count; i++) {
        const h5q_pending_dataset *dataset = h5q_object_number(writer, i)->dataset;
        if (dataset) size += h5q_btree1_index_size(dataset->shape.rank, dataset->chunks.count, node_k);
    }
    return size;
}

/* A node of the usual size takes over 2 KB even for one chunk, which would bloat a file of small datasets. */
static unsigned choose_chunk_node_k(const h5q_writer *writer) {
    enum { SMALL_K = 4, LEAST_SAVING = 64 << 10, LEAST_SHARE = 16 };
    if (writer->layout.allows_swmr) return H5Q_DEFAULT_CHUNK_NODE_K;
    uint64_t usual = size_of_indexes(writer, H5Q_DEFAULT_CHUNK_NODE_K);
    uint64_t worthwhile = h5q_max(LEAST_SAVING, writer->values.size / LEAST_SHARE);
    return size_of_indexes(writer, SMALL_K) + worthwhile < usual ? SMALL_K : H5Q_DEFAULT_CHUNK_NODE_K;
}

static void encode_indexes(const h5q_writer *writer, const file_map *map, h5q_section *indexes) {
    for (size_t i = 0; i < writer->objects.count && h5q_advance_section(indexes); i++) {
        h5q_pending_dataset *dataset = h5q_object_number(writer, i)->dataset;
        if (!dataset || dataset->chunks.count == 0) continue;
        h5q_chunk_list list = {.shape = &dataset->shape,
                               .chunk_dims = dataset->storage.chunk_dims,
                               .chunks = dataset->chunks.items,
                               .count = dataset->chunks.count,
                               .base = map->values,
                               .node_k = map->chunk_node_k};
        h5q_index_kind kind = h5q_index_kind_of(writer, dataset);
        if (kind == H5Q_INDEX_BTREE1) dataset->index = h5q_encode_btree1_index(&indexes->image, &list);
        if (kind == H5Q_INDEX_BTREE2)
            dataset->index =
                h5q_encode_btree2_index(&indexes->image, &list, dataset->storage.filter_count > 0);
    }
}

/* Returns the address of the extension. */
static uint64_t encode_superblock(const h5q_writer *writer, const file_map *map, h5q_section *section) {
    h5q_encode_superblock(&section->image, writer->layout.allows_swmr, writer->user_block_size,
                          map->extension, writer->root->address, map->values + writer->values.size);
    return h5q_encode_extension(&section->image, map->chunk_node_k, &writer->layout.space);
}

/* Only plain version 1 B-trees have a size that is simple to work out. */
static uint64_t measure_indexes(const h5q_writer *writer, const file_map *map, h5q_error *err) {
    if (!writer->layout.allows_swmr && !h5q_page_size_of(writer))
        return size_of_indexes(writer, map->chunk_node_k);
    h5q_section indexes = h5q_measured_section(writer, err);
    encode_indexes(writer, map, &indexes);
    return h5q_end_section(&indexes);
}

/* The values are moved fastest by whole blocks of the file system. */
static uint64_t align_values(const h5q_writer *writer, uint64_t address) {
    if (h5q_page_size_of(writer)) return address;
    uint64_t unit = h5q_max(writer->layout.alignment, 1);
    if (writer->values.size >= WORTH_ALIGNING && H5Q_FILE_BLOCK % unit == 0) unit = H5Q_FILE_BLOCK;
    return h5q_round_up(writer->user_block_size + address, unit) - writer->user_block_size;
}

static bool measure_metadata(h5q_writer *writer, file_map *map, h5q_error *err) {
    *map = (file_map){.chunk_node_k = choose_chunk_node_k(writer)};
    h5q_section headers = h5q_measured_section(writer, err), heaps = headers;
    map->extension = encode_superblock(writer, map, &headers);
    h5q_encode_objects(writer, 0, &headers, &heaps);
    map->heaps = h5q_end_section(&headers);
    map->indexes = map->heaps + h5q_end_section(&heaps);
    map->padding = map->indexes + measure_indexes(writer, map, err);
    map->values = align_values(writer, map->padding);
    return h5q_ok(err);
}

static bool write_metadata(h5q_writer *writer, const file_map *map, h5q_error *err) {
    h5q_section headers = h5q_new_section(writer, 0, err), heaps = h5q_new_section(writer, map->heaps, err),
                indexes = h5q_new_section(writer, map->indexes, err);
    encode_indexes(writer, map, &indexes); /* first, since the headers hold their addresses */
    encode_superblock(writer, map, &headers);
    h5q_encode_objects(writer, map->values, &headers, &heaps);
    h5q_extend(&indexes.image, map->values - map->padding);
    bool is_as_measured = h5q_end_section(&headers) == map->heaps;
    is_as_measured &= h5q_end_section(&heaps) == map->indexes;
    is_as_measured &= h5q_end_section(&indexes) == map->values;
    assert(is_as_measured || !h5q_ok(err));
    return is_as_measured && h5q_ok(err);
}

/* The zeros that pad the user block are written too, since values lay there before they were moved. */
static bool write_user_block(h5q_writer *writer, h5q_error *err) {
    for (uint64_t done = 0; done < writer->user_block_size; done += STEP_BYTES) {
        size_t size = h5q_min(writer->user_block_size - done, STEP_BYTES);
        uint64_t before = h5q_min(done, writer->user_block_given);
        writer->scratch.size = 0;
        uint8_t *bytes = h5q_extend(&writer->scratch, size);
        if (!bytes ||
            !h5q_spool_read(&writer->held, writer->user_block_at + before, bytes,
                            h5q_min(writer->user_block_given - before, size), err) ||
            !h5q_write_at(writer->file.descriptor, done, bytes, size, err))
            return false;
    }
    return true;
}

/* ---- Values ---- */

static void end_page(h5q_writer *writer) {
    uint64_t size = writer->values.size;
    h5q_spool_reserve(&writer->values, h5q_round_up(size, h5q_max(h5q_page_size_of(writer), 1)) - size);
}

static bool move_values(h5q_writer *writer, const file_map *map, h5q_error *err) {
    h5q_spool *values = &writer->values;
    if (!h5q_flush_spool(values, err)) return false;
    assert(values->base == 0 && writer->queue.count == 0);
    values->base = writer->user_block_size + map->values;
    return h5q_shift_file(writer->file.descriptor, values->size, values->base, err);
}

static bool holds_handles(const h5q_pending_dataset *dataset) {
    return dataset && dataset->type->stored->indirect && dataset->storage.layout != H5Q_COMPACT;
}

/* Replace the elements at `*offset` in `held` by resolved ones, in their place if they fit. */
static bool resolve_stretch(h5q_writer *writer, const h5q_declared_type *type, uint64_t *offset,
                            uint64_t count, h5q_image *stored, h5q_section *heaps) {
    size_t given_size = type->given->size, stored_size = type->stored->size;
    uint64_t from = *offset, step = h5q_divide_up(STEP_BYTES, stored_size);
    if (stored_size > given_size) *offset = h5q_spool_reserve(&writer->held, count * stored_size);
    for (uint64_t done = 0; done < count; done += step) {
        stored->size = 0;
        if (!h5q_resolve_held(writer, type, from + done * given_size, h5q_min(step, count - done), stored,
                              heaps) ||
            !h5q_spool_write(&writer->held, *offset + done * stored_size, stored->bytes, stored->size,
                             stored->err))
            return false;
    }
    return true;
}

/* The heaps of all datasets come in one piece, so that small datasets can share a collection. */
static bool write_heaps(h5q_writer *writer, const file_map *map, h5q_error *err) {
    end_page(writer);
    uint64_t start = map->values + writer->values.size;
    h5q_section heaps = h5q_new_section(writer, start, err);
    h5q_image stored = {.err = err};
    for (size_t i = 0; i < writer->objects.count && h5q_ok(err); i++) {
        h5q_pending_dataset *dataset = h5q_object_number(writer, i)->dataset;
        if (!holds_handles(dataset)) continue;
        if (dataset->offset != H5Q_NO_ADDRESS)
            resolve_stretch(writer, dataset->type, &dataset->offset, dataset->shape.elements, &stored,
                            &heaps);
        h5q_indexed_chunk *chunks = dataset->chunks.items;
        for (size_t c = 0; c < dataset->chunks.count && h5q_ok(err); c++)
            resolve_stretch(writer, dataset->type, &chunks[c].offset, dataset->chunk_elements, &stored,
                            &heaps);
    }
    h5q_free_image(&stored);
    h5q_spool_reserve(&writer->values, h5q_end_section(&heaps) - start);
    return h5q_ok(err);
}

static bool write_resolved_contiguous(h5q_writer *writer, h5q_pending_dataset *dataset, h5q_error *err) {
    uint64_t from = dataset->offset, size = dataset->shape.elements * dataset->type->stored->size;
    writer->scratch.size = 0;
    uint8_t *bytes = h5q_extend(&writer->scratch, h5q_min(size, STEP_BYTES));
    if (!bytes || !h5q_drain_queue(&writer->queue, err)) return false;
    dataset->offset = h5q_reserve_values(writer, size);
    for (uint64_t done = 0; done < size; done += STEP_BYTES) {
        size_t count = h5q_min(size - done, STEP_BYTES);
        if (!h5q_spool_read(&writer->held, from + done, bytes, count, err) ||
            !h5q_spool_write(&writer->values, dataset->offset + done, bytes, count, err))
            return false;
    }
    return true;
}

static bool write_resolved_values(h5q_writer *writer, h5q_error *err) {
    for (size_t i = 0; i < writer->objects.count; i++) {
        h5q_pending_dataset *dataset = h5q_object_number(writer, i)->dataset;
        if (!holds_handles(dataset)) continue;
        if (dataset->offset != H5Q_NO_ADDRESS && !write_resolved_contiguous(writer, dataset, err))
            return false;
        if (!h5q_enqueue_held_chunks(writer, dataset, err)) return false;
    }
    if (!h5q_drain_queue(&writer->queue, err)) return false;
    end_page(writer);
    return h5q_flush_spool(&writer->values, err);
}

h5q_status h5q_finish(h5q_writer *writer, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    if (!h5q_begin_call(writer, err) || !check_objects(writer, err)) return err->code;
    file_map map;
    bool is_complete =
        close_datasets(writer, err) && measure_metadata(writer, &map, err) &&
        move_values(writer, &map, err) && write_heaps(writer, &map, err) &&
        write_resolved_values(writer, err) && write_metadata(writer, &map, err) &&
        write_user_block(writer, err) &&
        h5q_resize_file(writer->file.descriptor, writer->values.base + writer->values.size, err);
    if (is_complete && h5q_publish_new_file(&writer->file, err))
        h5q_set_error(&writer->failure, H5Q_INVALID, H5Q_NO_ADDRESS, "the file is finished");
    return h5q_end_change(writer, err);
}
