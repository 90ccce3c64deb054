#include "model/path.h"

#include "format/entries.h"
#include "model/external_file.h"

typedef struct {
    h5q_location *at;
    unsigned hops;
    h5q_error *err;
} traversal;

static bool follow_path(traversal *t, const char *path);

static bool enter_file(traversal *t, const char *name) {
    h5q_file *file = h5q_open_external_file(t->at->file, name, H5Q_FOR_LINK, t->err);
    if (!file) return false;
    h5q_release_file(t->at->file);
    *t->at = (h5q_location){file, file->space.info.root_address};
    return true;
}

static bool follow_link(traversal *t, const h5q_entry *link) {
    if (link->link == H5Q_HARD_LINK) {
        t->at->address = link->address;
        return true;
    }
    if (link->link == H5Q_USER_LINK)
        return h5q_fail(t->err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                        "\"%s\" is a user-defined link, which only its writer can follow", link->name);
    unsigned limit = t->at->file->set->options.max_link_hops;
    if (++t->hops > limit)
        return h5q_fail(t->err, H5Q_LIMIT, H5Q_NO_ADDRESS,
                        "links form a loop, or a chain past the limit of %u", limit);
    return (link->link == H5Q_SOFT_LINK || enter_file(t, link->target_file)) && follow_path(t, link->target);
}

static const h5q_entry *find_link(const h5q_location *at, h5q_entries *found, h5q_error *err) {
    h5q_header header;
    if (!h5q_read_header(&at->file->space, at->address, &found->arena, &header, err)) return NULL;
    if (h5q_header_is_group(&header) && !h5q_collect_links(&header, found, err)) return NULL;
    if (found->items.count) return &((const h5q_item *)found->items.items)->entry;
    const h5q_error *cause = header.loss ? header.loss : h5q_damage_cause(&found->damage, 0);
    if (cause) *err = *cause;
    h5q_set_error(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "there is no object named \"%s\"", found->only);
    return NULL;
}

static bool step_into(traversal *t, const char *name, size_t length) {
    h5q_entries found = {.arena = {.budget = t->at->file->set->options.max_header_bytes}};
    found.only = h5q_arena_copy(&found.arena, name, length, t->err);
    const h5q_entry *link = found.only ? find_link(t->at, &found, t->err) : NULL;
    bool stepped = link && follow_link(t, link);
    h5q_free_entries(&found);
    return stepped;
}

static bool follow_path(traversal *t, const char *path) {
    if (path[0] == '/') t->at->address = t->at->file->space.info.root_address;
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        bool stays = length == 0 || (length == 1 && path[0] == '.');
        if (!stays && !step_into(t, path, length)) return false;
    }
    return true;
}

bool h5q_follow_path(h5q_location *at, const char *path, h5q_error *err) {
    return follow_path(&(traversal){at, 0, err}, path);
}

bool h5q_follow_link(h5q_location *at, const h5q_entry *link, h5q_error *err) {
    return follow_link(&(traversal){at, 0, err}, link);
}
