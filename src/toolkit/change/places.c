#include "toolkit/change/places.h"

#include "core/model/has_attribute.h"
#include "core/model/path_names.h"
#include "toolkit/change/columns.h"
#include "toolkit/change/dimensions.h"
#include "toolkit/text/suggestion.h"

#include <stdlib.h>

bool h5q_split_link_path(const char *path, const char *name, h5q_arena *arena, h5q_link_path *out,
                         h5q_error *err) {
    if (!path[0]) return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the path of an object is empty");
    if (h5q_last_name(path)[0]) name = NULL;
    char *whole = h5q_arena_array(arena, strlen(path) + (name ? strlen(name) : 0) + sizeof "//", 1, err);
    if (!whole) return false;
    size_t size = 0, last_slash = 0;
    for (const char *at = path; at;) {
        size_t length = h5q_first_name_length(at);
        if (length > 0 && !(length == 1 && at[0] == '.')) {
            last_slash = size;
            whole[size] = '/';
            memcpy(whole + size + 1, at, length);
            size += length + 1;
        }
        at = at[length] ? at + length + 1 : name;
        if (at == name) name = NULL;
    }
    whole[0] = '/';
    *out = (h5q_link_path){whole, h5q_arena_copy(arena, whole, h5q_max(last_slash, 1), err),
                           whole + last_slash + 1};
    return h5q_ok(err);
}

static bool find_link(h5q_file *file, const char *path, h5q_error *err) {
    h5q_object *root = h5q_open_object(file, "/", err);
    h5q_close_list(root ? h5q_find_link(root, path, err) : NULL);
    h5q_close_object(root);
    return h5q_ok(err);
}

bool h5q_link_exists(h5q_file *file, const char *path) {
    h5q_error cause;
    return find_link(file, path, &cause);
}

bool h5q_check_link_exists(h5q_file *file, const char *path, h5q_error *err) {
    if (find_link(file, path, err)) return true;
    if (err->code == H5Q_NOT_FOUND) h5q_suggest_path(file, path, err);
    h5q_explain(err, "%s", path);
    return false;
}

bool h5q_refuse_taken(h5q_file *file, const char *path, h5q_error *err) {
    h5q_object *object = h5q_open_object(file, path, NULL);
    bool is_group = object && h5q_describe(object)->kind == H5Q_GROUP;
    h5q_close_object(object);
    return h5q_fail_because(err, H5Q_INVALID, H5Q_CAUSE_NAME_TAKEN, "%s: %s", path,
                            is_group ? "a group has that name; end the path with a slash to put the object "
                                       "inside it, or give --force to replace the group and all under it"
                                     : "that name is taken; --force replaces what has it");
}

h5q_object *h5q_open_owner(h5q_file *file, const char *path, const char **name, h5q_error *err) {
    h5q_object *owner = NULL;
    *name = NULL;
    h5q_error cause;
    h5q_set_error(h5q_clear(&cause), H5Q_INVALID, H5Q_NO_ADDRESS,
                  "an attribute is written PATH@NAME, or @NAME for one of the root group");
    for (const char *at = strchr(path, '@'); at && !h5q_has_attribute(owner, *name);
         at = strchr(at + 1, '@')) {
        char *owner_path = h5q_format(err, "/%.*s", (int)(at - path), path);
        if (!owner_path) break;
        h5q_object *candidate = h5q_open_object(file, owner_path, &cause);
        if (cause.code == H5Q_NOT_FOUND) h5q_suggest_path(file, owner_path, &cause);
        free(owner_path);
        if (candidate && (!owner || h5q_has_attribute(candidate, at + 1))) {
            h5q_close_object(owner);
            owner = h5q_retain_object(candidate);
            *name = at + 1;
        }
        h5q_close_object(candidate);
    }
    if (!owner && h5q_ok(err)) *err = cause;
    if (h5q_ok(err)) return owner;
    h5q_close_object(owner);
    return NULL;
}

bool h5q_check_is_no_record(const h5q_object *owner, const char *name, h5q_error *err) {
    const char *kind = h5q_is_dimension_record(owner, name) ? "the file's dimensions"
                       : h5q_is_column_record(owner, name)  ? "the columns of an AnnData data frame"
                                                            : NULL;
    return !kind || h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                             "%s depend on this attribute; --force changes it even so", kind);
}
