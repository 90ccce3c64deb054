/* The changes that `cp`, `mv`, `rm` and `set` make to a file under edit. Unlike the editor's own calls, they
 * keep netCDF's dimensions and AnnData's lists of columns right, or refuse. None of them commits, and after a
 * failure the caller abandons what was done. An error starts with the path that it is about. */
#ifndef H5Q_TOOLKIT_CHANGE_CHANGE_H
#define H5Q_TOOLKIT_CHANGE_CHANGE_H

#include "h5quill_edit.h"
#include "h5quill_toolkit.h"

/* In these two, a `new_path` that ends with a slash is the group to put the object in. With `force`, what has
 * that path is removed first. */

/* A NULL `new_path` is `path`. If `path` is the root and `new_path` is a group, the two are merged.
 */
bool h5q_copy_path(h5q_file *source, const char *path, h5q_file *target, const char *new_path, bool force,
                   const h5q_copy_options *options, h5q_error *err);
/* An attribute, PATH@NAME, can only get another name. */
bool h5q_move_path(h5q_file *file, const char *path, const char *new_path, bool force, h5q_error *err);

/* Each path is a link's or an attribute's, and NULL ends them. With `force`, one that is missing is no error.
 */
bool h5q_remove_paths(h5q_file *file, const char *const *paths, bool force, h5q_error *err);

/* Set the attribute PATH@NAME from a text, a number or a JSON list. Only with `force` may it be one of the
 * records that dimensions or columns depend on. */
bool h5q_set_from_text(h5q_file *file, const char *path, const char *value, bool force, h5q_error *err);

#endif
