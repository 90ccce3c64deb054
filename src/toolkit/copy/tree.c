/* Following links: the walk that copies a group and all under it. */
#include "core/model/list.h"
#include "core/model/walk.h"
#include "toolkit/copy/copier.h"
#include "toolkit/copy/link_choice.h"

#include <assert.h>
#include <stdlib.h>

typedef struct {
    const h5q_object *object;
    uint64_t id;
    size_t path_size;
} open_group;

typedef struct {
    h5q_copier *copier;
    h5q_vector groups; /* of open_group: those that the walk is inside */
    h5q_error *err;
} tree;

static const open_group *present_group(const tree *t) {
    return (const open_group *)t->groups.items + t->groups.count - 1;
}

/* ---- Links ---- */

/* Try names like the one that was refused: "a_b" for "a/b", then "a_b~2" and so on. */
static bool add_renamed_link(const tree *t, h5q_new_link link) {
    enum { MOST_ATTEMPTS = 1000 };
    h5q_entry entry = *link.entry;
    const char *name = entry.name;
    link.entry = &entry;
    h5q_error fault = {.code = H5Q_INVALID};
    for (unsigned attempt = 1; fault.code == H5Q_INVALID && attempt <= MOST_ATTEMPTS; attempt++) {
        char *mended =
            attempt == 1 ? h5q_format(t->err, "%s", name) : h5q_format(t->err, "%s~%u", name, attempt);
        if (!mended) return false;
        for (char *slash = strchr(mended, '/'); slash; slash = strchr(slash, '/')) *slash = '_';
        entry.name = mended;
        h5q_output_link(t->copier->output, present_group(t)->id, &link, &fault);
        free(mended);
    }
    /* Only an object that nothing leads to would keep the file from being finished. */
    if (!h5q_ok(&fault) && entry.link == H5Q_HARD_LINK) *t->err = fault;
    return h5q_ok(t->err);
}

static bool add_link(const tree *t, const h5q_visit *visit, const h5q_entry *entry) {
    const h5q_item *item = h5q_list_item(visit->siblings, visit->index);
    h5q_new_link link = {.size = sizeof link,
                         .entry = entry,
                         .name_is_utf8 = item->name_is_utf8,
                         .user_bytes = item->user_bytes,
                         .user_size = item->user_size};
    h5q_error fault;
    if (h5q_output_link(t->copier->output, present_group(t)->id, &link, &fault) == H5Q_OK) return true;
    h5q_copy_place place = {.path = visit->escaped_path, .object = visit->object};
    if (entry->link == H5Q_HARD_LINK) place.id = entry->address;
    return h5q_lose_to_writer(t->copier, &place, H5Q_LOST_NAME, &fault, t->err) && add_renamed_link(t, link);
}

static bool add_hard_link(const tree *t, const h5q_visit *visit, uint64_t id) {
    return add_link(t, visit, &(h5q_entry){.name = visit->link->name, .address = id});
}

/* The target is copied later, so that a chain of files takes no C stack. */
static bool inline_link(const tree *t, const h5q_visit *visit) {
    h5q_error cause;
    h5q_object *target = h5q_list_open(visit->siblings, visit->index, &cause);
    if (!target)
        return h5q_lose(t->copier, &(h5q_copy_place){.path = visit->path}, H5Q_LOST_OBJECT, &cause, t->err);
    uint64_t id = h5q_want_object(t->copier, target->info.file, target->info.address, visit->path, t->err);
    h5q_close_object(target);
    return id && (h5q_state_of(t->copier, id) == H5Q_REFUSED || add_hard_link(t, visit, id));
}

static bool is_expanded(const h5q_copy_settings *settings, const h5q_visit *visit) {
    h5q_link kind = visit->link->link;
    if (!(kind == H5Q_SOFT_LINK && settings->expands_soft_links) &&
        !(kind == H5Q_EXTERNAL_LINK && settings->expands_external_links))
        return false;
    h5q_error cause;
    h5q_close_object(h5q_list_open(visit->siblings, visit->index, &cause));
    return !h5q_leads_nowhere(&cause);
}

static bool copy_symbolic_link(const tree *t, const h5q_visit *visit) {
    h5q_copier *copier = t->copier;
    const h5q_entry *link = visit->link;
    const h5q_object *group = present_group(t)->object;
    if (copier->settings->guard) h5q_guard_link(copier->settings->guard, group->info.file->name, link);
    if ((link->link == H5Q_EXTERNAL_LINK && copier->settings->inlines) ||
        is_expanded(copier->settings, visit))
        return inline_link(t, visit);
    if (link->link == H5Q_EXTERNAL_LINK) {
        h5q_entry renamed = *link;
        h5q_arena_free(&copier->names);
        renamed.target_file = h5q_name_for_copy(copier, link->target_file, H5Q_LINKED_FILE, t->err);
        return h5q_ok(t->err) && add_link(t, visit, &renamed);
    }
    if (link->link != H5Q_SOFT_LINK) return add_link(t, visit, link);

    /* A path in another file would mean something else in this one. */
    if (group->info.file != copier->file) return inline_link(t, visit);
    if (h5q_choice_cuts_path(copier->settings->choice, group, link->target)) {
        h5q_error cause;
        h5q_set_error(h5q_clear(&cause), H5Q_NOT_FOUND, H5Q_NO_ADDRESS,
                      "the soft link now leads nowhere, as %s is left out", link->target);
        if (!h5q_lose(copier, &(h5q_copy_place){.path = visit->path}, H5Q_LOST_TARGET, &cause, t->err))
            return false;
    }
    return add_link(t, visit, link);
}

/* ---- The walk ---- */

static bool keeps_link(const tree *t, const char *name) {
    const h5q_copy_settings *settings = t->copier->settings;
    const h5q_object *group = present_group(t)->object;
    return h5q_choice_keeps_link(settings->choice, group, name) &&
           (!settings->keeps_link || settings->keeps_link(settings->context, group, name));
}

static h5q_walk_choice enter(void *context, const h5q_visit *visit) {
    tree *t = context;
    h5q_copier *copier = t->copier;
    if (!h5q_ok(t->err) || !h5q_advance_copy(copier, 0, t->err)) return H5Q_WALK_STOP;
    assert(visit->link || visit->object);
    if (visit->link && !keeps_link(t, visit->name)) return H5Q_WALK_PAST;
    if (!visit->object) return copy_symbolic_link(t, visit) ? H5Q_WALK_PAST : H5Q_WALK_STOP;

    const h5q_info *info = &visit->object->info;
    uint64_t id = h5q_id_of(copier, info->file, info->address, t->err);
    if (!id) return H5Q_WALK_STOP;
    h5q_copy_state before = h5q_state_of(copier, id);
    bool is_new = before < H5Q_COPIED;
    h5q_copy_place place = {.path = visit->path, .object = visit->object, .id = id};
    /* Hard links were checked before the copy began, but an inlined link may lead to what is excluded. */
    h5q_error cause;
    if (is_new && !h5q_check_not_excluded(copier->settings->choice, info->file, info->address, visit->path,
                                          h5q_clear(&cause)))
        return h5q_lose(copier, &place, H5Q_LOST_OBJECT, &cause, t->err) ? H5Q_WALK_PAST : H5Q_WALK_STOP;
    if (is_new && !h5q_copy_contents(copier, &place, t->err)) return H5Q_WALK_STOP;
    if (h5q_state_of(copier, id) != H5Q_COPIED) return H5Q_WALK_PAST;
    if (visit->link && !add_hard_link(t, visit, id)) return H5Q_WALK_STOP;
    if (!is_new || info->kind != H5Q_GROUP) return H5Q_WALK_PAST;

    open_group *group = h5q_vector_push(&t->groups, sizeof *group, t->err);
    if (!group) return H5Q_WALK_STOP;
    *group = (open_group){visit->object, id, strlen(visit->path)};
    return H5Q_WALK_INTO;
}

static void leave(void *context, const h5q_visit *visit) {
    (void)visit;
    ((tree *)context)->groups.count--;
}

/* The fault is of the present group's links, or else of the object that one of them leads to. */
static void take_fault(void *context, const char *path, const h5q_error *cause) {
    const tree *t = context;
    const open_group *group = t->groups.count ? present_group(t) : NULL;
    if (group && strlen(path) == group->path_size) {
        h5q_copy_place place = {.path = path, .object = group->object, .id = group->id};
        h5q_lose(t->copier, &place, H5Q_LOST_LINKS, cause, t->err);
        return;
    }
    const char *name = group ? path + group->path_size : path;
    if (!group || keeps_link(t, name + (name[0] == '/')))
        h5q_lose(t->copier, &(h5q_copy_place){.path = path}, H5Q_LOST_OBJECT, cause, t->err);
}

bool h5q_copy_tree(h5q_copier *copier, const h5q_object *object, const char *path, h5q_error *err) {
    tree t = {.copier = copier, .err = h5q_clear(err)};
    h5q_walker walker = {.enter = enter,
                         .leave = leave,
                         .fault = take_fault,
                         .context = &t,
                         .order = H5Q_BY_CREATION,
                         .needs = H5Q_NEEDS_ATTRIBUTES};
    if (!copier->settings->subset) walker.needs |= H5Q_NEEDS_CHUNK_INDEX;
    if (!copier->settings->subset && !copier->settings->choice) walker.needs |= H5Q_NEEDS_VALUES;
    h5q_walk(&walker, object, path);
    h5q_vector_free(&t.groups);
    return h5q_ok(err);
}

/* ---- What no hard link leads to ---- */

/* Its id is in the new file already, and must stand for something. */
static bool add_empty_group(const h5q_copier *copier, uint64_t id, h5q_error *err) {
    h5q_new_object group = {.size = sizeof group, .id = id, .kind = H5Q_GROUP};
    return h5q_output_object(copier->output, &group, err) == H5Q_OK;
}

static bool copy_wanted(h5q_copier *copier, h5q_wanted_object wanted, h5q_error *err) {
    if (h5q_state_of(copier, wanted.id) < H5Q_COPIED) {
        h5q_error cause;
        h5q_object *object = h5q_open_address(wanted.file, wanted.address, &cause);
        if (object)
            h5q_copy_tree(copier, object, wanted.path, err);
        else
            h5q_lose(copier, &(h5q_copy_place){.path = wanted.path}, H5Q_LOST_OBJECT, &cause, err);
        h5q_close_object(object);
    }
    return h5q_ok(err) &&
           (h5q_state_of(copier, wanted.id) == H5Q_COPIED || add_empty_group(copier, wanted.id, err));
}

bool h5q_copy_unlinked(h5q_copier *copier, h5q_error *err) {
    h5q_clear(err);
    /* The list grows meanwhile. */
    while (copier->wanted_done < copier->wanted.count) {
        h5q_wanted_object wanted = ((const h5q_wanted_object *)copier->wanted.items)[copier->wanted_done++];
        if (!copy_wanted(copier, wanted, err)) return false;
    }
    return true;
}
