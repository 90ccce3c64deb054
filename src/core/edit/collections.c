#include "core/edit/editor.h"

#include <limits.h>
#include <stdlib.h>

/* A reader loads a whole collection for any one object. */
enum { LARGEST_ROOM = 64 << 10 };

typedef struct h5q_live_objects {
    uint64_t size; /* of the collection; 0 while it grows */
    size_t count, indexes;
    bool has_lost_any;
    uint8_t bits[]; /* one for each index */
} live_objects;

static live_objects *track(h5q_open_collections *all, uint64_t address, size_t indexes, h5q_error *err) {
    live_objects *live = h5q_alloc_zeroed(1, sizeof *live + h5q_divide_up(indexes, CHAR_BIT), err);
    if (live) live->indexes = indexes;
    if (live && h5q_map_put(&all->live, 0, address, (uintptr_t)live, err)) return live;
    free(live);
    return NULL;
}

static void stop_tracking(h5q_open_collections *all, uint64_t address) {
    free(h5q_map_pointer(&all->live, 0, address));
    h5q_map_remove(&all->live, 0, address);
}

static void mark_live(live_objects *live, size_t index) {
    live->bits[index / CHAR_BIT] |= (uint8_t)(1U << index % CHAR_BIT);
    live->count++;
}

/* Readers keep the collections that they have loaded, until this count changes. */
static void outdate_copies(h5q_editor *editor) {
    editor->file->set->reloads++;
}

static void release_collection(h5q_editor *editor, h5q_extent block) {
    h5q_open_collections *all = &editor->collections;
    stop_tracking(all, block.offset);
    if (all->loaded.address == block.offset) all->loaded.address = 0;
    h5q_release_if_trusted(editor, block, H5Q_RAW_DATA);
    outdate_copies(editor);
}

/* ---- Growing ---- */

/* Write the collection as one of `size` bytes. The image itself stays open. */
static bool write_collection(h5q_editor *editor, h5q_growing_collection *c, size_t size, bool only_caches,
                             h5q_error *err) {
    size_t used = c->image.size;
    h5q_open_collection closed = c->open;
    c->image.err = err;
    h5q_close_collection(&c->image, &closed, size);
    uint64_t offset = h5q_offset_of(editor->space, c->image.origin);
    if (h5q_ok(err))
        (only_caches ? h5q_write_pages : h5q_write_raw)(&editor->pages, offset, c->image.bytes, size, err);
    c->image.size = used;
    c->is_unsettled &= !h5q_ok(err);
    outdate_copies(editor);
    return h5q_ok(err);
}

/* On failure it stays open. */
static bool stop_growing(h5q_editor *editor, h5q_growing_collection *c, h5q_error *err) {
    if (!c->live) return true;
    uint64_t address = c->image.origin;
    /* In a paged file, part of a block cannot be released. */
    size_t size = editor->allocator.page_size ? c->room : h5q_max(c->image.size, H5Q_SMALLEST_COLLECTION);
    if (c->live->count && (c->is_unsettled || size < c->room) &&
        !write_collection(editor, c, size, editor->is_mid_change, err))
        return false;
    if (size < c->room)
        h5q_release(&editor->allocator, (h5q_extent){address + size, c->room - size}, H5Q_RAW_DATA);
    c->live->size = size;
    if (c->live->count == 0)
        release_collection(editor, (h5q_extent){address, size});
    else if (!c->live->has_lost_any)
        stop_tracking(&editor->collections, address);
    c->live = NULL;
    c->is_unsettled = false;
    return true;
}

static bool start_growing(h5q_editor *editor, h5q_growing_collection *c, size_t needed, h5q_error *err) {
    size_t header_size = h5q_heap_header_size(editor->space->info.length_size);
    c->room = h5q_max(h5q_max(c->next_room, H5Q_SMALLEST_COLLECTION), header_size + needed);
    h5q_placement placement = c->room <= H5Q_ATOMIC_PAGE ? H5Q_IN_ONE_PAGE : H5Q_ANYWHERE;
    uint64_t address = h5q_allocate(&editor->allocator, c->room, H5Q_RAW_DATA, placement, err);
    if (!h5q_ok(err)) return false;
    h5q_reuse_image(editor, &c->image, err)->origin = address;
    c->open = (h5q_open_collection){0};
    c->next_room = h5q_min(2 * c->room, LARGEST_ROOM);
    c->live = track(&editor->collections, address, h5q_min(c->room / header_size + 1, UINT16_MAX), err);
    return c->live;
}

bool h5q_add_to_collection(h5q_editor *editor, h5q_heap_use use, h5q_span object, h5q_heap_id *id,
                           h5q_error *err) {
    h5q_growing_collection *c = &editor->collections.growing[use];
    size_t needed =
        h5q_heap_header_size(editor->space->info.length_size) + h5q_round_up(object.size, H5Q_HEAP_ALIGNMENT);
    if ((!c->live || c->image.size + needed > c->room) &&
        (!stop_growing(editor, c, err) || !start_growing(editor, c, needed, err)))
        return false;
    h5q_open_collection before = c->open;
    size_t size_before = c->image.size;
    c->image.err = err;
    uint8_t *bytes = h5q_encode_heap_object(&c->image, &c->open, object.size, id);
    if (!bytes) {
        c->open = before;
        c->image.size = size_before;
        return false;
    }
    if (object.size) memcpy(bytes, object.data, object.size);
    mark_live(c->live, id->index);
    if (!c->is_unsettled) outdate_copies(editor);
    c->is_unsettled = true;
    return true;
}

bool h5q_settle_collections(h5q_editor *editor, h5q_error *err) {
    bool was_mid_change = h5q_begin_change(editor);
    for (h5q_heap_use use = 0; use < H5Q_HEAP_USES; use++) {
        h5q_growing_collection *c = &editor->collections.growing[use];
        if (c->is_unsettled && !write_collection(editor, c, c->room, true, err)) return false;
    }
    return h5q_end_change(editor, was_mid_change, true);
}

/* More objects do not harm those that a commit needs, as long as one write adds them whole. */
bool h5q_finish_collections(h5q_editor *editor, bool may_grow, h5q_error *err) {
    for (h5q_heap_use use = 0; use < H5Q_HEAP_USES; use++) {
        h5q_growing_collection *c = &editor->collections.growing[use];
        c->next_room = 0;
        bool goes_on = may_grow && c->live && c->live->count &&
                       h5q_is_in_one_page(editor->space, (h5q_extent){c->image.origin, c->room});
        if (!goes_on && !stop_growing(editor, c, err)) return false;
    }
    return true;
}

/* ---- Reading and releasing ---- */

const h5q_span *h5q_read_from_collection(h5q_editor *editor, h5q_heap_id id, h5q_error *err) {
    h5q_collection *loaded = &editor->collections.loaded;
    const h5q_span *object = loaded->address == id.collection ? h5q_find_heap_object(loaded, id.index) : NULL;
    if (object) return object;
    if (h5q_settle_collections(editor, err) && h5q_load_collection(editor->space, id.collection, loaded, err))
        return h5q_heap_object(editor->space, loaded, id.index, err);
    loaded->address = 0;
    return NULL;
}

static live_objects *track_stored(h5q_editor *editor, h5q_heap_id id, h5q_error *err) {
    h5q_open_collections *all = &editor->collections;
    all->loaded.address = 0; /* the copy may be from before the collection stopped growing */
    if (!h5q_read_from_collection(editor, id, err) || all->loaded.flaw) return NULL;
    live_objects *live = track(all, id.collection, all->loaded.objects.count, err);
    if (!live) return NULL;
    live->size = all->loaded.size;
    for (uint32_t index = 0; index < live->indexes; index++)
        if (h5q_find_heap_object(&all->loaded, index)) mark_live(live, index);
    return live;
}

static bool plan_erasure(h5q_editor *editor, h5q_heap_id id, h5q_error *err) {
    h5q_open_collections *all = &editor->collections;
    const h5q_span *object = h5q_read_from_collection(editor, id, err);
    if (!object) return false;
    h5q_extent bytes = {id.collection + (size_t)(object->data - all->loaded.bytes.data), object->size};
    return h5q_vector_add(&all->erasures, &bytes, sizeof bytes, err);
}

bool h5q_release_from_collection(h5q_editor *editor, h5q_heap_id id, h5q_error *err) {
    live_objects *live = h5q_map_pointer(&editor->collections.live, 0, id.collection);
    if (!live) live = track_stored(editor, id, err);
    if (!live) return h5q_pass_over_damage(err);
    uint8_t bit = (uint8_t)(1U << id.index % CHAR_BIT);
    if (id.index >= live->indexes || !(live->bits[id.index / CHAR_BIT] & bit)) return true;
    if (editor->options.erases && !plan_erasure(editor, id, err)) return h5q_pass_over_damage(err);
    live->bits[id.index / CHAR_BIT] &= (uint8_t)~bit;
    live->has_lost_any = true;
    if (--live->count == 0 && live->size) release_collection(editor, (h5q_extent){id.collection, live->size});
    return true;
}

void h5q_forget_open_collections(h5q_open_collections *all) {
    uint64_t zero, address;
    for (size_t i = 0; h5q_map_next(&all->live, &i, &zero, &address);)
        free(h5q_map_pointer(&all->live, 0, address));
    h5q_map_free(&all->live);
    for (h5q_heap_use use = 0; use < H5Q_HEAP_USES; use++) h5q_free_image(&all->growing[use].image);
    h5q_free_collection(&all->loaded);
    h5q_vector_free(&all->erasures);
    *all = (h5q_open_collections){0};
}
