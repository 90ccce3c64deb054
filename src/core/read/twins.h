/* Two arrays of one scan are often copies of one another, as when files are compared. Where their chunks have
 * the same stored bytes, those need decoding only once. */
#ifndef H5Q_CORE_READ_TWINS_H
#define H5Q_CORE_READ_TWINS_H

#include "core/read/scratch.h"
#include "core/select/selection.h"

/* Whether the arrays are local and filtered, and equal stored bytes would give them equal values. */
bool h5q_may_be_twins(const h5q_array *a, const h5q_array *b);

/* Whether a box of a selection of everything is made of whole chunks, which two such arrays store alike. Any
 * failure gives false, and is left to the read that follows. */
bool h5q_are_twins_in(const h5q_array *const arrays[2], h5q_scratch *const scratch[2],
                      const h5q_checked_selection *selection, const h5q_box *box);

#endif
