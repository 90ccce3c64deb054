/* "Did you mean", for a name that the user gave and the file does not have. */
#ifndef H5Q_TOOLKIT_TEXT_SUGGESTION_H
#define H5Q_TOOLKIT_TEXT_SUGGESTION_H

#include "h5quill.h"

/* Comparing two names takes the product of their lengths. */
enum { H5Q_LONGEST_COMPARED = 255 };

/* If `path` looks like a slip for a path in the file, end the error with that one. */
void h5q_suggest_path(h5q_file *file, const char *path, h5q_error *error);
/* The same for the name of an attribute. */
void h5q_suggest_attribute(const h5q_object *owner, const char *name, h5q_error *error);

/* The insertions, deletions and changes that turn one name into the other, whatever their case. */
size_t h5q_edit_distance(const char *a, size_t a_size, const char *b, size_t b_size);

/* The likeliest of many names that are offered one at a time. */
typedef struct {
    const char *wanted;
    size_t too_far;
    char name[H5Q_LONGEST_COMPARED + 1]; /* empty until one is near */
} h5q_nearest_name;

h5q_nearest_name h5q_seek_name(const char *wanted);
void h5q_consider_name(h5q_nearest_name *nearest, const char *name);
/* End the error with that name. False if none was near. */
bool h5q_suggest_nearest(const h5q_nearest_name *nearest, h5q_error *error);

void h5q_add_suggestion(h5q_error *error, const char *name);

#endif
