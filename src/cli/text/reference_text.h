/* The target of a reference in one line, such as "/grid", "/grid[0:2,5:9]", "/grid@units" or "b.h5:/grid". */
#ifndef H5Q_CLI_TEXT_REFERENCE_TEXT_H
#define H5Q_CLI_TEXT_REFERENCE_TEXT_H

#include "cli/text/text.h"
#include "core/model/path_index.h"

/* The file's path index by name. Like all of the program, it ends if memory runs out. */
const h5q_path_index *paths_by_name(h5q_file *file);
const h5q_path_index *paths_in_order(h5q_file *file, h5q_order order, bool descending);

/* Append the object's path, with the names as they are stored. False if no link leads to it. */
bool append_indexed_path(text *out, const h5q_path_index *paths, uint64_t address);

/* Append a link's name as a path must spell it in order to open it. */
void append_escaped_name(text *out, const char *name);

/* Whether damage, which `cause` then gets, could be why a reference's target is not found. */
bool may_hide_target(const h5q_path_index *paths, h5q_error *cause);

/* `reference` came from `array` and is not null. An object that has no path is "#" and its address.
 * False if that may be the work of damage. */
bool append_target_text(text *out, const h5q_object *array, const h5q_reference *reference, h5q_error *error);

#endif
