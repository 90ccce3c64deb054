/* What an open dataset keeps between reads: chunk indexes and virtual sources. A thread takes one for
 * itself and puts it back, by atomic exchange, so there is no lock for fork() to catch. Nothing is kept of
 * a file that a writer may be changing. */
#ifndef H5Q_CORE_READ_KEPT_H
#define H5Q_CORE_READ_KEPT_H

#include "core/read/array.h"
#include "core/type/convert.h"

/* An index from an earlier read, or else a new one. */
h5q_index *h5q_take_index(const h5q_array *array, h5q_error *err);
/* Keep the index or close it. Accepts NULL. */
void h5q_put_back_index(const h5q_array *array, h5q_index *index);

/* The source with this `source_number` if it is still open, or else NULL. With it comes the plan that
 * converts its values, which may be NULL. */
const h5q_array *h5q_take_source(const h5q_array *owner, size_t number, h5q_conversion_plan **plan);
/* Keep the source and its plan, or close them. */
void h5q_put_back_source(const h5q_array *owner, size_t number, const h5q_array *source,
                         h5q_conversion_plan *plan);

/* Close all that is kept. Call it first when closing the array. */
void h5q_release_kept(h5q_array *array);

#endif
