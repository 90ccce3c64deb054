/* Deciding which orphans belong to the file, and giving each its place under lost+found. */
#include "cli/text/memory.h"
#include "toolkit/recover/dimensions.h"
#include "toolkit/recover/remains.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEEPEST_FOLDERS = 32, LONGEST_CYCLE = 64 };

typedef struct {
    search *s;
    h5q_map taken_names;    /* pairs of a parent's index and the hash of a name */
    h5q_map first_remnants; /* from a group's address to the index of its first remnant, plus 1 */
    size_t next_item;       /* the remnants of those before it have been placed */
    size_t unlinked;        /* the folder, or 0 */
} placer;

/* ---- Gaps ---- */

/* libhdf5 starts a dataset's header with its dataspace, and a committed datatype's with that. */
static bool starts_like_leaf(const h5q_address_space *space, uint64_t address) {
    uint8_t prefix[H5Q_LONGEST_HEADER_PREFIX + 1];
    h5q_error ignored;
    h5q_cursor c = h5q_peek(space, address, prefix, sizeof prefix, "object header", h5q_clear(&ignored));
    h5q_first_block_size(&c);
    unsigned type = h5q_u8(&c);
    return type == H5Q_MESSAGE_DATASPACE || type == H5Q_MESSAGE_DATATYPE;
}

bool may_hide_objects(const search *s, size_t index) {
    const inventory_item *it = item_at(s->all, index);
    uint64_t address = it->link.address;
    if (is_whole_group(s, address)) return false;
    if (it->role != ITEM_LOST) return it->has_damaged_links;
    if (index == ROOT_ITEM) return true;
    /* The members of a group are made after it, so they were cut off with it. */
    bool is_cut_off =
        !h5q_bytes_from(s->space, address) && h5q_offset_of(s->space, address) < s->space->info.expected_size;
    if (is_cut_off || starts_like_leaf(s->space, address)) return false;
    return s->has_new_groups || !h5q_map_get(&s->leaves, 0, address);
}

static bool has_gap(const search *s) {
    for (size_t i = 0; i < s->all->items.count; i++)
        if (may_hide_objects(s, i)) return true;
    return false;
}

/* ---- Names and folders ---- */

static bool take_name(placer *p, size_t parent, const char *name) {
    return add_to_set(&p->taken_names, parent, hash_name(name));
}

/* Before anything joins a group of the file, the names of its own links are taken. */
static void take_known_names(placer *p, size_t group) {
    const inventory_item *it = item_at(p->s->all, group);
    if (it->role != ITEM_OBJECT || !take_name(p, group, "")) return;
    h5q_list *links = list_known_links(p->s, it->link.address);
    for (size_t i = 0; links && i < h5q_list_count(links); i++) {
        const h5q_entry *link = h5q_list_entry(links, i);
        size_t target = link->link == H5Q_HARD_LINK ? find_item(p->s->all, link->address) : NO_ITEM;
        if (target == NO_ITEM || item_at(p->s->all, target)->role != ITEM_LOST)
            take_name(p, group, link->name);
    }
    h5q_close_list(links);
}

/* A name that is taken, or that HDF5 forbids, gets a number. Free the result. */
static h5q_textbuf free_name(placer *p, size_t parent, const char *wanted) {
    take_known_names(p, parent);
    h5q_textbuf name = {0};
    for (const char *c = wanted; *c; c++) h5q_text_char(&name, (char)(*c == '/' ? '_' : *c));
    size_t length = name.size;
    for (size_t number = 2;
         strcmp(h5q_text_string(&name), ".") == 0 || !take_name(p, parent, h5q_text_string(&name));) {
        name.size = length;
        h5q_text_printf(&name, ".%zu", number);
        number = h5q_max(number + 1, number < DEEPEST_FOLDERS ? 0 : p->s->all->items.count);
    }
    return name;
}

static size_t add_folder(placer *p, size_t parent, const char *wanted, standing evidence) {
    h5q_textbuf name = free_name(p, parent, wanted);
    size_t index = add_item(p->s->all, (inventory_item){.role = ITEM_FOLDER,
                                                        .standing = evidence,
                                                        .link = {.name = h5q_text_string(&name)},
                                                        .parent = parent,
                                                        .is_found = true});
    h5q_text_free(&name);
    return index;
}

/* The folder for what is found of a group's links. Folders repeat the path of a live group. */
static size_t folder_of(placer *p, size_t group, unsigned depth) {
    inventory_item it = *item_at(p->s->all, group);
    if (it.folder) return it.folder;
    size_t parent = it.parent;
    if (group != ROOT_ITEM && it.standing == LIVE)
        parent = folder_of(p, depth < DEEPEST_FOLDERS ? it.parent : ROOT_ITEM, depth + 1);
    size_t folder = group == ROOT_ITEM
                        ? add_folder(p, ROOT_ITEM, "lost+found", LINKED)
                        : add_folder(p, parent, it.link.name, it.standing == LIVE ? LINKED : it.standing);
    return item_at(p->s->all, group)->folder = folder;
}

/* ---- Placing ---- */

static void place_link(placer *p, size_t folder, h5q_entry link) {
    search *s = p->s;
    bool is_hard = link.link == H5Q_HARD_LINK;
    size_t known = is_hard ? find_item(s->all, link.address) : NO_ITEM;
    if (known != NO_ITEM &&
        (item_at(s->all, known)->standing == LIVE || item_at(s->all, known)->role == ITEM_LOST))
        return;
    /* What does not open leaves its name free for its folder. */
    bool takes_name = !is_hard || known != NO_ITEM || find_orphan(s, link.address);
    h5q_textbuf name = takes_name ? free_name(p, folder, link.name) : (h5q_textbuf){0};
    if (takes_name) link.name = h5q_text_string(&name);
    inventory_item found = {.role = ITEM_LINK,
                            .standing = item_at(s->all, folder)->standing,
                            .link = link,
                            .parent = folder,
                            .is_found = true};
    if (is_hard && known == NO_ITEM)
        add_tree(s->all, found, s->err);
    else
        add_item(s->all, found);
    h5q_text_free(&name);
}

static remnant *remnant_at(const search *s, size_t index) {
    return (remnant *)s->remnants.items + index;
}

static void place_remnant(placer *p, remnant *r, size_t folder) {
    r->is_placed = true;
    for (size_t i = 0; i < r->links.count && h5q_ok(p->s->err); i++)
        place_link(p, folder, ((h5q_entry *)r->links.items)[i]);
}

/* Place the remnants of the groups that are in the inventory, and of those that this brings into it. */
static void place_remnants_of_items(placer *p) {
    search *s = p->s;
    for (; p->next_item < s->all->items.count; p->next_item++) {
        uint64_t address = item_at(s->all, p->next_item)->link.address;
        uint64_t first = address == H5Q_NO_ADDRESS ? 0 : h5q_map_get(&p->first_remnants, 0, address);
        if (!first || find_item(s->all, address) != p->next_item) continue;
        for (size_t i = first - 1; i < s->remnants.count && remnant_at(s, i)->group == address; i++)
            if (!remnant_at(s, i)->is_placed)
                place_remnant(p, remnant_at(s, i), folder_of(p, p->next_item, 0));
    }
}

static int by_group(const void *a, const void *b) {
    const remnant *first = a, *second = b;
    int order = h5q_compare(first->group, second->group);
    return order ? order : h5q_compare(first->address, second->address);
}

/* If the root is lost and only one remnant lacks a group, its links need no folder of their own. */
static void place_remnants_of_unknown_groups(placer *p) {
    search *s = p->s;
    size_t unknown = 0;
    for (size_t i = 0; i < s->remnants.count; i++)
        unknown += remnant_at(s, i)->group == H5Q_NO_ADDRESS && remnant_at(s, i)->links.count;
    bool stands_for_root = unknown == 1 && may_hide_objects(s, ROOT_ITEM);
    /* Those without any group come last, and may lead to the others. */
    for (size_t i = s->remnants.count; i--;) {
        remnant *r = remnant_at(s, i);
        if (r->is_placed || !r->links.count || find_orphan(s, r->group)) continue;
        char name[sizeof "group_" + 3 * sizeof r->address];
        snprintf(name, sizeof name, "group_%" PRIu64, r->address);
        size_t top = folder_of(p, ROOT_ITEM, 0);
        place_remnant(p, r,
                      stands_for_root && r->group == H5Q_NO_ADDRESS ? top : add_folder(p, top, name, LINKED));
        place_remnants_of_items(p);
    }
}

static bool is_in_cycle(const search *s, size_t index) {
    size_t ancestor = orphan_at(s, index)->parent;
    for (unsigned steps = 0; steps < LONGEST_CYCLE && ancestor != NO_ITEM && ancestor != index; steps++)
        ancestor = orphan_at(s, ancestor)->parent;
    return ancestor == index;
}

static void place_unlinked(placer *p, const orphan *o) {
    static const char *const kinds[] = {
        [H5Q_GROUP] = "group", [H5Q_DATASET] = "dataset", [H5Q_DATATYPE] = "datatype"};
    if (!p->unlinked) p->unlinked = add_folder(p, folder_of(p, ROOT_ITEM, 0), "unlinked", UNLINKED);
    h5q_textbuf name = {0};
    if (o->kind != H5Q_DATASET || !append_coordinate_name(&name, p->s->all->file, o->address))
        h5q_text_printf(&name, "%s_%" PRIu64, kinds[o->kind], o->address);
    place_link(p, p->unlinked,
               (h5q_entry){.name = o->name ? o->name : h5q_text_string(&name), .address = o->address});
    h5q_text_free(&name);
    place_remnants_of_items(p);
}

/* Where a link has no checksum, its address may be what is damaged. If one byte of it is, this is the name of
 * the object that it led to; else NULL. */
static const char *name_of_near_miss(const search *s, const h5q_map *misses, uint64_t address) {
    for (unsigned byte = 0; byte < sizeof address; byte++) {
        uint64_t place = h5q_map_get(misses, byte, address | (uint64_t)UINT8_MAX << 8 * byte);
        if (place) return item_at(s->all, place - 1)->link.name;
    }
    return NULL;
}

static h5q_map list_misses(const search *s) {
    h5q_map misses = {0};
    for (size_t i = 0; i < s->all->items.count; i++) {
        uint64_t address = item_at(s->all, i)->link.address;
        if (item_at(s->all, i)->role != ITEM_LOST || i == ROOT_ITEM) continue;
        for (unsigned byte = 0; byte < sizeof address; byte++)
            h5q_map_put(&misses, byte, address | (uint64_t)UINT8_MAX << 8 * byte, i + 1, s->err);
    }
    return misses;
}

static void place_unlinked_orphans(placer *p) {
    search *s = p->s;
    bool takes_all = has_gap(s);
    h5q_map misses = list_misses(s);
    for (size_t i = 0; i < s->orphans.count && h5q_ok(s->err); i++) {
        orphan *o = orphan_at(s, i);
        if (find_item(s->all, o->address) != NO_ITEM || (o->parent != NO_ITEM && !is_in_cycle(s, i)))
            continue;
        bool is_unflushed = h5q_offset_of(s->space, o->address) >= s->space->info.expected_size;
        if ((o->is_deleted && !o->name) ||
            !(takes_all || is_unflushed || name_of_near_miss(s, &misses, o->address)))
            continue;
        place_unlinked(p, o);
    }
    h5q_map_free(&misses);
}

/* An object that is left out takes with it any folder that would be empty without it. */
static void leave_out_deleted(search *s) {
    inventory *all = s->all;
    bool *has_contents = must_allocate(all->items.count, sizeof *has_contents);
    for (size_t i = all->items.count; --i > ROOT_ITEM;) {
        inventory_item *it = item_at(all, i);
        bool is_deleted =
            it->is_found && it->is_overwritten && it->standing == UNLINKED && it->kind == H5Q_DATASET;
        all->left_out += is_deleted;
        if (is_deleted || (it->role == ITEM_FOLDER && !has_contents[i])) it->role = ITEM_LEFT_OUT;
        if (it->role != ITEM_LEFT_OUT && it->role != ITEM_LOST) has_contents[it->parent] = true;
    }
    free(has_contents);
    for (size_t i = 0; i < s->orphans.count; i++)
        all->left_out +=
            orphan_at(s, i)->kind != H5Q_DATATYPE && find_item(all, orphan_at(s, i)->address) == NO_ITEM;
}

void place_orphans(search *s) {
    placer p = {.s = s};
    h5q_vector_sort(&s->remnants, sizeof(remnant), by_group);
    for (size_t i = s->remnants.count; i--;)
        h5q_map_put(&p.first_remnants, 0, remnant_at(s, i)->group, i + 1, s->err);
    place_remnants_of_items(&p);
    if (has_gap(s)) place_remnants_of_unknown_groups(&p);
    place_unlinked_orphans(&p);
    flag_overwritten(s);
    leave_out_deleted(s);
    h5q_map_free(&p.taken_names);
    h5q_map_free(&p.first_remnants);
}
