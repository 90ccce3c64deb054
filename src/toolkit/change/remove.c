#include "toolkit/change/remove.h"

#include "core/model/has_attribute.h"
#include "core/model/walk.h"
#include "toolkit/change/change.h"
#include "toolkit/change/columns.h"
#include "toolkit/change/dimensions.h"
#include "toolkit/text/suggestion.h"

typedef struct {
    h5q_map lost_links; /* from an address, to how many of the groups that go have a link to it */
    h5q_map gone;       /* the addresses of the objects that have no other link */
    bool has_scaled;    /* some of those may be a scale, or use one */
    h5q_error *err;
} removal;

/* The link that the walk starts at is removed at once, so the object's own count will tell of it. */
static h5q_walk_choice count_lost_link(void *context, const h5q_visit *visit) {
    removal *r = context;
    if (!visit->object) return H5Q_WALK_PAST;
    const h5q_info *info = h5q_describe(visit->object);
    uint64_t lost = h5q_map_get(&r->lost_links, 0, info->address) + 1;
    if (visit->link && !h5q_map_put(&r->lost_links, 0, info->address, lost, r->err)) return H5Q_WALK_STOP;
    if (lost < info->link_count || !h5q_map_add(&r->gone, 0, info->address, r->err)) return H5Q_WALK_PAST;
    r->has_scaled = r->has_scaled || h5q_has_attribute(visit->object, "DIMENSION_LIST") ||
                    h5q_has_attribute(visit->object, "CLASS");
    return H5Q_WALK_INTO;
}

/* The table is read before the first dataset that it must have is gone. */
static bool remove_link(h5q_file *file, const char *path, removal *r, h5q_dimension_table *table) {
    h5q_list *link = h5q_find_link(h5q_root(file), path, NULL);
    if (!link) return true; /* it lay in a group that has gone already */
    h5q_object *top = h5q_list_entry(link, 0)->link == H5Q_HARD_LINK ? h5q_list_open(link, 0, NULL) : NULL;
    if (top) h5q_walk(&(h5q_walker){.enter = count_lost_link, .context = r}, top, path);
    h5q_close_object(top);
    h5q_close_list(link);
    if (r->has_scaled && !table->file && h5q_ok(r->err)) h5q_read_dimension_table(file, "/", table, r->err);
    if (h5q_ok(r->err) && h5q_unlink(h5q_root(file), path, r->err) != H5Q_OK) h5q_explain(r->err, "%s", path);
    return h5q_ok(r->err);
}

bool h5q_remove_links(h5q_file *file, const h5q_link_path *links, size_t count, h5q_error *err) {
    removal r = {.err = err};
    h5q_dimension_table table = {0};
    for (size_t i = 0; i < count && h5q_ok(err); i++) remove_link(file, links[i].path, &r, &table);
    if (table.file && h5q_ok(err)) h5q_forget_scaled(&table, &r.gone, err);
    h5q_free_dimension_table(&table);
    h5q_map_free(&r.lost_links);
    h5q_map_free(&r.gone);
    return h5q_ok(err);
}

static bool remove_attribute(h5q_file *file, const char *path, bool force, h5q_error *err) {
    const char *name;
    h5q_object *owner = h5q_open_owner(file, path, &name, err);
    if (owner && (force || h5q_check_is_no_record(owner, name, err)) &&
        h5q_delete_attribute(owner, name, err) == H5Q_NOT_FOUND)
        h5q_suggest_attribute(owner, name, err);
    h5q_close_object(owner);
    if (!h5q_ok(err)) h5q_explain(err, "%s", path);
    return h5q_ok(err);
}

static bool lies_under_another(const h5q_link_path *link, const h5q_link_path *links, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(links[i].path);
        if (strncmp(link->path, links[i].path, length) == 0 && link->path[length] == '/') return true;
    }
    return false;
}

bool h5q_remove_paths(h5q_file *file, const char *const *paths, bool force, h5q_error *err) {
    h5q_arena arena = {.budget = UINT64_MAX};
    h5q_vector links = {0};
    for (; *paths && h5q_ok(err); paths++) {
        h5q_link_path link;
        if (!h5q_split_link_path(*paths, NULL, &arena, &link, err)) break;
        if (!link.name[0])
            h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the root group cannot be removed");
        else if (strchr(*paths, '@') && !h5q_link_exists(file, link.path))
            remove_attribute(file, *paths, force, err);
        else if (h5q_check_link_exists(file, link.path, err))
            h5q_vector_add(&links, &link, sizeof link, err);
        if (force && err->code == H5Q_NOT_FOUND) h5q_clear(err);
    }
    const h5q_link_path *list = links.items;
    for (size_t i = 0; i < links.count && h5q_ok(err); i++)
        if (!lies_under_another(&list[i], list, links.count)) h5q_unlist_column(file, &list[i], err);
    if (h5q_ok(err)) h5q_remove_links(file, list, links.count, err);
    h5q_vector_free(&links);
    h5q_arena_free(&arena);
    return h5q_ok(err);
}
