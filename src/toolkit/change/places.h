/* From the paths that a user types to the links and attributes that they name. */
#ifndef H5Q_TOOLKIT_CHANGE_PLACES_H
#define H5Q_TOOLKIT_CHANGE_PLACES_H

#include "core/base/arena.h"

/* Where a link is, or is to be. */
typedef struct {
    const char *path;       /* from the root, with single slashes and none at its end */
    const char *group_path; /* "/" for the root */
    const char *name;       /* empty if the path is the root's */
} h5q_link_path;

/* If `path` ends with a slash and `name` is not NULL, the result is that name in the group `path`. */
bool h5q_split_link_path(const char *path, const char *name, h5q_arena *arena, h5q_link_path *out,
                         h5q_error *err);

bool h5q_link_exists(h5q_file *file, const char *path);
/* Fail with H5Q_NOT_FOUND, and perhaps a suggestion, unless there is such a link. */
bool h5q_check_link_exists(h5q_file *file, const char *path, h5q_error *err);
/* Fail with H5Q_CAUSE_NAME_TAKEN. */
bool h5q_refuse_taken(h5q_file *file, const char *path, h5q_error *err);

/* Open the object of PATH@NAME, and point `name` at the NAME. Both may hold an @, so a reading whose
 * attribute exists is preferred. */
h5q_object *h5q_open_owner(h5q_file *file, const char *path, const char **name, h5q_error *err);
/* Fail if the attribute is a record that the dimensions or columns of its object depend on. */
bool h5q_check_is_no_record(const h5q_object *owner, const char *name, h5q_error *err);

#endif
