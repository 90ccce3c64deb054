/* Reading a remote file ahead of a walk, so that the round trips follow the depth of its tree rather than the
 * number of its objects. What is read is thrown away, and only its bytes stay in the store's cache. Nothing
 * here can fail: the walk meets every fault and warning itself. */
#ifndef H5Q_CORE_MODEL_WALK_AHEAD_H
#define H5Q_CORE_MODEL_WALK_AHEAD_H

#include "core/model/walk.h"

typedef struct h5q_look_ahead h5q_look_ahead;

/* NULL if there is nothing to gain, as for any local file. */
h5q_look_ahead *h5q_start_look_ahead(const h5q_walker *walker, const h5q_object *start);
/* Accepts NULL. */
void h5q_end_look_ahead(h5q_look_ahead *ahead);

/* The walk has listed the links of the group where it starts. */
void h5q_look_ahead_from(h5q_look_ahead *ahead, const h5q_list *links);
/* The walk is about to open this object. Unless it has been read already, read it and many that follow. */
void h5q_read_ahead_of(h5q_look_ahead *ahead, uint64_t address);

#endif
