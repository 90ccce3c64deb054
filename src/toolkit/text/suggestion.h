/* "Did you mean", for a name that the user gave and the file does not have. */
#ifndef H5Q_TOOLKIT_TEXT_SUGGESTION_H
#define H5Q_TOOLKIT_TEXT_SUGGESTION_H

#include "h5quill.h"

/* If `path` looks like a slip for a path in the file, end the error with that one. */
void h5q_suggest_path(h5q_file *file, const char *path, h5q_error *error);
/* The same for the name of an attribute. */
void h5q_suggest_attribute(const h5q_object *owner, const char *name, h5q_error *error);

/* The insertions, deletions and changes that turn one name into the other, whatever their case. */
size_t h5q_edit_distance(const char *a, size_t a_size, const char *b, size_t b_size);

void h5q_add_suggestion(h5q_error *error, const char *name);

#endif
