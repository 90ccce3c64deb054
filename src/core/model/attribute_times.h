/* Times whose meaning an attribute of their dataset gives. */
#ifndef H5Q_CORE_MODEL_ATTRIBUTE_TIMES_H
#define H5Q_CORE_MODEL_ATTRIBUTE_TIMES_H

#include "h5quill.h"

/* If PyTables marks the dataset as its own, describe its 64-bit times from now on as floats that convert to
 * seconds; see type/packed_time.h. Any other object is left alone. Call this before the object's type is
 * looked at, and before another thread has the object. It fails if the mark is there but unreadable. */
bool h5q_interpret_times(h5q_object *object, h5q_error *err);

#endif
