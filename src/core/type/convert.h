/* Converting elements of any type: to a caller's C type, or from a source to its virtual dataset. */
#ifndef H5Q_CORE_TYPE_CONVERT_H
#define H5Q_CORE_TYPE_CONVERT_H

#include "core/base/error.h"

/* Whether the same bytes mean the same value in both. */
bool h5q_same_type(const h5q_type *a, const h5q_type *b);

/* The steps from one type to another, worked out once. Any number of threads may follow them. */
typedef struct h5q_conversion_plan h5q_conversion_plan;

/* Members and enum values pair up by name. Fails with H5Q_UNSUPPORTED if there is no such conversion. Both
 * types must outlive the plan. */
h5q_conversion_plan *h5q_plan_conversion(const h5q_type *from, const h5q_type *to, h5q_error *err);
void h5q_free_conversion_plan(h5q_conversion_plan *plan);

/* Whether the base type of some sequence differs. Its values stay in their heap, so whoever fetches them
 * must convert them. */
bool h5q_defers_sequences(const h5q_conversion_plan *plan);
/* The part of `from` that becomes `sequence`, a part of `to`. NULL if there is none. */
const h5q_type *h5q_counterpart(const h5q_type *from, const h5q_type *to, const h5q_type *sequence);

/* False if some number was out of range, and became the nearest that fits. */
bool h5q_run_conversion(const h5q_conversion_plan *plan, const uint8_t *in, uint8_t *out, size_t count);
void h5q_set_range_error(h5q_error *err);

#endif
