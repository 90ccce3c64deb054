/* The target of a reference in one line, such as "/grid", "/grid[0:2,5:9]", "/grid@units" or "b.h5:/grid". */
#ifndef H5Q_TEXT_REFERENCE_TEXT_H
#define H5Q_TEXT_REFERENCE_TEXT_H

#include "cli/catalog.h"

/* `reference` came from `array` and is not null. An object that has no path is "#" and its address.
 * False if that may be the work of damage. */
bool append_reference_text(text *out, catalog *paths, const h5q_object *array, const h5q_reference *reference,
                           h5q_error *error);

#endif
