/* Converting elements of any type: to a caller's C type, or from a source to its virtual dataset. */
#ifndef H5Q_TYPE_CONVERT_H
#define H5Q_TYPE_CONVERT_H

#include "base/error.h"

typedef struct h5q_conversion {
    const h5q_type *from, *to;
    const struct h5q_conversion *then; /* or NULL */
    bool reports_range;                /* a virtual dataset's values are defined by the clamping */
} h5q_conversion;

/* Whether the same bytes mean the same value in both. */
bool h5q_same_type(const h5q_type *a, const h5q_type *b);
bool h5q_check_conversion(const h5q_type *from, const h5q_type *to, h5q_error *err);

/* Convert with checked steps. A value out of range sets `err` but is no failure. */
bool h5q_apply_conversion(const h5q_conversion *conversion, const uint8_t *in, uint8_t *out, size_t count,
                          h5q_error *err);
void h5q_set_range_error(h5q_error *err);

#endif
