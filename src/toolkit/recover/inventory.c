#include "toolkit/recover/inventory.h"

#include "core/format/fragments.h"
#include "core/format/name_heap.h"
#include "core/model/object.h"
#include "core/model/value_extents.h"

#include <stdlib.h>

/* The map holds the index plus 1, so that its 0 becomes NO_ITEM. */
size_t h5q_find_item(const inventory *all, uint64_t address) {
    return (size_t)h5q_map_get(&all->by_address, 0, address) - 1;
}

h5q_object *h5q_try_address(const inventory *all, uint64_t address) {
    if (!h5q_ok(all->err) || !h5q_advance(all->assessor.progress, 0, all->err)) return NULL;
    h5q_error cause;
    h5q_object *object = h5q_open_address(all->file, address, &cause);
    if (!h5q_is_loss(&cause)) *all->err = cause;
    return object;
}

static const char *keep_string(h5q_arena *arena, const char *string, h5q_error *err) {
    if (!string) return NULL;
    const char *kept = h5q_arena_copy(arena, string, strlen(string), err);
    return kept ? kept : "";
}

h5q_entry h5q_keep_link(h5q_arena *arena, h5q_entry link, h5q_error *err) {
    link.name = keep_string(arena, link.name, err);
    link.target = keep_string(arena, link.target, err);
    link.target_file = keep_string(arena, link.target_file, err);
    return link;
}

size_t h5q_add_to_inventory(inventory *all, inventory_item new_item) {
    assert(all->items.count ? new_item.parent < all->items.count : new_item.parent == NO_ITEM);
    new_item.link = h5q_keep_link(&all->names, new_item.link, all->err);
    if (!h5q_vector_add(&all->items, &new_item, sizeof new_item, all->err)) return ROOT_ITEM;
    if (new_item.role == ITEM_OBJECT || new_item.role == ITEM_LOST)
        h5q_map_put(&all->by_address, 0, new_item.link.address, all->items.count, all->err);
    return all->items.count - 1;
}

/* ---- Names that are not believed ---- */

void h5q_note_garbled_links(inventory *all, const h5q_object *group, const h5q_list *links) {
    h5q_link_storage table;
    h5q_name_heap names;
    if (!h5q_find_symbol_table(&group->header, &table) ||
        !h5q_open_name_heap(group->header.space, table.heap, &names, all->err))
        return;
    h5q_map strings = h5q_list_heap_strings(&names, all->err), seen = {0};
    for (size_t i = 0; i < h5q_list_count(links); i++) {
        const char *name = h5q_list_entry(links, i)->name;
        uint64_t key = h5q_hash_name(name);
        /* If two links have the same name, we cannot tell which of them is the damaged one. */
        bool is_repeat = !h5q_map_add(&seen, 0, key, all->err);
        if (is_repeat || !h5q_is_plausible_name(name) || !h5q_map_get(&strings, 0, key))
            h5q_map_add(&all->garbled, group->info.address, key, all->err);
    }
    h5q_map_free(&seen);
    h5q_map_free(&strings);
    h5q_vector_free(&names.free_blocks);
}

bool h5q_is_garbled(const inventory *all, uint64_t group, const char *name) {
    return all->garbled.count && h5q_map_get(&all->garbled, group, h5q_hash_name(name));
}

/* ---- Following links ---- */

/* Note the list's faults, and return true if it has none. `list` is NULL after the failure `cause`. */
static bool is_whole(inventory *all, const h5q_list *list, const h5q_error *cause) {
    if (!list) h5q_note_fault(&all->assessor, cause);
    for (size_t i = 0; list && h5q_list_loss(list, i); i++)
        h5q_note_fault(&all->assessor, h5q_list_loss(list, i));
    return list && !h5q_list_loss(list, 0);
}

/* A group whose links are being followed. */
typedef struct {
    size_t group, next;
    h5q_list *links;
} frame;

static void add_object(inventory *all, inventory_item met, h5q_vector *stack) {
    h5q_error cause;
    h5q_object *object = h5q_open_address(all->file, met.link.address, &cause);
    bool is_root = met.parent == NO_ITEM;
    if (!object || (is_root && h5q_describe(object)->kind != H5Q_GROUP)) {
        met.role = ITEM_LOST;
        all->assessor.has_lost_objects = true;
        if (object) met.link.address = H5Q_NO_ADDRESS;
        h5q_add_to_inventory(all, met);
        h5q_note_fault(&all->assessor, &cause);
        h5q_close_object(object);
        return;
    }
    met.role = ITEM_OBJECT;
    met.kind = h5q_describe(object)->kind;
    h5q_list *attributes = h5q_list_attributes(object, H5Q_AS_STORED, &cause);
    is_whole(all, attributes, &cause);
    h5q_close_list(attributes);
    h5q_list *links = met.kind == H5Q_GROUP ? h5q_list_links(object, H5Q_BY_NAME, &cause) : NULL;
    met.has_damaged_links = met.kind == H5Q_GROUP && !is_whole(all, links, &cause);
    all->assessor.has_lost_objects |= met.has_damaged_links;
    if (links && met.has_damaged_links) h5q_note_garbled_links(all, object, links);
    frame opened = {.group = h5q_add_to_inventory(all, met), .links = links};
    if (links && !h5q_vector_add(stack, &opened, sizeof opened, all->err)) h5q_close_list(links);
    h5q_close_object(object);
}

/* h5q_walk would not do, as it does not give the address in a link whose target is lost. */
bool h5q_inventory_tree(inventory *all, inventory_item top) {
    h5q_vector stack = {0};
    add_object(all, top, &stack);
    while (stack.count) {
        frame *present = (frame *)stack.items + stack.count - 1;
        h5q_advance(all->assessor.progress, 0, all->err);
        const h5q_entry *link = h5q_ok(all->err) ? h5q_list_entry(present->links, present->next++) : NULL;
        if (!link) {
            h5q_close_list(present->links);
            stack.count--;
        } else if (link->link == H5Q_HARD_LINK && h5q_find_item(all, link->address) == NO_ITEM &&
                   !h5q_is_garbled(all, item_at(all, present->group)->link.address, link->name)) {
            inventory_item member = {.evidence = top.evidence, .link = *link, .parent = present->group};
            add_object(all, member, &stack);
        }
    }
    h5q_vector_free(&stack);
    return h5q_ok(all->err);
}

bool h5q_take_inventory(inventory *all, h5q_file *file, h5q_progress *progress, h5q_error *err) {
    assert(h5q_ok(err));
    *all = (inventory){.file = file, .err = err, .names.budget = UINT64_MAX};
    all->assessor = (assessor){.progress = progress, .err = err};
    h5q_entry root = {.name = "", .address = h5q_describe_file(file)->root_address};
    return h5q_inventory_tree(all, (inventory_item){.evidence = REACHABLE, .link = root, .parent = NO_ITEM});
}

void h5q_free_inventory(inventory *all) {
    for (size_t i = 0; i < all->items.count; i++) {
        assessment *damage = item_at(all, i)->damage;
        if (damage) h5q_free_assessment(damage);
        free(damage);
    }
    h5q_vector_free(&all->items);
    h5q_map_free(&all->by_address);
    h5q_map_free(&all->garbled);
    h5q_arena_free(&all->names);
    h5q_vector_free(&all->assessor.zeroed);
    h5q_vector_free(&all->assessor.faults);
}

/* ---- Questions ---- */

void h5q_include_values_at(h5q_vector *extents, const inventory *all, uint64_t address) {
    h5q_object *dataset = h5q_try_address(all, address);
    if (dataset) h5q_include_values(extents, dataset, all->err);
    h5q_close_object(dataset);
}

h5q_vector h5q_list_value_extents(const inventory *all, value_choice choice) {
    h5q_vector extents = {0};
    for (size_t i = 0; i < all->items.count; i++) {
        const inventory_item *it = item_at(all, i);
        if (it->role != ITEM_OBJECT || it->kind != H5Q_DATASET) continue;
        h5q_object *dataset = h5q_try_address(all, it->link.address);
        if (dataset && (choice == ALL_VALUES || !h5q_describe(dataset)->storage->filter_count))
            h5q_include_values(&extents, dataset, all->err);
        h5q_close_object(dataset);
    }
    h5q_merge_extents(&extents);
    return extents;
}

/* The names are written from the last to the first, since an item knows only its parent. */
void h5q_append_item_path(h5q_textbuf *t, const inventory *all, size_t index) {
    if (index == ROOT_ITEM) h5q_text_char(t, '/');
    size_t length = 0;
    for (size_t i = index; i != ROOT_ITEM; i = item_at(all, i)->parent)
        length += 1 + strlen(item_at(all, i)->link.name);
    if (!h5q_text_make_room(t, length)) return;
    t->size += length;
    char *start = h5q_text_end(t);
    for (size_t i = index; i != ROOT_ITEM; i = item_at(all, i)->parent) {
        size_t size = strlen(item_at(all, i)->link.name);
        start -= 1 + size;
        *start = '/';
        memcpy(start + 1, item_at(all, i)->link.name, size);
    }
}
