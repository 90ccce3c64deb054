/* h5q_move_path. */
#include "core/model/has_attribute.h"
#include "core/model/path_names.h"
#include "toolkit/change/change.h"
#include "toolkit/change/columns.h"
#include "toolkit/change/dimensions.h"
#include "toolkit/change/remove.h"
#include "toolkit/text/suggestion.h"

static bool rename_attribute(h5q_file *file, const char *path, const char *new_path, bool force,
                             h5q_error *err) {
    const char *name, *new_name = new_path;
    h5q_object *owner = h5q_open_owner(file, path, &name, err);
    h5q_object *new_owner =
        owner && strchr(new_path, '@') ? h5q_open_owner(file, new_path, &new_name, err) : NULL;
    if (new_owner && h5q_describe(new_owner)->address != h5q_describe(owner)->address)
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                      "an attribute can be renamed, but stays with its object");
    if (h5q_ok(err) && !force && h5q_check_is_no_record(owner, name, err))
        h5q_check_is_no_record(owner, new_name, err);
    if (h5q_ok(err) && force && strcmp(name, new_name) != 0 && h5q_has_attribute(owner, new_name))
        h5q_delete_attribute(owner, new_name, err);
    if (h5q_ok(err) && h5q_rename_attribute(owner, name, new_name, err) == H5Q_NOT_FOUND)
        h5q_suggest_attribute(owner, name, err);
    h5q_close_object(new_owner);
    h5q_close_object(owner);
    if (!h5q_ok(err)) h5q_explain(err, "%s", path);
    return h5q_ok(err);
}

static bool check_dimensions(h5q_file *file, const char *path, h5q_error *err) {
    h5q_dimension_table moved, all = {0};
    if (h5q_read_dimension_table(file, path, &moved, err) && moved.datasets.count &&
        h5q_read_dimension_table(file, "/", &all, err))
        h5q_check_dimensions_are_seen(&all, &moved.positions, err);
    h5q_free_dimension_table(&moved);
    h5q_free_dimension_table(&all);
    return h5q_ok(err);
}

static bool is_at_or_under(const char *path, const char *group) {
    size_t length = strlen(group);
    return strncmp(path, group, length) == 0 && (path[length] == '/' || !path[length]);
}

static bool is_empty_group(h5q_file *file, const char *path) {
    h5q_object *group = h5q_open_object(file, path, NULL);
    h5q_list *links = group ? h5q_list_links(group, H5Q_AS_STORED, NULL) : NULL;
    h5q_list *attributes = links ? h5q_list_attributes(group, H5Q_AS_STORED, NULL) : NULL;
    bool is_empty = attributes && h5q_list_count(links) + h5q_list_count(attributes) == 0;
    h5q_close_list(attributes);
    h5q_close_list(links);
    h5q_close_object(group);
    return is_empty;
}

/* `recover` made the groups of /lost+found only to hold what it found, and anndata cannot open a file that
 * still has them. */
static bool remove_emptied_finds(h5q_file *file, h5q_link_path link, h5q_arena *arena, h5q_error *err) {
    while (is_at_or_under(link.group_path, "/lost+found") && is_empty_group(file, link.group_path))
        if (h5q_unlink(h5q_root(file), link.group_path, err) != H5Q_OK ||
            !h5q_split_link_path(link.group_path, NULL, arena, &link, err))
            return false;
    return true;
}

/* Two paths may lead to one link through soft links or other hard links. */
static bool is_same_link(h5q_file *file, const h5q_link_path *a, const h5q_link_path *b,
                         bool *has_same_group) {
    h5q_object *first = h5q_open_object(file, a->group_path, NULL);
    h5q_object *second = h5q_open_object(file, b->group_path, NULL);
    *has_same_group = first && second && h5q_describe(first)->file == h5q_describe(second)->file &&
                      h5q_describe(first)->address == h5q_describe(second)->address;
    h5q_close_object(first);
    h5q_close_object(second);
    return *has_same_group && strcmp(a->name, b->name) == 0;
}

static bool move_link(h5q_file *file, const h5q_link_path *from, const h5q_link_path *to, bool force,
                      h5q_error *err) {
    bool stays_in_group;
    if (is_same_link(file, from, to, &stays_in_group)) return true;
    if (!to->name[0] || h5q_link_exists(file, to->path)) {
        if (!force || !to->name[0]) return h5q_refuse_taken(file, to->path, err);
        if (is_at_or_under(from->path, to->path))
            return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "%s: it cannot replace a group that holds it",
                            from->path);
        if (!h5q_remove_links(file, to, 1, err)) return false;
    }
    if (!(stays_in_group ? h5q_rename_column(file, from, to->name, err) : h5q_unlist_column(file, from, err)))
        return false;
    if (h5q_move(h5q_root(file), from->path, to->path, err) != H5Q_OK) {
        h5q_explain(err, "%s", from->path);
        return false;
    }
    return stays_in_group || (h5q_list_column(file, to, err) && check_dimensions(file, to->path, err));
}

bool h5q_move_path(h5q_file *file, const char *path, const char *new_path, bool force, h5q_error *err) {
    h5q_arena arena = {.budget = UINT64_MAX};
    h5q_link_path from, to;
    if (h5q_split_link_path(path, NULL, &arena, &from, err) &&
        h5q_split_link_path(new_path, from.name, &arena, &to, err)) {
        if (!from.name[0])
            h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the root group cannot be moved");
        else if (strchr(path, '@') && !h5q_link_exists(file, from.path))
            rename_attribute(file, path, new_path, force, err);
        else if (h5q_check_link_exists(file, from.path, err) && move_link(file, &from, &to, force, err))
            remove_emptied_finds(file, from, &arena, err);
    }
    h5q_arena_free(&arena);
    return h5q_ok(err);
}
