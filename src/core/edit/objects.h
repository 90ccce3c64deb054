/* Making objects, and the types that they and attributes use. */
#ifndef H5Q_CORE_EDIT_OBJECTS_H
#define H5Q_CORE_EDIT_OBJECTS_H

#include "core/edit/edited.h"

/* A type as an object or an attribute is to store it. */
typedef struct {
    const h5q_declared_type *declared;
    h5q_edited *committed; /* the object that holds it, or NULL */
} h5q_used_type;

bool h5q_find_used_type(h5q_editor *editor, const h5q_type *given, h5q_used_type *type, h5q_error *err);
/* Append the body of its datatype message, or of a shared message in place of that. */
void h5q_encode_used_type(h5q_image *out, const h5q_used_type *type);

/* Make an object that no link leads to yet. On failure nothing is left of it. */
h5q_edited *h5q_make_edited(h5q_editor *editor, const h5q_new_object *declared, h5q_error *err);

/* ---- links.c ---- */

/* Where a new link is to go. */
typedef struct {
    h5q_edited *group;   /* the last on the path that exists */
    const char *missing; /* the rest of the path: the groups to be made, and then the link's name */
} h5q_link_place;

/* Fails if the name is taken. Nothing changes. */
bool h5q_find_link_place(h5q_editor *editor, const h5q_object *start, const char *path, h5q_link_place *place,
                         h5q_error *err);
/* Make the groups and the link, and count a hard link. The name in `link` is ignored. */
bool h5q_put_link(h5q_editor *editor, h5q_link_place place, h5q_link_message link, h5q_error *err);
void h5q_forget_group_paths(h5q_editor *editor);

/* Whether a name is to be marked as UTF-8, rather than as ASCII. */
bool h5q_name_is_utf8(const char *name);

#endif
