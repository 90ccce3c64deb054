/* The public lists of links and attributes. */
#include "core/model/list.h"

#include "core/model/name_order.h"
#include "core/model/object.h"
#include "core/model/path.h"
#include "core/model/path_names.h"
#include "core/read/editing.h"
#include "core/read/follow.h"

#include <stdlib.h>

struct h5q_list {
    h5q_location owner;
    unsigned depth; /* the owner's */
    h5q_entries entries;
};

typedef bool collect_fn(const h5q_header *header, h5q_entries *entries, h5q_error *err);

static int by_creation(const void *a, const void *b) {
    return h5q_compare(((const h5q_item *)a)->creation_order, ((const h5q_item *)b)->creation_order);
}

static int as_stored(const void *a, const void *b) {
    return h5q_compare(((const h5q_item *)a)->stored_order, ((const h5q_item *)b)->stored_order);
}

static bool put_in_order(h5q_entries *entries, h5q_order order, h5q_error *err) {
    if (order == H5Q_AS_STORED)
        h5q_vector_sort(&entries->items, sizeof(h5q_item), as_stored);
    else if (order == H5Q_BY_CREATION && entries->tracks_order)
        h5q_vector_sort(&entries->items, sizeof(h5q_item), by_creation);
    else
        return h5q_sort_by_name(entries->items.items, entries->items.count, err);
    return true;
}

static h5q_list *try_to_list(const h5q_object *owner, collect_fn *collect, const char *only, h5q_order order,
                             h5q_error *err) {
    h5q_list *list = h5q_alloc(sizeof *list, err);
    if (!list) return NULL;
    *list = (h5q_list){{h5q_retain_file(owner->info.file), owner->info.address},
                       owner->depth,
                       {.only = only, .arena = {.budget = owner->arena.budget}}};
    h5q_reading reading;
    if (h5q_begin_reading_array(&owner->array, false, &reading, err)) {
        h5q_header header;
        if (h5q_current_header(owner, &list->entries.arena, &header, err))
            collect(&header, &list->entries, err);
        h5q_end_reading(&reading);
    }
    if (h5q_ok(err) && put_in_order(&list->entries, order, err)) return list;
    h5q_close_list(list);
    return NULL;
}

static h5q_list *make_list(const h5q_object *owner, collect_fn *collect, const char *only, h5q_order order,
                           h5q_error *err) {
    for (h5q_tries tries = h5q_first_try(owner->array.space);;) {
        h5q_list *list = try_to_list(owner, collect, only, order, err);
        if (!h5q_is_live(owner->array.space)) return list;
        h5q_error outcome = list && h5q_list_loss(list, 0) ? *h5q_list_loss(list, 0) : *err;
        if (!h5q_try_again(&tries, &outcome)) return list;
        h5q_close_list(list);
        h5q_clear(err);
    }
}

h5q_list *h5q_list_links(const h5q_object *group, h5q_order order, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    if (group->info.kind == H5Q_GROUP) return make_list(group, h5q_collect_links, NULL, order, err);
    h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "only a group has links");
    return NULL;
}

h5q_list *h5q_list_attributes(const h5q_object *owner, h5q_order order, h5q_error *error) {
    h5q_error spare;
    return make_list(owner, h5q_collect_attributes, NULL, order, h5q_begin(error, &spare));
}

static bool count_links(const h5q_header *header, h5q_entries *entries, h5q_error *err) {
    entries->counts_dense = true;
    return h5q_collect_links(header, entries, err);
}

static bool count_attributes(const h5q_header *header, h5q_entries *entries, h5q_error *err) {
    entries->counts_dense = true;
    return h5q_collect_attributes(header, entries, err);
}

static h5q_status count_entries(const h5q_object *owner, collect_fn *collect, uint64_t *count,
                                h5q_error *err) {
    h5q_list *list = h5q_ok(err) ? make_list(owner, collect, NULL, H5Q_AS_STORED, err) : NULL;
    if (list && h5q_list_loss(list, 0)) *err = *h5q_list_loss(list, 0);
    *count = list && h5q_ok(err) ? h5q_add(h5q_list_count(list), list->entries.dense_count) : 0;
    h5q_close_list(list);
    return err->code;
}

h5q_status h5q_count_links(const h5q_object *group, uint64_t *count, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    if (group->info.kind != H5Q_GROUP)
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "only a group has links");
    return count_entries(group, count_links, count, err);
}

h5q_status h5q_count_attributes(const h5q_object *owner, uint64_t *count, h5q_error *error) {
    h5q_error spare;
    return count_entries(owner, count_attributes, count, h5q_begin(error, &spare));
}

/* The link that the name from `path[start]` on has in the group that the path before it leads to. */
static h5q_list *find_last_name(const h5q_object *group, const char *path, size_t start, h5q_error *err) {
    char *parent_path = h5q_format(err, "%.*s", (int)start, path);
    char *name = h5q_format(err, "%s", path + start);
    h5q_object *opened = start && h5q_ok(err) ? h5q_open_relative(group, parent_path, err) : NULL;
    const h5q_object *parent = start ? opened : group;
    h5q_list *list = NULL;
    if (parent && h5q_ok(err)) {
        h5q_unescape_name(name);
        if (parent->info.kind == H5Q_GROUP)
            list = make_list(parent, h5q_collect_links, name, H5Q_AS_STORED, err);
        if (list) list->entries.only = NULL;
        if (!list || !h5q_list_count(list)) {
            if (list && h5q_list_loss(list, 0)) *err = *h5q_list_loss(list, 0);
            h5q_set_error(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "there is no link named \"%s\"", name);
            h5q_close_list(list);
            list = NULL;
        }
    }
    h5q_close_object(opened);
    free(parent_path);
    free(name);
    return list;
}

h5q_list *h5q_find_link(const h5q_object *group, const char *path, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    size_t end = strlen(path);
    while (end && (path[end - 1] == '/' || (path[end - 1] == '.' && (end == 1 || path[end - 2] == '/'))))
        end--;
    if (group->info.kind != H5Q_GROUP)
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "only a group has links");
    if (!end) h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the path \"%s\" ends in no name", path);
    char *trimmed = h5q_ok(err) ? h5q_format(err, "%.*s", (int)end, path) : NULL;
    if (!trimmed) return NULL;

    /* As in any path, a slash is taken to be escaped only if the path leads nowhere otherwise. */
    h5q_list *list;
    for (size_t start = end;; start--) {
        while (start && trimmed[start - 1] != '/') start--;
        list = find_last_name(group, trimmed, start, h5q_clear(err));
        if (err->code != H5Q_NOT_FOUND || start < 2 || trimmed[start - 2] != '\\') break;
    }
    free(trimmed);
    return list;
}

void h5q_close_list(h5q_list *list) {
    if (!list) return;
    h5q_release_file(list->owner.file);
    h5q_free_entries(&list->entries);
    free(list);
}

size_t h5q_list_count(const h5q_list *list) {
    return list->entries.items.count;
}

const h5q_item *h5q_list_item(const h5q_list *list, size_t index) {
    return index < h5q_list_count(list) ? (const h5q_item *)list->entries.items.items + index : NULL;
}

h5q_location h5q_list_owner(const h5q_list *list) {
    return list->owner;
}

const h5q_entry *h5q_list_entry(const h5q_list *list, size_t index) {
    const h5q_item *item = h5q_list_item(list, index);
    return item ? &item->entry : NULL;
}

const h5q_error *h5q_list_loss(const h5q_list *list, size_t index) {
    return h5q_damage_cause(&list->entries.damage, index);
}

static h5q_object *open_link(const h5q_list *list, const h5q_entry *link, h5q_error *err) {
    unsigned limit = list->owner.file->set->options.max_group_depth;
    if (list->depth >= limit) {
        h5q_set_error(err, H5Q_LIMIT, H5Q_NO_ADDRESS, "groups are nested past the limit of %u levels", limit);
        return NULL;
    }
    h5q_file *file = list->owner.file;
    h5q_object *object = NULL;
    /* A walk opens very many objects, so this does not look for writes. */
    h5q_tries tries = {&file->space, h5q_is_live(&file->space), 0};
    do {
        h5q_close_object(object);
        h5q_location at = {h5q_retain_file(file), list->owner.address};
        object = h5q_follow_link(&at, link, err) ? h5q_load_object(at.file, at.address, NULL, err) : NULL;
        h5q_release_file(at.file);
    } while (h5q_try_again(&tries, err));
    if (object) object->depth = list->depth + 1;
    /* A name that no plain path can spell is not remembered. */
    if (!file->space.store->is_live || strchr(link->name, '/') || strcmp(link->name, ".") == 0) return object;
    return h5q_remember_path(object, file, list->owner.address, link->name, err);
}

h5q_object *h5q_list_open(const h5q_list *list, size_t index, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    const h5q_item *item = h5q_list_item(list, index);
    if (!item) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the list has no entry %zu", index);
        return NULL;
    }
    if (item->entry.link != H5Q_USER_LINK && item->attribute)
        return h5q_load_attribute(list->owner.file, list->owner.address, item->attribute, err);
    return open_link(list, &item->entry, err);
}

h5q_object *h5q_open_attribute(const h5q_object *owner, const char *name, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_list *list = make_list(owner, h5q_collect_attributes, name, H5Q_AS_STORED, err);
    if (!list) return NULL;
    h5q_object *attribute = NULL;
    if (h5q_list_count(list))
        attribute = h5q_list_open(list, 0, err);
    else if (h5q_list_loss(list, 0))
        *err = *h5q_list_loss(list, 0);
    else
        h5q_set_error(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "there is no attribute named \"%s\"", name);
    h5q_close_list(list);
    return attribute;
}
