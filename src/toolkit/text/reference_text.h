/* The target of a reference in one line, such as "/grid", "/grid[0:2,5:9]", "/grid@units" or "b.h5:/grid". */
#ifndef H5Q_TOOLKIT_TEXT_REFERENCE_TEXT_H
#define H5Q_TOOLKIT_TEXT_REFERENCE_TEXT_H

#include "core/model/path_index.h"
#include "toolkit/text/text.h"

/* Append the object's path, with the names as they are stored. False if no link leads to it. */
bool h5q_append_indexed_path(h5q_textbuf *out, const h5q_path_index *paths, uint64_t address);

/* Turn the path of a group into that of its link called `name`, as h5q_member_path does. */
void h5q_extend_path(h5q_textbuf *out, const char *name);

/* Whether damage, which `cause` then gets, could be why a reference's target is not found. */
bool h5q_may_hide_target(const h5q_path_index *paths, h5q_error *cause);

/* `reference` came from `array` and is not null. An object that has no path is "#" and its address.
 * False if that may be the work of damage. */
bool h5q_append_target_text(h5q_textbuf *out, const h5q_object *array, const h5q_reference *reference,
                            h5q_error *error);

#endif
