#include "toolkit/recover/inventory.h"

#include "cli/text/memory.h"
#include "core/format/entries.h"
#include "core/model/file.h"

#include <stdlib.h>

size_t find_item(const inventory *all, uint64_t address) {
    uint64_t place = h5q_map_get(&all->places, 0, address);
    return place ? place - 1 : NO_ITEM;
}

static const char *keep_string(h5q_arena *arena, const char *string) {
    if (!string) return NULL;
    h5q_error error;
    const char *kept = h5q_arena_copy(arena, string, strlen(string), h5q_clear(&error));
    if (!kept) out_of_memory();
    return kept;
}

h5q_entry copy_link(h5q_arena *arena, h5q_entry link) {
    link.name = keep_string(arena, link.name);
    link.target = keep_string(arena, link.target);
    link.target_file = keep_string(arena, link.target_file);
    return link;
}

size_t add_item(inventory *all, inventory_item new_item) {
    new_item.link = copy_link(&all->names, new_item.link);
    *(inventory_item *)must_push(&all->items, sizeof new_item) = new_item;
    bool has_address = new_item.role == ITEM_OBJECT || new_item.role == ITEM_LOST;
    if (has_address) must_put(&all->places, 0, new_item.link.address, all->items.count);
    return all->items.count - 1;
}

static bool step_over(inventory *all, const h5q_error *cause, h5q_error *err) {
    note_fault(&all->assessor, cause);
    if (!is_loss(cause)) *err = *cause;
    return h5q_ok(err);
}

/* True if nothing is missing. `list` is NULL after the failure `cause`. */
static bool is_whole(inventory *all, const h5q_list *list, const h5q_error *cause, h5q_error *err) {
    if (!list) step_over(all, cause, err);
    for (size_t i = 0; list && h5q_list_loss(list, i); i++) step_over(all, h5q_list_loss(list, i), err);
    return list && !h5q_list_loss(list, 0);
}

/* A group whose links are being followed. */
typedef struct {
    size_t group, next;
    h5q_list *links;
} frame;

/* A link's own address is needed where its target is lost, which h5q_walk does not tell. */
static void add_object(inventory *all, inventory_item met, h5q_vector *stack, h5q_error *err) {
    h5q_error cause;
    h5q_object *object = h5q_open_address(all->file, met.link.address, &cause);
    bool is_root = met.parent == NO_ITEM;
    if (!object || (is_root && h5q_describe(object)->kind != H5Q_GROUP)) {
        met.role = ITEM_LOST;
        all->assessor.has_lost_objects = true;
        if (object) met.link.address = H5Q_NO_ADDRESS;
        add_item(all, met);
        step_over(all, &cause, err);
        h5q_close_object(object);
        return;
    }
    met.role = ITEM_OBJECT;
    met.kind = h5q_describe(object)->kind;
    h5q_list *attributes = h5q_list_attributes(object, H5Q_AS_STORED, &cause);
    is_whole(all, attributes, &cause, err);
    h5q_close_list(attributes);
    h5q_list *links = met.kind == H5Q_GROUP ? h5q_list_links(object, H5Q_BY_NAME, &cause) : NULL;
    met.has_damaged_links = met.kind == H5Q_GROUP && !is_whole(all, links, &cause, err);
    all->assessor.has_lost_objects |= met.has_damaged_links;
    if (links && met.has_damaged_links) disown_garbled_links(&all->disowned, object, links);
    size_t index = add_item(all, met);
    if (links) *(frame *)must_push(stack, sizeof(frame)) = (frame){index, 0, links};
    h5q_close_object(object);
}

bool add_tree(inventory *all, inventory_item top, h5q_error *err) {
    h5q_vector stack = {0};
    add_object(all, top, &stack, err);
    while (stack.count) {
        frame *present = (frame *)stack.items + stack.count - 1;
        const h5q_entry *link = h5q_ok(err) ? h5q_list_entry(present->links, present->next++) : NULL;
        if (!link) {
            h5q_close_list(present->links);
            stack.count--;
        } else if (link->link == H5Q_HARD_LINK && find_item(all, link->address) == NO_ITEM &&
                   !is_disowned(&all->disowned, item_at(all, present->group)->link.address, link->name)) {
            add_object(all,
                       (inventory_item){.standing = top.standing, .link = *link, .parent = present->group},
                       &stack, err);
        }
    }
    h5q_vector_free(&stack);
    return h5q_ok(err);
}

bool take_inventory(inventory *all, h5q_file *file, h5q_error *err) {
    *all = (inventory){.file = file, .names = {.budget = UINT64_MAX}};
    h5q_entry root = {.name = "", .address = h5q_describe_file(file)->root_address};
    return add_tree(all, (inventory_item){.standing = LIVE, .link = root, .parent = NO_ITEM}, err);
}

void free_inventory(inventory *all) {
    for (size_t i = 0; i < all->items.count; i++) {
        assessment *damage = item_at(all, i)->damage;
        if (damage) free_assessment(damage);
        free(damage);
    }
    h5q_vector_free(&all->items);
    h5q_map_free(&all->places);
    h5q_map_free(&all->disowned);
    h5q_arena_free(&all->names);
    h5q_vector_free(&all->assessor.blanks);
    h5q_vector_free(&all->assessor.faults);
}

h5q_vector list_values(const inventory *all, value_choice choice) {
    h5q_vector extents = {0};
    for (size_t i = 0; i < all->items.count; i++) {
        const inventory_item *it = item_at(all, i);
        if (it->role != ITEM_OBJECT || it->kind != H5Q_DATASET) continue;
        h5q_object *dataset = h5q_open_address(all->file, it->link.address, NULL);
        if (dataset && (choice == ALL_VALUES || !h5q_describe(dataset)->storage->filter_count))
            add_storage_extents(&extents, dataset);
        h5q_close_object(dataset);
    }
    merge_extents(&extents);
    return extents;
}

void append_item_path(h5q_textbuf *t, const inventory *all, size_t index) {
    if (index == ROOT_ITEM) h5q_text_char(t, '/');
    size_t length = 0;
    for (size_t i = index; i != ROOT_ITEM; i = item_at(all, i)->parent)
        length += 1 + strlen(item_at(all, i)->link.name);
    char *start = must_reserve(t, length) + length;
    t->size += length;
    for (size_t i = index; i != ROOT_ITEM; i = item_at(all, i)->parent) {
        size_t size = strlen(item_at(all, i)->link.name);
        start -= 1 + size;
        *start = '/';
        memcpy(start + 1, item_at(all, i)->link.name, size);
    }
}
