#include "cli/text/memory.h"
#include "core/base/withholding.h"
#include "core/model/object.h"
#include "toolkit/recover/remains.h"

#include <stdlib.h>

static int by_address(const void *key, const void *element) {
    return h5q_compare(*(const uint64_t *)key, ((const orphan *)element)->address);
}

orphan *find_orphan(const search *s, uint64_t address) {
    return s->orphans.count
               ? bsearch(&address, s->orphans.items, s->orphans.count, sizeof(orphan), by_address)
               : NULL;
}

bool is_unlisted(const search *s, uint64_t address) {
    const orphan *found = find_orphan(s, address);
    return found && !found->is_listed && (found->parent == NO_ITEM || orphan_at(s, found->parent) == found);
}

/* The map holds the address plus 1, so that its 0 becomes H5Q_NO_ADDRESS. */
uint64_t owner_of(const search *s, uint64_t structure) {
    return h5q_map_get(&s->owners, 0, structure) - 1;
}

void set_owner(search *s, uint64_t structure, uint64_t group) {
    if (structure != H5Q_NO_ADDRESS && group != H5Q_NO_ADDRESS && owner_of(s, structure) == H5Q_NO_ADDRESS)
        h5q_map_put(&s->owners, 0, structure, group + 1, s->err);
}

bool is_whole_group(const search *s, uint64_t group) {
    return h5q_map_get(&s->whole_groups, 0, group);
}

h5q_list *list_known_links(const search *s, uint64_t group) {
    h5q_object *object = h5q_open_address(s->all->file, group, NULL);
    h5q_list *links = object ? h5q_list_links(object, H5Q_AS_STORED, NULL) : NULL;
    h5q_close_object(object);
    return links;
}

static void note_structures(search *s, uint64_t address) {
    h5q_object *group = h5q_open_address(s->all->file, address, NULL);
    if (!group) return;
    h5q_error ignored;
    h5q_cursor table;
    h5q_entries_info dense;
    if (h5q_find_message(&group->header, H5Q_MESSAGE_SYMBOL_TABLE, &table, h5q_clear(&ignored))) {
        set_owner(s, h5q_address(&table), address); /* the tree */
        set_owner(s, h5q_address(&table), address); /* the heap */
    } else if (h5q_read_entries_info(&group->header, H5Q_MESSAGE_LINK, &dense, &ignored)) {
        s->has_new_groups = true;
        set_owner(s, dense.heap, address);
        set_owner(s, dense.name_index, address);
    }
    h5q_close_object(group);
}

static void note_children(search *s, size_t parent) {
    uint64_t address = orphan_at(s, parent)->address;
    h5q_object *group = h5q_open_address(s->all->file, address, NULL);
    h5q_list *links = group ? h5q_list_links(group, H5Q_AS_STORED, NULL) : NULL;
    if (links && h5q_list_loss(links, 0))
        disown_garbled_links(&s->all->disowned, group, links);
    else if (links)
        add_to_set(&s->whole_groups, 0, address);
    h5q_close_object(group);
    for (size_t i = 0; links && i < h5q_list_count(links); i++) {
        const h5q_entry *link = h5q_list_entry(links, i);
        orphan *child =
            is_disowned(&s->all->disowned, address, link->name) ? NULL : find_orphan(s, link->address);
        if (child && (child->parent == NO_ITEM || orphan_at(s, child->parent) == child))
            child->parent = parent;
    }
    h5q_close_list(links);
}

/* Bytes that pass for a group or a dataset by chance are unheard of, but a datatype takes only one message.
 * An object with no links was deleted while it was open. */
static bool try_header(search *s, uint64_t address) {
    bool has_warned = false;
    bool *earlier = h5q_withhold_warnings(&has_warned);
    h5q_error cause;
    h5q_object *object = h5q_open_address(s->all->file, address, &cause);
    h5q_withhold_warnings(earlier);
    if (cause.code == H5Q_IO) *s->err = cause;
    if (!object) return false;
    const h5q_info *info = h5q_describe(object);
    if (info->link_count && (info->kind != H5Q_DATATYPE || (!has_warned && !object->header.loss)))
        *(orphan *)must_push(&s->orphans, sizeof(orphan)) =
            (orphan){.address = address, .kind = info->kind, .parent = NO_ITEM};
    h5q_close_object(object);
    return true;
}

/* A false header may be as large as the file, so a file that is full of them would take quadratic time. */
static uint64_t cost_of_false_header(const search *s, uint64_t address) {
    uint8_t prefix[H5Q_LONGEST_HEADER_PREFIX];
    h5q_error ignored;
    h5q_cursor c = h5q_peek(s->space, address, prefix, sizeof prefix, "object header", h5q_clear(&ignored));
    uint64_t size = h5q_first_block_size(&c), room = h5q_bytes_from(s->space, address);
    return size <= room ? size : 0;
}

void find_orphans(search *s) {
    enum { PASSES = 16, LEAST_BUDGET = 256 << 20 };
    uint64_t budget = h5q_add(h5q_mul(s->space->info.size, PASSES), LEAST_BUDGET);
    for (size_t i = 0; i < s->marks.count && budget && h5q_ok(s->err); i++) {
        uint64_t address = address_of_mark(s, i);
        if (mark_at(&s->marks, i)->kind != MARK_HEADER || find_item(s->all, address) != NO_ITEM) continue;
        if (!try_header(s, address)) budget -= h5q_min(budget, cost_of_false_header(s, address));
    }
    for (size_t i = 0; i < s->all->items.count; i++) {
        const inventory_item *it = item_at(s->all, i);
        if (it->role != ITEM_OBJECT || it->kind != H5Q_GROUP) continue;
        note_structures(s, it->link.address);
        if (!it->has_damaged_links) add_to_set(&s->whole_groups, 0, it->link.address);
    }
    for (size_t i = 0; i < s->orphans.count; i++) {
        if (orphan_at(s, i)->kind != H5Q_GROUP) continue;
        note_structures(s, orphan_at(s, i)->address);
        note_children(s, i);
    }
}
