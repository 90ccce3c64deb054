/* Making, moving and removing links by path. */
#include "core/base/checksum.h"
#include "core/base/utf8.h"
#include "core/edit/entry_list.h"
#include "core/edit/objects.h"
#include "core/model/list.h"
#include "core/model/options.h"
#include "core/model/path.h"
#include "core/model/path_index.h"

#include <assert.h>
#include <stdlib.h>

bool h5q_name_is_utf8(const char *name) {
    bool is_ascii = true;
    uint32_t character;
    for (size_t left = strlen(name), length; left; left -= length, name += length) {
        length = decode_utf8((const uint8_t *)name, left, &character);
        if (length == 0) return false;
        is_ascii &= length == 1;
    }
    return !is_ascii;
}

/* ---- From a path to a group ----
 * The reader follows paths, which needs every change settled. Programs make many objects under one path, so
 * each result is kept until a link is removed. */

typedef struct {
    uint64_t address;
    char path[];
} known_group;

enum { MOST_KNOWN_GROUPS = 1 << 16 };

void h5q_forget_group_paths(h5q_editor *editor) {
    h5q_map_free(&editor->groups);
    h5q_arena_free(&editor->group_paths);
}

/* The group that the first `length` bytes of a path lead to. Fails with H5Q_NOT_FOUND if there is none. */
static h5q_edited *follow(h5q_editor *editor, uint64_t start, const char *path, size_t length,
                          h5q_error *err) {
    if (length == 0) return h5q_load_edited(editor, start, err);
    uint64_t hash = h5q_lookup3(path, length);
    known_group *known = h5q_map_pointer(&editor->groups, start, hash);
    if (known && strncmp(known->path, path, length) == 0 && !known->path[length])
        return h5q_load_edited(editor, known->address, err);

    if (editor->groups.count >= MOST_KNOWN_GROUPS || editor->group_paths.used >= H5Q_USUAL_CHUNK_BYTES)
        h5q_forget_group_paths(editor);
    known = h5q_arena_alloc(&editor->group_paths, sizeof *known + length + 1, err);
    if (!known || !h5q_settle(editor, err)) return NULL;
    memcpy(known->path, path, length);
    known->path[length] = '\0';
    h5q_location at = {editor->file, start};
    bool is_found = h5q_follow_path(&at, known->path, err), is_here = at.file == editor->file;
    h5q_release_file(at.file);
    if (!is_here) {
        h5q_fail_because(h5q_clear(err), H5Q_INVALID, H5Q_CAUSE_READ_ONLY,
                         "\"%.200s\" is in another file, which is open only for reading", known->path);
        return NULL;
    }
    h5q_edited *group = is_found ? h5q_load_edited(editor, at.address, err) : NULL;
    if (group && group->kind != H5Q_GROUP)
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "\"%.200s\" is not a group", known->path);
    known->address = at.address;
    return h5q_ok(err) && h5q_map_put(&editor->groups, start, hash, (uintptr_t)known, err) ? group : NULL;
}

/* Step over slashes and "." to the next name, and return its length, which is 0 at the end. */
static size_t next_name(const char **path) {
    for (;; ++*path) {
        *path += strspn(*path, "/");
        size_t length = strcspn(*path, "/");
        if (length != 1 || **path != '.') return length;
    }
}

/* Where the last name among the first `end` bytes of a path starts; `end` if there is none. */
static size_t last_name_start(const char *path, size_t end) {
    size_t start = end;
    const char *at = path;
    for (size_t length; (length = next_name(&at)) && at < path + end; at += length)
        start = (size_t)(at - path);
    return start;
}

static bool check_is_free(h5q_editor *editor, h5q_link_place place, h5q_error *err) {
    uint64_t room[H5Q_ARENA_ROOM_WORDS];
    h5q_arena arena = h5q_arena_on(room);
    const char *name = h5q_arena_copy(&arena, place.missing, strcspn(place.missing, "/"), err);
    h5q_list_entry_message found;
    if (name && h5q_find_entry(editor, place.group, H5Q_MESSAGE_LINK, name, &found, err)) {
        const char *rest = place.missing + strlen(name);
        if (next_name(&rest))
            h5q_set_error(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "the link \"%.200s\" leads to no group", name);
        else
            h5q_fail_because(err, H5Q_INVALID, H5Q_CAUSE_NAME_TAKEN,
                             "there is already a link named \"%.200s\"", name);
    }
    h5q_arena_free(&arena);
    return h5q_ok(err);
}

bool h5q_find_link_place(h5q_editor *editor, const h5q_object *start, const char *path, h5q_link_place *place,
                         h5q_error *err) {
    size_t end = strlen(path), name = last_name_start(path, end);
    if (!h5q_edited_of(editor, start, 1U << H5Q_GROUP, err)) return false;
    if (name == end && end > 0)
        return h5q_fail_because(err, H5Q_INVALID, H5Q_CAUSE_NAME_TAKEN,
                                "\"%.200s\" names a group that exists", path);
    if (!h5q_require(err, end > 0, "a link needs a name")) return false;

    for (;;) {
        *place = (h5q_link_place){follow(editor, start->info.address, path, name, err), path + name};
        if (place->group) return check_is_free(editor, *place, err);
        size_t before = last_name_start(path, name);
        if (err->code != H5Q_NOT_FOUND || before == name) return false;
        h5q_clear(err);
        name = before;
    }
}

/* ---- Adding and removing ---- */

/* The paths that the reader has worked out for objects may no longer hold. */
static void outdate_object_paths(h5q_editor *editor) {
    if (editor->file->path_indexes) h5q_free_path_indexes(atomic_exchange(&editor->file->path_indexes, NULL));
}

static bool add_link(h5q_editor *editor, h5q_edited *group, h5q_link_message link, h5q_error *err) {
    h5q_entry_list *list = h5q_open_entry_list(editor, group, H5Q_MESSAGE_LINK, err);
    if (!list) return false;
    link.name_is_utf8 |= h5q_name_is_utf8(link.entry.name);
    link.has_creation_order = list->info.tracks_order;
    link.creation_order = h5q_next_creation_order(editor, group, H5Q_MESSAGE_LINK, err);
    h5q_image *body = h5q_reuse_image(editor, &editor->body, err);
    h5q_encode_link(body, &link);
    outdate_object_paths(editor);
    group->has_gained_links = true;
    return h5q_ok(err) &&
           h5q_add_entry(editor, group, H5Q_MESSAGE_LINK,
                         &(h5q_list_entry_message){link.entry.name, h5q_image_bytes(body), 0}, err);
}

static bool add_hard_link(h5q_editor *editor, h5q_edited *group, const char *name, h5q_edited *target,
                          h5q_error *err) {
    h5q_link_message link = {.entry = {.name = name, .link = H5Q_HARD_LINK, .address = target->address}};
    return h5q_count_link(editor, target, true, err) && add_link(editor, group, link, err);
}

/* A group on the way tracks the order of its links if its parent does, as netCDF needs. */
static h5q_edited *add_group(h5q_editor *editor, h5q_edited *parent, const char *name, h5q_error *err) {
    const h5q_entries_info *links = &parent->links.info;
    h5q_new_object settings = {
        .size = sizeof settings,
        .kind = H5Q_GROUP,
        .links = {.tracks_order = links->tracks_order, .indexes_order = links->indexes_order}};
    h5q_edited *group = h5q_make_edited(editor, &settings, err);
    return group && add_hard_link(editor, parent, name, group, err) ? group : NULL;
}

/* Make the groups on the way and then the link, whose target is not counted here. */
static bool add_path(h5q_editor *editor, h5q_link_place place, h5q_link_message link, h5q_error *err) {
    uint64_t room[H5Q_ARENA_ROOM_WORDS];
    h5q_arena arena = h5q_arena_on(room);
    const char *rest = place.missing;
    for (size_t length = next_name(&rest); place.group && length;) {
        link.entry.name = h5q_arena_copy(&arena, rest, length, err);
        if (!link.entry.name) break;
        rest += length;
        length = next_name(&rest);
        if (length)
            place.group = add_group(editor, place.group, link.entry.name, err);
        else
            add_link(editor, place.group, link, err);
    }
    h5q_arena_free(&arena);
    return h5q_ok(err);
}

bool h5q_put_link(h5q_editor *editor, h5q_link_place place, h5q_link_message link, h5q_error *err) {
    h5q_edited *target =
        link.entry.link == H5Q_HARD_LINK ? h5q_load_edited(editor, link.entry.address, err) : NULL;
    if (!h5q_ok(err) || !h5q_open_entry_list(editor, place.group, H5Q_MESSAGE_LINK, err)) return false;
    bool was_mid_change = h5q_begin_change(editor);
    return h5q_end_change(editor, was_mid_change,
                          (!target || h5q_count_link(editor, target, true, err)) &&
                              add_path(editor, place, link, err));
}

static bool make_link(h5q_editor *editor, const h5q_object *group, const h5q_new_link *declared,
                      h5q_error *err) {
    h5q_new_link given;
    if (!h5q_copy_sized(declared, &given, sizeof given, err) ||
        !h5q_require(err, given.entry && given.entry->name, "a link needs a name"))
        return false;
    const char *path = given.entry->name;
    h5q_entry entry = *given.entry;
    entry.name = "link"; /* the checks are for a name, and this is a path */
    given.entry = &entry;

    h5q_arena arena = {.budget = UINT64_MAX};
    h5q_link_message link;
    h5q_link_place place = {0};
    if (h5q_declare_link((h5q_workspace){&arena, h5q_reuse_image(editor, &editor->scratch, err)}, &given,
                         &link, err) &&
        h5q_find_link_place(editor, group, path, &place, err)) {
        link.entry.address = entry.address;
        h5q_put_link(editor, place, link, err);
    }
    h5q_arena_free(&arena);
    return h5q_ok(err);
}

h5q_status h5q_make_link(const h5q_object *group, const h5q_new_link *link, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_editor *editor = h5q_begin_edit(group, err);
    if (editor) make_link(editor, group, link, err);
    return h5q_end_edit(editor, err);
}

/* A link that exists. */
typedef struct {
    h5q_list *list; /* of that one link */
    const h5q_item *item;
    h5q_edited *group;
} found_link;

/* Close its list even if this fails. */
static bool find_link(h5q_editor *editor, const h5q_object *start, const char *path, found_link *found,
                      h5q_error *err) {
    *found = (found_link){0};
    if (!h5q_edited_of(editor, start, 1U << H5Q_GROUP, err) || !h5q_settle(editor, err)) return false;
    found->list = h5q_find_link(start, path, err);
    if (!found->list) return false;
    found->item = h5q_list_item(found->list, 0);
    h5q_location owner = h5q_list_owner(found->list);
    if (owner.file != editor->file)
        return h5q_fail_because(err, H5Q_INVALID, H5Q_CAUSE_READ_ONLY,
                                "\"%.200s\" is in another file, which is open only for reading", path);
    found->group = h5q_load_edited(editor, owner.address, err);
    return found->group && h5q_open_entry_list(editor, found->group, H5Q_MESSAGE_LINK, err);
}

static bool remove_link(h5q_editor *editor, const found_link *found, bool uncounts, h5q_error *err) {
    assert(found->group);
    const h5q_entry *entry = &found->item->entry;
    h5q_forget_group_paths(editor);
    outdate_object_paths(editor);
    found->group->has_lost_links = true;
    return h5q_remove_entry(editor, found->group, H5Q_MESSAGE_LINK, entry->name, err) &&
           (!uncounts || entry->link != H5Q_HARD_LINK || h5q_drop_link_to(editor, entry->address, err));
}

h5q_status h5q_unlink(const h5q_object *group, const char *path, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_editor *editor = h5q_begin_edit(group, err);
    found_link found = {0};
    if (editor && find_link(editor, group, path, &found, err)) {
        bool was_mid_change = h5q_begin_change(editor);
        h5q_end_change(editor, was_mid_change, remove_link(editor, &found, true, err));
    }
    h5q_close_list(found.list);
    return h5q_end_edit(editor, err);
}

/* ---- Moving ---- */

typedef struct {
    uint64_t wanted, root;
} group_search;

static h5q_walk_choice look_for_group(void *context, const h5q_visit *visit) {
    const group_search *search = context;
    if (visit->link->link != H5Q_HARD_LINK || visit->link->address == search->root) return H5Q_WALK_PAST;
    return visit->link->address == search->wanted ? H5Q_WALK_STOP : H5Q_WALK_INTO;
}

static void pass_over_fault(void *context, const char *path, const h5q_error *error) {
    (void)context, (void)path, (void)error;
}

/* A group that has no other link, and is moved below itself, could no longer be reached. */
static bool check_not_into_itself(h5q_editor *editor, h5q_edited *moved, const h5q_edited *destination,
                                  h5q_error *err) {
    group_search search = {destination->address, editor->space->info.root_address};
    if (moved->kind != H5Q_GROUP || moved->link_count > 1 || search.wanted == search.root) return true;
    bool is_inside = moved == destination;
    h5q_object *group = !is_inside && h5q_settle(editor, err)
                            ? h5q_load_object(editor->file, moved->address, NULL, err)
                            : NULL;
    if (group) {
        h5q_visitor visitor = {sizeof visitor, &search, look_for_group, pass_over_fault, H5Q_AS_STORED, true};
        is_inside = h5q_walk_group(group, &visitor, err) == H5Q_STOPPED;
        if (is_inside) h5q_clear(err);
        h5q_close_object(group);
    }
    return h5q_require(err, !is_inside, "a group cannot be moved into itself");
}

static bool move_link(h5q_editor *editor, const found_link *found, h5q_link_place place, h5q_error *err) {
    const h5q_item *item = found->item;
    h5q_link_message link = {.entry = item->entry};
    if (item->entry.link == H5Q_USER_LINK) link.user_bytes = (h5q_span){item->user_bytes, item->user_size};

    assert(place.missing);
    /* One switch makes a new name in the same group, so the object's count never needs to change. */
    const char *rest = place.missing + strcspn(place.missing, "/");
    bool counts = item->entry.link == H5Q_HARD_LINK && (place.group != found->group || next_name(&rest));
    h5q_edited *moved = counts ? h5q_load_edited(editor, item->entry.address, err) : NULL;
    if (!h5q_ok(err) || (moved && !check_not_into_itself(editor, moved, place.group, err)) ||
        !h5q_open_entry_list(editor, place.group, H5Q_MESSAGE_LINK, err))
        return false;
    bool was_mid_change = h5q_begin_change(editor);
    return h5q_end_change(editor, was_mid_change,
                          (!moved || h5q_count_link(editor, moved, true, err)) &&
                              add_path(editor, place, link, err) && remove_link(editor, found, counts, err));
}

h5q_status h5q_move(const h5q_object *group, const char *path, const char *new_path, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_editor *editor = h5q_begin_edit(group, err);
    found_link found = {0};
    h5q_link_place place = {0};
    if (editor && find_link(editor, group, path, &found, err) &&
        h5q_find_link_place(editor, group, new_path, &place, err))
        move_link(editor, &found, place, err);
    h5q_close_list(found.list);
    return h5q_end_edit(editor, err);
}
