#include "core/edit/objects.h"

#include "core/edit/entry_list.h"
#include "core/edit/heap_values.h"
#include "core/edit/packer.h"
#include "core/filter/compression.h"
#include "core/model/options.h"
#include "core/type/convert.h"

#include <stdlib.h>

/* ---- Types ---- */

static const h5q_declared_type *declare(h5q_editor *editor, h5q_image *scratch, h5q_map *known,
                                        const h5q_type *given, h5q_error *err) {
    if (!h5q_require(err, given, "a type is missing")) return NULL;
    return h5q_declare_type((h5q_workspace){&editor->type_arena, scratch}, known, given, err);
}

const h5q_type *h5q_checked_memory_type(h5q_editor *editor, const h5q_type *given, h5q_error *err) {
    if (given == h5q_type_of(given->native) || given == h5q_type_of(H5Q_TEXT)) return given;
    /* With the widest offsets, a variable-length value and a reference have room for their form in memory. */
    h5q_image *scratch = h5q_reuse_image(editor, &editor->scratch, err);
    scratch->offset_size = scratch->length_size = 0;
    const h5q_declared_type *declared = declare(editor, scratch, &editor->memory_types, given, err);
    if (declared && declared->stored->size != given->size)
        h5q_set_error(
            err, H5Q_INVALID, H5Q_NO_ADDRESS,
            "in memory, variable-length values and references have the sizes that h5quill_write.h names");
    return h5q_ok(err) && declared ? declared->stored : NULL;
}

/* A type from another file has that file's address, so an address alone proves nothing. */
static bool is_committed_here(h5q_editor *editor, uint64_t address, const h5q_type *stored, h5q_error *err) {
    if (address == 0 || h5q_is_unused(&editor->allocator, address)) return false;
    const h5q_edited *loaded = h5q_loaded_at(editor, address);
    if (loaded && loaded->kind != H5Q_DATATYPE) return false;
    h5q_object *object = h5q_load_object(editor->file, address, NULL, err);
    bool is_same = object && object->info.kind == H5Q_DATATYPE && h5q_same_type(object->info.type, stored) &&
                   object->info.type->is_utf8 == stored->is_utf8;
    h5q_close_object(object);
    h5q_pass_over_damage(err);
    return is_same;
}

bool h5q_find_used_type(h5q_editor *editor, const h5q_type *given, h5q_used_type *type, h5q_error *err) {
    *type = (h5q_used_type){
        declare(editor, h5q_reuse_image(editor, &editor->scratch, err), &editor->types, given, err), NULL};
    if (type->declared && is_committed_here(editor, given->address, type->declared->stored, err))
        type->committed = h5q_load_edited(editor, given->address, err);
    return h5q_ok(err);
}

void h5q_encode_used_type(h5q_image *out, const h5q_used_type *type) {
    if (type->committed)
        h5q_encode_shared(out, type->committed->address);
    else
        h5q_put_bytes(out, type->declared->message.data, type->declared->message.size);
}

/* ---- The messages of a new object ---- */

typedef struct {
    h5q_editor *editor;
    h5q_edited *object;
    h5q_image *body; /* of the next message */
    h5q_arena *arena;
    h5q_error *err;
} builder;

static void add_message(const builder *b, h5q_message_type type, unsigned flags) {
    h5q_encode_message(&b->object->messages, b->object->tracks_attribute_order, type,
                       &(h5q_message){.body = h5q_image_bytes(b->body), .flags = flags});
    b->body->size = 0;
}

static void add_externals(const builder *b, const h5q_storage *storage) {
    h5q_editor *editor = b->editor;
    uint64_t *places = h5q_arena_array(b->arena, storage->external_count, sizeof *places, b->err);
    if (!places) return;
    /* The heap holds its own address, so it is encoded once for its size and once for its place. */
    h5q_image *heap = h5q_reuse_image(editor, &editor->scratch, b->err);
    h5q_encode_local_heap(heap, storage->externals, storage->external_count, places);
    if (!h5q_ok(b->err)) return;
    heap->origin = h5q_allocate(&editor->allocator, heap->size, H5Q_METADATA, H5Q_ANYWHERE, b->err);
    heap->size = 0;
    h5q_encode_local_heap(heap, storage->externals, storage->external_count, places);
    h5q_write_block(editor, heap->origin, h5q_image_bytes(heap), b->err);
    h5q_encode_externals(b->body, storage->externals, storage->external_count, heap->origin, places);
    add_message(b, H5Q_MESSAGE_EXTERNAL, H5Q_CONSTANT_FLAG);
}

static void add_layout(const builder *b, const h5q_declared_dataset *dataset, const h5q_type *type) {
    h5q_layout_message layout = {.kind = dataset->storage.layout,
                                 .address = H5Q_NO_ADDRESS,
                                 .size = h5q_mul(dataset->shape.elements, type->size),
                                 .rank = dataset->shape.rank,
                                 .chunk_dims = dataset->storage.chunk_dims,
                                 .index = H5Q_INDEX_BTREE1};
    h5q_heap_id id;
    if (dataset->mappings.size &&
        h5q_add_to_collection(b->editor, H5Q_FOR_METADATA, dataset->mappings, &id, b->err)) {
        layout.address = id.collection;
        layout.heap_index = id.index;
    }
    if (layout.kind == H5Q_COMPACT) {
        uint8_t *values = h5q_arena_alloc(b->arena, layout.size, b->err);
        h5q_array array = {.type = type, .storage = dataset->storage};
        if (!values || !h5q_set_to_fill(b->editor, &array, values, dataset->shape.elements, b->err)) return;
        layout.compact = values;
    }
    h5q_encode_layout(b->body, &layout);
    add_message(b, H5Q_MESSAGE_LAYOUT, 0);
}

/* Turn the caller's fill value into a stored element. */
static const uint8_t *pack_fill(const builder *b, const h5q_type *given, const h5q_type *stored,
                                const void *fill) {
    h5q_source source = {.size = sizeof source, .type = given, .buffer = fill, .buffer_size = given->size};
    h5q_packer packer;
    uint8_t *element = h5q_arena_array(b->arena, 1, stored->size, b->err);
    if (!element) return NULL;
    if (h5q_open_packer(&packer, b->editor, H5Q_FOR_METADATA, &source, stored, 1, b->err))
        h5q_pack(&packer, 0, 1, element, b->err);
    h5q_close_packer(&packer, b->err);
    return element;
}

static void add_dataset_messages(const builder *b, const h5q_new_object *given,
                                 const h5q_declared_type *type) {
    h5q_workspace work = {b->arena, h5q_reuse_image(b->editor, &b->editor->scratch, b->err)};
    h5q_declared_dataset dataset;
    if (!h5q_declare_dataset(work, given, type, &dataset, b->err)) return;
    h5q_storage *storage = &dataset.storage;
    if (storage->fill) storage->fill = pack_fill(b, given->type, type->stored, storage->fill);
    /* We allocate at the first write. libhdf5 would take early allocation to mean that the storage exists. */
    if (storage->layout != H5Q_COMPACT && storage->allocation == H5Q_ALLOCATE_EARLY)
        storage->allocation = storage->layout == H5Q_CONTIGUOUS ? H5Q_ALLOCATE_LATE : H5Q_ALLOCATE_BY_CHUNK;
    if (!h5q_ok(b->err)) return;

    h5q_encode_dataspace(b->body, &dataset.shape);
    add_message(b, H5Q_MESSAGE_DATASPACE, 0);
    add_layout(b, &dataset, type->stored);
    h5q_encode_fill(b->body, storage, (h5q_span){storage->fill, storage->fill ? type->stored->size : 0});
    add_message(b, H5Q_MESSAGE_FILL, H5Q_CONSTANT_FLAG);
    if (storage->filter_count) {
        h5q_encode_pipeline(b->body, storage->filters, storage->filter_count);
        add_message(b, H5Q_MESSAGE_PIPELINE, H5Q_CONSTANT_FLAG);
    }
    if (storage->external_count) add_externals(b, storage);
}

static h5q_entry_list empty_list(h5q_list_settings settings) {
    return (h5q_entry_list){.is_open = true,
                            .info = h5q_empty_entries_info(settings.tracks_order, settings.indexes_order),
                            .limits = {settings.most_compact, settings.fewest_dense}};
}

static void add_messages(const builder *b, const h5q_new_object *given, h5q_used_type *type) {
    h5q_edited *object = b->object;
    if (given->kind == H5Q_GROUP) {
        object->links = empty_list(given->links);
        h5q_encode_entries_info(b->body, H5Q_MESSAGE_LINK, &object->links.info);
        add_message(b, H5Q_MESSAGE_LINK_INFO, 0);
        h5q_encode_group_info(b->body, object->links.limits);
        add_message(b, H5Q_MESSAGE_GROUP_INFO, H5Q_CONSTANT_FLAG);
    } else if (h5q_find_used_type(b->editor, given->type, type, b->err)) {
        if (given->kind == H5Q_DATATYPE) type->committed = NULL;
        if (given->kind == H5Q_DATASET) add_dataset_messages(b, given, type->declared);
        unsigned flags = H5Q_CONSTANT_FLAG;
        if (type->committed) flags |= H5Q_SHARED_FLAG;
        if (given->kind == H5Q_DATATYPE) flags |= H5Q_NEVER_SHARE_FLAG;
        h5q_encode_used_type(b->body, type);
        add_message(b, H5Q_MESSAGE_DATATYPE, flags);
    }
    if (given->comment && given->comment[0]) {
        h5q_put_string(b->body, given->comment);
        add_message(b, H5Q_MESSAGE_COMMENT, 0);
    }
}

h5q_edited *h5q_make_edited(h5q_editor *editor, const h5q_new_object *declared, h5q_error *err) {
    h5q_new_object given;
    if (!h5q_copy_sized(declared, &given, sizeof given, err) ||
        !h5q_require(err, given.kind <= H5Q_DATATYPE, "an object is a group, a dataset or a datatype") ||
        !h5q_complete_list_settings(&given.links, err) || !h5q_complete_list_settings(&given.attributes, err))
        return NULL;
    h5q_edited *object = h5q_alloc_zeroed(1, sizeof *object, err);
    if (!object) return NULL;
    object->kind = given.kind;
    object->attributes = empty_list(given.attributes);
    object->tracks_attribute_order = given.attributes.tracks_order;
    object->indexes_attribute_order = given.attributes.indexes_order;
    object->attribute_limits = object->attributes.limits;
    object->times =
        (h5q_times){given.access_time, given.modification_time, given.change_time, given.birth_time};
    h5q_reuse_image(editor, &object->messages, err);

    uint64_t room[H5Q_ARENA_ROOM_WORDS];
    h5q_arena arena = h5q_arena_on(room);
    h5q_used_type type = {0};
    add_messages(&(builder){editor, object, h5q_reuse_image(editor, &editor->body, err), &arena, err}, &given,
                 &type);
    h5q_arena_free(&arena);
    if (!h5q_ok(err)) {
        h5q_free_image(&object->messages);
        free(object);
        return NULL;
    }
    if (!h5q_add_edited(editor, object, err)) return NULL;
    /* The decoders look for a committed type in the store, whether or not the objects that use it are
     * settled. */
    if (given.kind == H5Q_DATATYPE && !h5q_settle_object(editor, object, err)) return NULL;
    if (!type.committed || h5q_count_link(editor, type.committed, true, err)) return object;
    h5q_forget_edited(editor, object);
    return NULL;
}

/* ---- The public calls ---- */

/* The object is opened before it is linked, so that nothing is left to fail once it is. */
static h5q_object *make_object(h5q_editor *editor, const h5q_object *group, const char *path,
                               const h5q_new_object *given, h5q_error *err) {
    h5q_link_place place;
    if (!h5q_delete_unlinked(editor, err) || !h5q_retire_if_many(editor, err) ||
        (path && !h5q_find_link_place(editor, group, path, &place, err)) ||
        (editor->unlinked.count == editor->unlinked.capacity &&
         !h5q_vector_grow(&editor->unlinked, sizeof(uint64_t), err)))
        return NULL;
    h5q_edited *object = h5q_make_edited(editor, given, err);
    if (!object) return NULL;
    /* A virtual dataset finds its extent in its sources, which the reader must be able to open. */
    bool is_virtual = given->storage && given->storage->layout == H5Q_VIRTUAL;
    h5q_object *handle = !is_virtual || h5q_settle(editor, err) ? h5q_open_edited(editor, object, err) : NULL;
    h5q_link_message link = {.entry = {.link = H5Q_HARD_LINK, .address = object->address}};
    if (handle && path && h5q_put_link(editor, place, link, err)) return handle;

    ((uint64_t *)editor->unlinked.items)[editor->unlinked.count++] = object->address;
    if (h5q_ok(err)) return handle;
    h5q_close_object(handle);
    return NULL;
}

h5q_object *h5q_make_object(const h5q_object *group, const char *path, const h5q_new_object *object,
                            h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_editor *editor = h5q_begin_edit(group, err);
    h5q_object *made = editor && h5q_require(err, object, "the object is not described")
                           ? make_object(editor, group, path, object, err)
                           : NULL;
    h5q_end_edit(editor, err);
    return made;
}

h5q_object *h5q_make_group(const h5q_object *group, const char *path, h5q_error *error) {
    return h5q_make_object(group, path, &(h5q_new_object){.size = sizeof(h5q_new_object), .kind = H5Q_GROUP},
                           error);
}

/* A dimension that may grow is taken to do so. Chunks are then smaller, since the last is stored whole and is
 * written again at every commit. */
static bool choose_chunks(const h5q_shape *shape, size_t element_size, uint64_t *chunk_dims) {
    enum { GROWING_CHUNK_BYTES = 64 << 10 };
    uint64_t dims[H5Q_MAX_RANK], slice = element_size;
    bool grows = false;
    for (unsigned d = 0; d < shape->rank; d++) {
        dims[d] = shape->dims[d];
        if (shape->max_dims && shape->max_dims[d] > dims[d])
            grows = true;
        else
            slice = h5q_mul(slice, h5q_max(dims[d], 1));
    }
    for (unsigned d = shape->rank; grows && d--;) {
        if (shape->max_dims[d] <= shape->dims[d]) continue;
        dims[d] = h5q_min(h5q_max(dims[d], h5q_divide_up(GROWING_CHUNK_BYTES, slice)), shape->max_dims[d]);
        slice = h5q_mul(slice, dims[d]);
    }
    h5q_choose_chunks(&(h5q_shape){.rank = shape->rank, .dims = dims}, element_size, H5Q_USUAL_CHUNK_BYTES,
                      chunk_dims);
    return grows;
}

h5q_object *h5q_make_dataset(const h5q_object *group, const char *path, const h5q_type *type,
                             const h5q_shape *shape, const char *compression, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_compression filters = {0};
    if (compression && !h5q_parse_compression(&filters, compression, err)) {
        h5q_explain(err, "compression \"%s\"", compression);
        return NULL;
    }
    static const h5q_shape scalar = {0};
    if (!shape) shape = &scalar;
    uint64_t chunk_dims[H5Q_MAX_RANK];
    h5q_storage storage = {.layout = H5Q_CONTIGUOUS};
    /* Any other shape or type is either refused later, or has too few elements to compress. */
    bool may_have_chunks = !shape->is_null && shape->rank > 0 && shape->rank <= H5Q_MAX_RANK && shape->dims &&
                           type && type->size;
    if (may_have_chunks && (choose_chunks(shape, type->size, chunk_dims) || filters.count)) {
        storage = (h5q_storage){.layout = H5Q_CHUNKED, .chunk_dims = chunk_dims};
        /* A filter would see only the pointers to variable strings, and netCDF-C cannot read it on those. */
        if (!type->is_variable) h5q_apply_compression(&filters, &storage);
    }
    h5q_new_object dataset = {
        .size = sizeof dataset, .kind = H5Q_DATASET, .type = type, .shape = shape, .storage = &storage};
    return h5q_make_object(group, path, &dataset, err);
}
