/* The path of each object, by its address: what a reference or a second hard link needs to be named. One walk
 * over the whole file makes it. */
#ifndef H5Q_CORE_MODEL_PATH_INDEX_H
#define H5Q_CORE_MODEL_PATH_INDEX_H

#include "h5quill.h"

typedef struct h5q_path_index h5q_path_index;

/* The index in which each object has the first path that a walk in this order meets. The first thread to ask
 * makes it while others wait, and it lasts as long as the file. Only a want of memory fails: damage is kept
 * in the index, and warnings are left to whoever opens the objects. */
const h5q_path_index *h5q_index_paths(h5q_file *file, h5q_order order, bool descending, h5q_error *err);

/* The length of the object's path, or 0 if no link leads to it. Unless `out` is NULL, that many bytes are
 * written there, with no NUL. A slash inside a name is escaped only if `escapes` is set. */
size_t h5q_spell_path(const h5q_path_index *index, uint64_t address, bool escapes, char *out);

/* Whether any object has several paths. If not, every order gives the same. */
bool h5q_has_aliases(const h5q_path_index *index);

/* The first fault that hid a part of the file from the walk, or NULL. */
const h5q_error *h5q_path_index_damage(const h5q_path_index *index);

/* The n-th committed datatype that a dataset uses but no link leads to; H5Q_NO_ADDRESS past the last. */
uint64_t h5q_unnamed_type(const h5q_path_index *index, size_t n);

/* A file's indexes, for its release. Accepts NULL. */
struct h5q_path_indexes;
void h5q_free_path_indexes(struct h5q_path_indexes *indexes);

#endif
