#include "core/model/path.h"

#include "core/format/entries.h"
#include "core/model/external_file.h"
#include "core/model/object.h"
#include "core/model/path_names.h"
#include "core/read/editing.h"
#include "core/read/follow.h"

typedef struct {
    h5q_location *at;
    const h5q_object *start; /* an open group, whose header need not be read again; may be NULL */
    unsigned hops;
    h5q_error *err;
} traversal;

static bool follow_path(traversal *t, const char *path);

static bool enter_file(traversal *t, const char *name) {
    h5q_file *file = h5q_open_external_file(t->at->file, name, H5Q_FOR_LINK, t->err);
    if (!file) return false;
    h5q_release_file(t->at->file);
    h5q_look_for_writes(&file->space);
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

static const h5q_entry *find_link(const traversal *t, h5q_entries *found) {
    const h5q_location *at = t->at;
    const h5q_object *start = t->start;
    h5q_header header;
    if (start && !at->file->space.editor && start->info.file == at->file &&
        start->info.address == at->address && !h5q_is_live(&at->file->space))
        header = start->header;
    else if (!h5q_read_header(&at->file->space, at->address, &found->arena, &header, t->err))
        return NULL;
    if (h5q_header_is_group(&header) && !h5q_collect_links(&header, found, t->err)) return NULL;
    if (found->items.count) return &((const h5q_item *)found->items.items)->entry;
    const h5q_error *cause = header.loss ? header.loss : h5q_damage_cause(&found->damage, 0);
    if (cause) *t->err = *cause;
    h5q_set_error(t->err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "there is no object named \"%s\"", found->only);
    return NULL;
}

/* Follow the link that the first `length` bytes of `path` name. Any slash among them is an escaped one. */
static bool step_into(traversal *t, const char *path, size_t length, bool *is_found) {
    h5q_entries found = {.arena = {.budget = t->at->file->set->options.max_header_bytes}};
    char *name = h5q_arena_copy(&found.arena, path, length, t->err);
    if (name) h5q_unescape_name(name);
    found.only = name;
    const h5q_entry *link = NULL;
    h5q_reading reading;
    if (name && h5q_begin_reading(&t->at->file->space, &reading, t->err)) {
        link = find_link(t, &found);
        h5q_end_reading(&reading);
    }
    *is_found = link;
    bool stepped = link && follow_link(t, link);
    h5q_free_entries(&found);
    return stepped;
}

/* Every slash separates two names. */
static bool follow_path(traversal *t, const char *path) {
    if (path[0] == '/') t->at->address = t->at->file->space.info.root_address;
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        bool stays = length == 0 || (length == 1 && path[0] == '.'), is_found;
        if (!stays && !step_into(t, path, length, &is_found)) return false;
    }
    return true;
}

/* A backslash and a slash may be a slash inside a name, or else end a name that ends in a backslash. The
 * longest name that the group has is taken, and the longest of all is the one that an error tells of. */
static bool step_into_longest(traversal *t, const char *path, size_t *length) {
    bool is_found;
    if (step_into(t, path, *length, &is_found)) return true;
    h5q_error first = *t->err;
    while (!is_found && t->err->code != H5Q_NOMEM) {
        while (--*length && path[*length] != '/') continue;
        if (!*length) {
            *t->err = first;
            break;
        }
        h5q_clear(t->err);
        if (step_into(t, path, *length, &is_found)) return true;
    }
    return false;
}

static bool follow_escaped_path(traversal *t, const char *path) {
    if (path[0] == '/') t->at->address = t->at->file->space.info.root_address;
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = h5q_first_name_length(path);
        bool stays = length == 0 || (length == 1 && path[0] == '.');
        if (!stays && !step_into_longest(t, path, &length)) return false;
    }
    return true;
}

/* A path that leads somewhere as HDF5 reads it keeps that meaning. Only if not does a backslash escape. */
static bool follow_either_path(h5q_location *at, const h5q_object *start, const char *path, h5q_error *err) {
    if (!strstr(path, "\\/")) return follow_path(&(traversal){at, start, 0, err}, path);
    h5q_location plain = {h5q_retain_file(at->file), at->address};
    if (follow_path(&(traversal){&plain, start, 0, err}, path)) {
        h5q_release_file(at->file);
        *at = plain;
        return true;
    }
    h5q_release_file(plain.file);
    if (err->code == H5Q_NOMEM || err->code == H5Q_IO) return false;
    return follow_escaped_path(&(traversal){at, start, 0, h5q_clear(err)}, path);
}

bool h5q_follow_path(h5q_location *at, const char *path, h5q_error *err) {
    return follow_either_path(at, NULL, path, err);
}

bool h5q_follow_link(h5q_location *at, const h5q_entry *link, h5q_error *err) {
    return follow_link(&(traversal){at, NULL, 0, err}, link);
}

h5q_object *h5q_load_path(h5q_file *file, const h5q_object *group, const char *path, const h5q_object *reader,
                          h5q_error *err) {
    uint64_t start = group ? group->info.address : file->space.info.root_address;
    h5q_object *object = NULL;
    h5q_reading reading;
    if (!(group ? h5q_begin_reading_array(&group->array, false, &reading, err)
                : h5q_begin_reading(&file->space, &reading, err)))
        return NULL;
    h5q_tries tries = h5q_first_try(&file->space);
    do {
        h5q_close_object(object);
        h5q_location at = {h5q_retain_file(file), start};
        object = follow_either_path(&at, group, path, err) ? h5q_load_object(at.file, at.address, reader, err)
                                                           : NULL;
        h5q_release_file(at.file);
    } while (h5q_try_again(&tries, err));
    h5q_end_reading(&reading);
    return h5q_remember_path(object, file, start, path, err);
}

h5q_object *h5q_open_relative(const h5q_object *group, const char *path, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    if (group->info.kind != H5Q_GROUP) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "only a group has links");
        return NULL;
    }
    return h5q_load_path(group->info.file, group, path, NULL, err);
}
