/* What must set the members of a compound or enum datatype apart: names, values and places. */
#ifndef H5Q_CORE_FORMAT_MESSAGE_MEMBERS_H
#define H5Q_CORE_FORMAT_MESSAGE_MEMBERS_H

#include "core/base/arena.h"
#include "core/base/cursor.h"

/* Members that overlap fail `c`, from which the type came. A repeated name or value leaves the stored
 * values certain, and is recorded in `warning`. */
void h5q_check_members(const h5q_type *type, h5q_cursor *c, h5q_arena *arena, h5q_error *warning);

#endif
