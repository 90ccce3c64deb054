/* Copying objects into a file under edit. h5q_copy_object copies one, and `cp` may need several at once, so
 * that what they share is copied once. The first loss ends the copy. */
#ifndef H5Q_TOOLKIT_COPY_IMPORT_H
#define H5Q_TOOLKIT_COPY_IMPORT_H

#include "h5quill_toolkit.h"

typedef struct h5q_import h5q_import;

/* With `names_types`, a committed type that comes along gets its path too, if that is free. */
h5q_import *h5q_open_import(h5q_file *source, h5q_file *target, const h5q_copy_options *options,
                            bool names_types, h5q_error *err);
void h5q_close_import(h5q_import *import);

/* Ask for a copy of `source` and all under it, at `path` from `group`. With a NULL `group`, the source must
 * have been merged with a group of the target. */
bool h5q_add_to_import(h5q_import *import, const h5q_object *source, const h5q_object *group,
                       const char *path, h5q_error *err);
/* Let the object at `target` stand for the one at `source`, which is then not copied. */
bool h5q_substitute_in_import(h5q_import *import, uint64_t source, uint64_t target, h5q_error *err);
/* Let the group at `target` take the links of the one at `source`, and the attributes that it lacks. */
bool h5q_merge_in_import(h5q_import *import, uint64_t source, uint64_t target, h5q_error *err);

bool h5q_run_import(h5q_import *import, h5q_error *err);

/* The address of the copy or substitute of an object of the source, or H5Q_NO_ADDRESS. */
uint64_t h5q_imported_address(const h5q_import *import, uint64_t source);

#endif
