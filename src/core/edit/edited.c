#include "core/edit/edited.h"

#include "core/edit/chunked.h"
#include "core/edit/entry_list.h"

#include <assert.h>
#include <stdlib.h>

/* Unchanged objects beyond this many are forgotten at a commit, unless they are open. */
enum { MOST_KEPT_OBJECTS = 1024 };

/* ---- The table of objects ---- */

/* Under the lock. */
static h5q_edited *find_or_add(h5q_editor *editor, uint64_t address, h5q_error *err) {
    h5q_edited *object = h5q_map_pointer(&editor->objects, 0, address);
    if (object) return object;
    object = h5q_alloc_zeroed(1, sizeof *object, err);
    if (!object) return NULL;
    object->address = address;
    if (h5q_map_put(&editor->objects, 0, address, (uintptr_t)object, err)) return object;
    free(object);
    return NULL;
}

/* Under the lock. An object that was only ever read goes with its last handle. */
static void free_if_unused(h5q_editor *editor, h5q_edited *object) {
    if (object->handles || object->is_loaded || object->is_changed) return;
    if (!object->is_gone) h5q_map_remove(&editor->objects, 0, object->address);
    free(object);
}

bool h5q_attach_handle(h5q_edit_hooks *hooks, h5q_object *handle, h5q_error *err) {
    h5q_editor *editor = (h5q_editor *)hooks;
    h5q_shape *shape = &handle->array.shape;
    /* A dataspace that states no maximum shares one list for both, but only the dimensions may change. */
    if (shape->rank && shape->max_dims == shape->dims) {
        shape->max_dims = h5q_keep(&handle->arena, shape->dims, shape->rank * sizeof *shape->dims, err);
        if (!shape->max_dims) return false;
    }
    h5q_take_lock(&editor->lock);
    h5q_edited *object = handle->edited = find_or_add(editor, handle->info.address, err);
    if (object) {
        if (object->is_loaded) handle->info.link_count = object->link_count;
        handle->array.grid.generation = editor->hooks.generation;
        handle->next_handle = object->handles;
        if (object->handles) object->handles->previous_handle = handle;
        object->handles = handle;
    }
    h5q_drop_lock(&editor->lock);
    return object;
}

void h5q_detach_handle(h5q_edit_hooks *hooks, h5q_object *handle) {
    h5q_editor *editor = (h5q_editor *)hooks;
    h5q_edited *object = handle->edited;
    h5q_take_lock(&editor->lock);
    if (handle->next_handle) handle->next_handle->previous_handle = handle->previous_handle;
    *(handle->previous_handle ? &handle->previous_handle->next_handle : &object->handles) =
        handle->next_handle;
    free_if_unused(editor, object);
    h5q_drop_lock(&editor->lock);
}

bool h5q_is_open(h5q_editor *editor, const h5q_edited *object) {
    const h5q_object *own = object->chunked ? object->chunked->dataset : NULL;
    h5q_take_lock(&editor->lock);
    bool is_open = object->handles && (object->handles != own || own->next_handle);
    h5q_drop_lock(&editor->lock);
    return is_open;
}

/* ---- What open handles say ---- */

static void show_shape(h5q_object *handle, const h5q_shape *shape) {
    h5q_shape *shown = &handle->array.shape;
    if (shape->rank && shown->dims != shape->dims)
        memcpy((uint64_t *)shown->dims, shape->dims, shape->rank * sizeof *shape->dims);
    shown->elements = shape->elements;
}

static void show_layout(h5q_object *handle, const h5q_layout_message *layout, uint64_t generation) {
    h5q_array *array = &handle->array;
    /* The other fields never change, and a scan reads them between its turns. */
    h5q_layout_message *shown = &array->layout;
    if (shown->compact && shown->compact != layout->compact)
        memcpy((uint8_t *)shown->compact, layout->compact, h5q_min(layout->size, shown->size));
    shown->address = layout->address;
    shown->size = layout->size;
    shown->has_size = layout->has_size;
    shown->index = layout->index;
    shown->edges_unfiltered = layout->edges_unfiltered;
    shown->single_mask = layout->single_mask;
    array->grid.generation = generation;
    if (layout->kind != H5Q_CONTIGUOUS || array->storage.external_count) return;
    bool is_stored = layout->address != H5Q_NO_ADDRESS;
    array->storage.offset = h5q_offset_of(array->space, layout->address);
    array->storage.size = is_stored ? array->shape.elements * array->type->size : 0;
}

bool h5q_set_shape(h5q_editor *editor, h5q_edited *dataset, const h5q_shape *shape, h5q_error *err) {
    h5q_image *body = h5q_reuse_image(editor, &editor->scratch, err);
    h5q_encode_dataspace(body, shape);
    if (!h5q_ok(err) || !h5q_mark_changed(editor, dataset, err) ||
        !h5q_set_message(dataset, H5Q_MESSAGE_DATASPACE, 0, h5q_image_bytes(body), err))
        return false;
    h5q_take_lock(&editor->lock);
    for (h5q_object *handle = dataset->handles; handle; handle = handle->next_handle)
        show_shape(handle, shape);
    h5q_drop_lock(&editor->lock);
    return true;
}

bool h5q_set_layout(h5q_editor *editor, h5q_edited *dataset, const h5q_layout_message *layout,
                    h5q_error *err) {
    h5q_image *body = h5q_reuse_image(editor, &editor->scratch, err);
    h5q_encode_layout(body, layout);
    if (!h5q_ok(err) || !h5q_mark_changed(editor, dataset, err) ||
        !h5q_set_message(dataset, H5Q_MESSAGE_LAYOUT, 0, h5q_image_bytes(body), err))
        return false;
    h5q_take_lock(&editor->lock);
    uint64_t generation = ++editor->hooks.generation;
    for (h5q_object *handle = dataset->handles; handle; handle = handle->next_handle)
        show_layout(handle, layout, generation);
    h5q_drop_lock(&editor->lock);
    return true;
}

/* ---- Loading ---- */

static void unload(h5q_editor *editor, h5q_edited *object) {
    h5q_close_chunked(editor, object);
    h5q_close_entry_list(editor, &object->links);
    h5q_close_entry_list(editor, &object->attributes);
    h5q_free_image(&object->messages);
    h5q_free_image(&object->committed_messages);
    h5q_vector_free(&object->continuations);
}

static void set_loaded(h5q_editor *editor, h5q_edited *object, bool is_loaded) {
    h5q_take_lock(&editor->lock);
    object->is_loaded = is_loaded;
    free_if_unused(editor, object);
    h5q_drop_lock(&editor->lock);
}

h5q_edited *h5q_load_edited(h5q_editor *editor, uint64_t address, h5q_error *err) {
    h5q_take_lock(&editor->lock);
    h5q_edited *object = find_or_add(editor, address, err);
    bool was_loaded = !object || object->is_loaded;
    if (!was_loaded) object->is_loaded = true; /* so that closing its last handle does not free it */
    h5q_drop_lock(&editor->lock);
    if (was_loaded) return object;
    /* A new object may have been retired. */
    object->is_new = h5q_is_fresh(&editor->allocator, address);
    if (h5q_load_messages(editor, object, err) && (!object->is_new || h5q_mark_changed(editor, object, err)))
        return object;
    unload(editor, object);
    set_loaded(editor, object, false);
    return NULL;
}

h5q_edited *h5q_loaded_at(h5q_editor *editor, uint64_t address) {
    h5q_take_lock(&editor->lock);
    h5q_edited *object = h5q_map_pointer(&editor->objects, 0, address);
    if (object && !object->is_loaded) object = NULL;
    h5q_drop_lock(&editor->lock);
    return object;
}

h5q_edited *h5q_edited_of(h5q_editor *editor, const h5q_object *object, unsigned kinds, h5q_error *err) {
    if (!(kinds >> object->info.kind & 1) || !object->edited) {
        const char *wanted = kinds == 1U << H5Q_GROUP ? "a group" : "a stored dataset";
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the object is not %s",
                      kinds == H5Q_ANY_OBJECT ? "a group, a dataset or a datatype" : wanted);
        return NULL;
    }
    return object->edited->is_loaded ? object->edited : h5q_load_edited(editor, object->info.address, err);
}

/* ---- Changes ---- */

static void set_changed(h5q_editor *editor, h5q_edited *object, bool is_changed) {
    h5q_take_lock(&editor->lock);
    object->is_changed = is_changed;
    h5q_drop_lock(&editor->lock);
}

static bool reserve(h5q_vector *list, h5q_error *err) {
    return list->count < list->capacity || h5q_vector_grow(list, sizeof(h5q_edited *), err);
}

bool h5q_mark_changed(h5q_editor *editor, h5q_edited *object, h5q_error *err) {
    assert(object->is_loaded && !object->is_gone);
    if (object->is_unsettled) return true;
    if (!reserve(&editor->unsettled, err)) return false;
    if (!object->is_changed) {
        h5q_image *kept = h5q_reuse_image(editor, &object->committed_messages, err);
        if (!object->is_new) h5q_put_bytes(kept, object->messages.bytes, object->messages.size);
        if (!h5q_ok(err) || !reserve(&editor->changed, err) ||
            !h5q_map_put(&editor->touched, 0, object->address, 1, err))
            return false;
        ((h5q_edited **)editor->changed.items)[editor->changed.count++] = object;
        set_changed(editor, object, true);
        editor->was_abandoned = false;
    }
    ((h5q_edited **)editor->unsettled.items)[editor->unsettled.count++] = object;
    object->is_unsettled = true;
    return true;
}

bool h5q_count_link(h5q_editor *editor, h5q_edited *object, bool is_added, h5q_error *err) {
    if (!h5q_mark_changed(editor, object, err)) return false;
    if (!is_added && object->link_count == 1) {
        uint64_t *unlinked = h5q_vector_push(&editor->unlinked, sizeof *unlinked, err);
        if (!unlinked) return false;
        *unlinked = object->address;
    }
    object->links_to_it_made += is_added;
    h5q_take_lock(&editor->lock);
    if (is_added)
        object->link_count++;
    else if (object->link_count > 0)
        object->link_count--;
    for (h5q_object *handle = object->handles; handle; handle = handle->next_handle)
        handle->info.link_count = object->link_count;
    h5q_drop_lock(&editor->lock);
    return true;
}

bool h5q_add_edited(h5q_editor *editor, h5q_edited *object, h5q_error *err) {
    /* The spare room takes a few small attributes or links. A block that outgrows it gets a continuation. */
    enum { SPARE_ROOM = 216, LARGEST_FIRST_BLOCK = 1024 };
    object->is_new = object->is_loaded = true;
    object->first_block_size = h5q_min(object->messages.size + SPARE_ROOM, LARGEST_FIRST_BLOCK);
    if (editor->allocator.page_size)
        object->first_block_size = h5q_min(object->first_block_size, editor->allocator.page_size);
    object->address =
        h5q_allocate(&editor->allocator, object->first_block_size, H5Q_METADATA, H5Q_IN_ONE_PAGE, err);
    if (h5q_ok(err)) {
        h5q_take_lock(&editor->lock);
        /* Only a link that damage has misdirected leads to an address that we took for free. */
        if (h5q_map_get(&editor->objects, 0, object->address))
            h5q_set_error(err, H5Q_CORRUPT, H5Q_NO_ADDRESS, "an open object lies in the file's free space");
        else
            h5q_map_put(&editor->objects, 0, object->address, (uintptr_t)object, err);
        h5q_drop_lock(&editor->lock);
    }
    if (!h5q_ok(err)) {
        unload(editor, object);
        free(object);
        return false;
    }
    if (h5q_mark_changed(editor, object, err)) return true;
    h5q_forget_edited(editor, object);
    return false;
}

/* ---- Forgetting ---- */

/* Under the lock. */
static void mark_as_gone(h5q_editor *editor, h5q_edited *object) {
    h5q_map_remove(&editor->objects, 0, object->address);
    object->is_gone = true;
    for (h5q_object *handle = object->handles; handle; handle = handle->next_handle)
        handle->array.is_gone = true;
}

void h5q_forget_edited(h5q_editor *editor, h5q_edited *object) {
    unload(editor, object);
    h5q_take_lock(&editor->lock);
    mark_as_gone(editor, object);
    h5q_drop_lock(&editor->lock);
    set_loaded(editor, object, false);
}

/* Take the next object off the list of changed ones. It is NULL for one that is gone. */
static h5q_edited *take_changed(h5q_editor *editor) {
    h5q_edited *object = ((h5q_edited **)editor->changed.items)[--editor->changed.count];
    editor->unretired = 0;
    h5q_take_lock(&editor->lock);
    bool is_gone = object->is_gone;
    assert(is_gone || object->is_loaded);
    object->is_changed = object->is_unsettled = false;
    if (is_gone) free_if_unused(editor, object);
    h5q_drop_lock(&editor->lock);
    return is_gone ? NULL : object;
}

/* Unload every object, or else those that are neither open nor waiting to be deleted. Unloading may remove an
 * object from the table, which moves another into its slot, so that slot is looked at again. */
static void unload_objects(h5q_editor *editor, bool unloads_all) {
    uint64_t zero, address;
    for (size_t position = 0;;) {
        h5q_take_lock(&editor->lock);
        bool has_next = h5q_map_next(&editor->objects, &position, &zero, &address);
        h5q_edited *object = has_next ? h5q_map_pointer(&editor->objects, 0, address) : NULL;
        bool is_loaded = object && object->is_loaded;
        h5q_drop_lock(&editor->lock);
        if (!has_next) return;
        if (!is_loaded || (!unloads_all && (object->link_count == 0 || h5q_is_open(editor, object))))
            continue;
        unload(editor, object);
        set_loaded(editor, object, false);
        position--;
    }
}

bool h5q_may_retire(h5q_editor *editor, const h5q_edited *object) {
    return object->is_new && !object->is_gone && object->link_count > 0 && !object->chunked &&
           !object->links.dense && !object->attributes.dense && !h5q_is_open(editor, object);
}

void h5q_retire_new_objects(h5q_editor *editor) {
    h5q_edited **changed = editor->changed.items;
    size_t kept = editor->unretired;
    for (size_t i = kept; i < editor->changed.count; i++) {
        h5q_edited *object = changed[i];
        if (!object->is_unsettled && h5q_may_retire(editor, object)) {
            set_changed(editor, object, false);
            unload(editor, object);
            set_loaded(editor, object, false);
        } else {
            changed[kept++] = object;
        }
    }
    editor->changed.count = editor->unretired = kept;
}

void h5q_forget_retired_objects(h5q_editor *editor) {
    uint64_t zero, address;
    h5q_take_lock(&editor->lock);
    for (size_t position = 0; h5q_map_next(&editor->objects, &position, &zero, &address);) {
        h5q_edited *object = h5q_map_pointer(&editor->objects, 0, address);
        if (object->is_loaded || !h5q_is_fresh(&editor->allocator, address)) continue;
        mark_as_gone(editor, object);
        position--;
    }
    h5q_drop_lock(&editor->lock);
}

void h5q_commit_objects(h5q_editor *editor) {
    assert(editor->unsettled.count == 0);
    bool has_changed_many = editor->changed.count > MOST_KEPT_OBJECTS;
    while (editor->changed.count) {
        h5q_edited *object = take_changed(editor);
        if (!object) continue;
        object->is_new = object->has_gained_links = object->has_lost_links = false;
        object->committed_link_count = object->link_count;
        object->links_to_it_made = 0;
        if (object->chunked) object->chunked->kept_rows = object->chunked->dataset->array.shape.dims[0];
        editor->commits_of_objects++;
    }
    if (!has_changed_many && editor->commits_of_objects <= MOST_KEPT_OBJECTS) return;
    unload_objects(editor, false);
    editor->commits_of_objects = 0;
}

/* Make the handles of an object say what the store says. */
static bool show_stored(h5q_editor *editor, uint64_t address, h5q_error *err) {
    h5q_object *stored = h5q_load_object(editor->file, address, NULL, err);
    if (!stored) return false;
    h5q_take_lock(&editor->lock);
    uint64_t generation = ++editor->hooks.generation;
    for (h5q_object *handle = stored->edited->handles; handle; handle = handle->next_handle) {
        handle->info.link_count = stored->header.link_count;
        if (stored->info.kind != H5Q_DATASET || stored->array.storage.layout == H5Q_VIRTUAL) continue;
        show_shape(handle, &stored->array.shape);
        show_layout(handle, &stored->array.layout, generation);
    }
    h5q_drop_lock(&editor->lock);
    h5q_close_object(stored);
    return true;
}

bool h5q_abandon_objects(h5q_editor *editor, h5q_error *err) {
    editor->unsettled.count = editor->unlinked.count = 0;
    while (editor->changed.count) {
        h5q_edited *object = ((h5q_edited **)editor->changed.items)[editor->changed.count - 1];
        if (object->is_new && !object->is_gone) h5q_forget_edited(editor, object);
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): an object is not freed while it is on this list */
        if (!object->is_gone && h5q_is_open(editor, object) && !show_stored(editor, object->address, err))
            return false;
        object = take_changed(editor);
        if (!object) continue;
        object->has_gained_links = object->has_lost_links = false;
        object->links_to_it_made = 0;
        unload(editor, object);
        set_loaded(editor, object, false);
    }
    return true;
}

void h5q_free_objects(h5q_editor *editor) {
    while (editor->changed.count) take_changed(editor);
    while (editor->objects.count) {
        size_t before = editor->objects.count;
        unload_objects(editor, true);
        if (editor->objects.count == before) break; /* the caller has left handles open */
    }
    h5q_map_free(&editor->objects);
    h5q_map_free(&editor->touched);
    h5q_vector_free(&editor->changed);
    h5q_vector_free(&editor->unsettled);
    h5q_vector_free(&editor->unlinked);
}
