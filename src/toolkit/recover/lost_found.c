/* Deciding which orphans belong to the file, and giving each a path under lost+found. */
#include "core/format/name_heap.h"
#include "toolkit/recover/dimensions.h"
#include "toolkit/recover/search_state.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEEPEST_FOLDERS = 32, LONGEST_CYCLE = 64 };

typedef struct {
    search *s;
    h5q_map taken_names; /* pairs of a parent's index and the hash of a name */
    h5q_map first_lists; /* from a group's address to the index of its first link list, plus 1 */
    size_t next_item;    /* the link lists of the items before this one have been attached */
    size_t unlinked;     /* the folder, or 0 */
} attacher;

/* ---- Whether objects may be missing ---- */

/* Whether objects may be missing from the inventory because of what happened to this item. */
static bool may_hide_objects(const search *s, size_t index) {
    const inventory_item *it = item_at(s->all, index);
    uint64_t address = it->link.address;
    if (h5q_is_whole_group(s, address)) return false;
    if (it->role != ITEM_LOST) return it->has_damaged_links;
    if (index == ROOT_ITEM) return true;
    /* The members of a group are made after it, so they were cut off with it. */
    bool is_cut_off =
        !h5q_bytes_from(s->space, address) && h5q_offset_of(s->space, address) < s->space->info.expected_size;
    if (is_cut_off) return false;
    /* libhdf5 starts a dataset's header with its dataspace, and a committed datatype's with the datatype. */
    unsigned first_type = h5q_peek_header(s->space, address).first_message_type;
    if (first_type == H5Q_MESSAGE_DATASPACE || first_type == H5Q_MESSAGE_DATATYPE) return false;
    return s->has_new_groups || !h5q_map_get(&s->leaves, 0, address);
}

bool h5q_may_lack_objects(const search *s) {
    for (size_t i = 0; i < s->all->items.count; i++)
        if (may_hide_objects(s, i)) return true;
    return false;
}

/* ---- Names and folders ---- */

static bool take_name(attacher *p, size_t parent, const char *name) {
    return h5q_map_add(&p->taken_names, parent, h5q_hash_name(name), p->s->err);
}

/* Before anything joins a group of the file, the names of its own links are taken. */
static void take_known_names(attacher *p, size_t group) {
    const inventory_item *it = item_at(p->s->all, group);
    if (it->role != ITEM_OBJECT || !take_name(p, group, "")) return;
    h5q_list *links = h5q_list_known_links(p->s, it->link.address);
    for (size_t i = 0; links && i < h5q_list_count(links); i++) {
        const h5q_entry *link = h5q_list_entry(links, i);
        size_t target = link->link == H5Q_HARD_LINK ? h5q_find_item(p->s->all, link->address) : NO_ITEM;
        if (target == NO_ITEM || item_at(p->s->all, target)->role != ITEM_LOST)
            take_name(p, group, link->name);
    }
    h5q_close_list(links);
}

/* A name that is taken, or that HDF5 forbids, gets a number. Free the result. */
static h5q_textbuf unique_name(attacher *p, size_t parent, const char *wanted) {
    enum { MOST_NUMBERS_IN_TURN = 32 };
    take_known_names(p, parent);
    h5q_textbuf name = {0};
    for (const char *c = wanted; *c; c++) h5q_text_char(&name, (char)(*c == '/' ? '_' : *c));
    size_t length = name.size;
    for (size_t number = 2;; number++) {
        const char *tried = h5q_text_string(&name);
        if (!h5q_text_is_whole(&name, p->s->err) || !h5q_ok(p->s->err)) return name;
        if (strcmp(tried, ".") != 0 && take_name(p, parent, tried)) return name;
        /* Trying every number for many objects of one name would take quadratic time. */
        if (number > MOST_NUMBERS_IN_TURN) number = h5q_max(number, p->s->all->items.count);
        name.size = length;
        h5q_text_printf(&name, ".%zu", number);
    }
}

static size_t add_folder(attacher *p, size_t parent, const char *wanted, evidence strength) {
    h5q_textbuf name = unique_name(p, parent, wanted);
    size_t index = h5q_add_to_inventory(p->s->all, (inventory_item){.role = ITEM_FOLDER,
                                                                    .evidence = strength,
                                                                    .link = {.name = h5q_text_string(&name)},
                                                                    .parent = parent,
                                                                    .is_found = true});
    h5q_text_free(&name);
    return index;
}

/* The folder for what is found of a group's links. Folders repeat the path of a reachable group. */
static size_t folder_of(attacher *p, size_t group, unsigned depth) {
    inventory_item it = *item_at(p->s->all, group);
    if (it.folder) return it.folder;
    size_t parent = it.parent;
    if (group != ROOT_ITEM && it.evidence == REACHABLE)
        parent = folder_of(p, depth < DEEPEST_FOLDERS ? it.parent : ROOT_ITEM, depth + 1);
    size_t folder = group == ROOT_ITEM ? add_folder(p, ROOT_ITEM, "lost+found", LISTED)
                                       : add_folder(p, parent, it.link.name,
                                                    it.evidence == REACHABLE ? LISTED : it.evidence);
    return item_at(p->s->all, group)->folder = folder;
}

/* ---- Adding what was found to the inventory ---- */

static void attach_link(attacher *p, size_t folder, h5q_entry link) {
    search *s = p->s;
    bool is_hard = link.link == H5Q_HARD_LINK;
    size_t known = is_hard ? h5q_find_item(s->all, link.address) : NO_ITEM;
    if (known != NO_ITEM &&
        (item_at(s->all, known)->evidence == REACHABLE || item_at(s->all, known)->role == ITEM_LOST))
        return;
    /* A target that does not open leaves its name free for the folder of its members. */
    bool takes_name = !is_hard || known != NO_ITEM || h5q_find_orphan(s, link.address);
    h5q_textbuf name = takes_name ? unique_name(p, folder, link.name) : (h5q_textbuf){0};
    if (takes_name) link.name = h5q_text_string(&name);
    inventory_item found = {.role = ITEM_LINK,
                            .evidence = item_at(s->all, folder)->evidence,
                            .link = link,
                            .parent = folder,
                            .is_found = true};
    if (is_hard && known == NO_ITEM)
        h5q_inventory_tree(s->all, found);
    else
        h5q_add_to_inventory(s->all, found);
    h5q_text_free(&name);
}

static void attach_list(attacher *p, link_list *r, size_t folder) {
    r->is_attached = true;
    for (size_t i = 0; i < r->links.count && h5q_ok(p->s->err); i++)
        attach_link(p, folder, ((h5q_entry *)r->links.items)[i]);
}

/* Attach the link lists of the groups in the inventory, and then of the groups that those lists add. */
static void attach_lists_of_items(attacher *p) {
    search *s = p->s;
    for (; p->next_item < s->all->items.count; p->next_item++) {
        uint64_t address = item_at(s->all, p->next_item)->link.address;
        uint64_t first = address == H5Q_NO_ADDRESS ? 0 : h5q_map_get(&p->first_lists, 0, address);
        if (!first || h5q_find_item(s->all, address) != p->next_item) continue;
        for (size_t i = first - 1; i < s->link_lists.count && link_list_at(s, i)->group == address; i++)
            if (!link_list_at(s, i)->is_attached)
                attach_list(p, link_list_at(s, i), folder_of(p, p->next_item, 0));
    }
}

static int by_group(const void *a, const void *b) {
    const link_list *first = a, *second = b;
    int order = h5q_compare(first->group, second->group);
    return order ? order : h5q_compare(first->address, second->address);
}

/* If the root is lost and only one link list lacks a group, its links need no folder of their own. */
static void attach_lists_of_unknown_groups(attacher *p) {
    search *s = p->s;
    size_t unknown = 0;
    for (size_t i = 0; i < s->link_lists.count; i++)
        unknown += link_list_at(s, i)->group == H5Q_NO_ADDRESS && link_list_at(s, i)->links.count;
    bool stands_for_root = unknown == 1 && may_hide_objects(s, ROOT_ITEM);
    /* The lists of unknown groups sort last. They go first, since they may lead to the groups of the others.
     */
    for (size_t i = s->link_lists.count; i--;) {
        link_list *r = link_list_at(s, i);
        if (r->is_attached || !r->links.count || h5q_find_orphan(s, r->group)) continue;
        char name[sizeof "group_" + 3 * sizeof r->address];
        snprintf(name, sizeof name, "group_%" PRIu64, r->address);
        size_t top = folder_of(p, ROOT_ITEM, 0);
        attach_list(p, r,
                    stands_for_root && r->group == H5Q_NO_ADDRESS ? top : add_folder(p, top, name, LISTED));
        attach_lists_of_items(p);
    }
}

static bool is_in_cycle(const search *s, size_t index) {
    size_t ancestor = orphan_at(s, index)->parent;
    for (unsigned steps = 0; steps < LONGEST_CYCLE && ancestor != NO_ITEM && ancestor != index; steps++)
        ancestor = orphan_at(s, ancestor)->parent;
    return ancestor == index;
}

static void attach_unlinked(attacher *p, const orphan *o) {
    static const char *const kinds[] = {
        [H5Q_GROUP] = "group", [H5Q_DATASET] = "dataset", [H5Q_DATATYPE] = "datatype"};
    if (!p->unlinked) p->unlinked = add_folder(p, folder_of(p, ROOT_ITEM, 0), "unlinked", UNLINKED);
    h5q_textbuf name = {0};
    if (o->kind != H5Q_DATASET || !h5q_append_coordinate_name(&name, p->s->all->file, o->address))
        h5q_text_printf(&name, "%s_%" PRIu64, kinds[o->kind], o->address);
    h5q_text_is_whole(&name, p->s->err);
    attach_link(p, p->unlinked,
                (h5q_entry){.name = o->name ? o->name : h5q_text_string(&name), .address = o->address});
    h5q_text_free(&name);
    attach_lists_of_items(p);
}

/* Where a link has no checksum, its address may be what is damaged. A near miss is an address that differs in
 * one byte from that of a lost object. */
static bool is_near_miss(const h5q_map *misses, uint64_t address) {
    for (unsigned byte = 0; byte < sizeof address; byte++)
        if (h5q_map_get(misses, byte, address | (uint64_t)UINT8_MAX << 8 * byte)) return true;
    return false;
}

static h5q_map list_misses(const search *s) {
    h5q_map misses = {0};
    for (size_t i = 0; i < s->all->items.count; i++) {
        uint64_t address = item_at(s->all, i)->link.address;
        if (item_at(s->all, i)->role != ITEM_LOST || i == ROOT_ITEM) continue;
        for (unsigned byte = 0; byte < sizeof address; byte++)
            h5q_map_add(&misses, byte, address | (uint64_t)UINT8_MAX << 8 * byte, s->err);
    }
    return misses;
}

static void attach_unlinked_orphans(attacher *p) {
    search *s = p->s;
    bool takes_all = h5q_may_lack_objects(s);
    h5q_map misses = list_misses(s);
    for (size_t i = 0; i < s->orphans.count && h5q_ok(s->err); i++) {
        orphan *o = orphan_at(s, i);
        if (h5q_find_item(s->all, o->address) != NO_ITEM || (o->parent != NO_ITEM && !is_in_cycle(s, i)))
            continue;
        bool is_unflushed = h5q_offset_of(s->space, o->address) >= s->space->info.expected_size;
        if ((o->is_deleted && !o->name) || !(takes_all || is_unflushed || is_near_miss(&misses, o->address)))
            continue;
        /* Where the end of the file is cut off, so were the lists that named its objects. */
        bool is_cut_short = s->space->info.size < s->space->info.expected_size;
        s->all->may_include_deleted |= !is_cut_short && !o->has_lost_name;
        attach_unlinked(p, o);
    }
    h5q_map_free(&misses);
}

/* An object that is left out takes with it any folder that would be empty without it. */
static void leave_out_deleted(search *s) {
    inventory *all = s->all;
    bool *has_contents = h5q_alloc_zeroed(all->items.count, sizeof *has_contents, s->err);
    if (!has_contents) return;
    for (size_t i = all->items.count; --i > ROOT_ITEM;) {
        inventory_item *it = item_at(all, i);
        bool is_deleted =
            it->is_found && it->is_overwritten && it->evidence == UNLINKED && it->kind == H5Q_DATASET;
        all->left_out += is_deleted;
        if (is_deleted || (it->role == ITEM_FOLDER && !has_contents[i])) it->role = ITEM_LEFT_OUT;
        if (it->role != ITEM_LEFT_OUT && it->role != ITEM_LOST) has_contents[it->parent] = true;
    }
    free(has_contents);
    for (size_t i = 0; i < s->orphans.count; i++)
        all->left_out +=
            orphan_at(s, i)->kind != H5Q_DATATYPE && h5q_find_item(all, orphan_at(s, i)->address) == NO_ITEM;
}

void h5q_attach_orphans(search *s) {
    attacher p = {.s = s};
    h5q_vector_sort(&s->link_lists, sizeof(link_list), by_group);
    for (size_t i = s->link_lists.count; i--;)
        h5q_map_put(&p.first_lists, 0, link_list_at(s, i)->group, i + 1, s->err);
    attach_lists_of_items(&p);
    if (h5q_may_lack_objects(s)) attach_lists_of_unknown_groups(&p);
    attach_unlinked_orphans(&p);
    h5q_flag_overwritten(s);
    leave_out_deleted(s);
    h5q_map_free(&p.taken_names);
    h5q_map_free(&p.first_lists);
}
