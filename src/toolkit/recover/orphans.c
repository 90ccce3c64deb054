#include "core/base/muting.h"
#include "core/model/object.h"
#include "toolkit/recover/search_state.h"

#include <stdlib.h>

static int by_address(const void *key, const void *element) {
    return h5q_compare(*(const uint64_t *)key, ((const orphan *)element)->address);
}

orphan *h5q_find_orphan(const search *s, uint64_t address) {
    return s->orphans.count
               ? bsearch(&address, s->orphans.items, s->orphans.count, sizeof(orphan), by_address)
               : NULL;
}

bool h5q_is_unlisted(const search *s, uint64_t address) {
    const orphan *found = h5q_find_orphan(s, address);
    return found && !found->is_listed && (found->parent == NO_ITEM || orphan_at(s, found->parent) == found);
}

/* The map holds the address plus 1, so that its 0 becomes H5Q_NO_ADDRESS. */
uint64_t h5q_owner_of(const search *s, uint64_t structure) {
    return h5q_map_get(&s->owners, 0, structure) - 1;
}

void h5q_set_owner(search *s, uint64_t structure, uint64_t group) {
    if (structure != H5Q_NO_ADDRESS && group != H5Q_NO_ADDRESS &&
        h5q_owner_of(s, structure) == H5Q_NO_ADDRESS)
        h5q_map_put(&s->owners, 0, structure, group + 1, s->err);
}

bool h5q_is_whole_group(const search *s, uint64_t group) {
    return h5q_map_get(&s->whole_groups, 0, group);
}

static h5q_list *try_links(const search *s, const h5q_object *group) {
    if (!group) return NULL;
    h5q_error cause;
    h5q_list *links = h5q_list_links(group, H5Q_AS_STORED, &cause);
    if (!h5q_is_loss(&cause)) *s->err = cause;
    return links;
}

h5q_list *h5q_list_known_links(const search *s, uint64_t group) {
    h5q_object *object = h5q_try_address(s->all, group);
    h5q_list *links = try_links(s, object);
    h5q_close_object(object);
    return links;
}

static void note_structures(search *s, uint64_t address) {
    h5q_object *group = h5q_try_address(s->all, address);
    if (!group) return;
    h5q_error ignored;
    h5q_link_storage table;
    h5q_entries_info dense;
    if (h5q_find_symbol_table(&group->header, &table)) {
        h5q_set_owner(s, table.tree, address);
        h5q_set_owner(s, table.heap, address);
    } else if (h5q_read_entries_info(&group->header, H5Q_MESSAGE_LINK, &dense, h5q_clear(&ignored))) {
        s->has_new_groups = true;
        h5q_set_owner(s, dense.heap, address);
        h5q_set_owner(s, dense.name_index, address);
    }
    h5q_close_object(group);
}

static void note_children(search *s, size_t parent) {
    uint64_t address = orphan_at(s, parent)->address;
    h5q_object *group = h5q_try_address(s->all, address);
    h5q_list *links = try_links(s, group);
    if (links && h5q_list_loss(links, 0))
        h5q_note_garbled_links(s->all, group, links);
    else if (links)
        h5q_map_add(&s->whole_groups, 0, address, s->err);
    h5q_close_object(group);
    for (size_t i = 0; links && i < h5q_list_count(links); i++) {
        const h5q_entry *link = h5q_list_entry(links, i);
        orphan *child =
            h5q_is_garbled(s->all, address, link->name) ? NULL : h5q_find_orphan(s, link->address);
        if (child && (child->parent == NO_ITEM || orphan_at(s, child->parent) == child))
            child->parent = parent;
    }
    h5q_close_list(links);
}

/* Bytes that pass for a group or a dataset by chance are unheard of, but a datatype takes only one message.
 * An object with no links was deleted while it was open. */
static bool try_header(search *s, uint64_t address) {
    bool has_warned = false;
    bool *earlier = h5q_mute_warnings(&has_warned);
    h5q_object *object = h5q_try_address(s->all, address);
    h5q_mute_warnings(earlier);

    if (!object) return false;
    const h5q_info *info = h5q_describe(object);
    orphan found = {.address = address, .kind = info->kind, .parent = NO_ITEM};
    if (info->link_count && (info->kind != H5Q_DATATYPE || (!has_warned && !object->header.loss)))
        h5q_vector_add(&s->orphans, &found, sizeof found, s->err);
    h5q_close_object(object);
    return true;
}

void h5q_find_orphans(search *s) {
    enum { PASSES = 16, LEAST_BUDGET = 256 << 20 };
    uint64_t budget = h5q_add(h5q_mul(s->space->info.size, PASSES), LEAST_BUDGET);
    for (size_t i = 0; i < s->marks.count && budget && h5q_ok(s->err); i++) {
        uint64_t address = address_of_mark(s, i);
        if (h5q_mark_at(&s->marks, i)->kind != H5Q_MARK_HEADER || h5q_find_item(s->all, address) != NO_ITEM)
            continue;
        if (try_header(s, address)) continue;
        /* A false header may be as large as the file, so a file full of them would take quadratic time. */
        uint64_t size = h5q_peek_header(s->space, address).first_block_size;
        if (size <= h5q_bytes_from(s->space, address)) budget -= h5q_min(budget, size);
    }
    for (size_t i = 0; i < s->all->items.count; i++) {
        const inventory_item *it = item_at(s->all, i);
        if (it->role != ITEM_OBJECT || it->kind != H5Q_GROUP) continue;
        note_structures(s, it->link.address);
        if (!it->has_damaged_links) h5q_map_add(&s->whole_groups, 0, it->link.address, s->err);
    }
    for (size_t i = 0; i < s->orphans.count; i++) {
        if (orphan_at(s, i)->kind != H5Q_GROUP) continue;
        note_structures(s, orphan_at(s, i)->address);
        note_children(s, i);
    }
}
