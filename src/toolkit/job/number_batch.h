/* Stored numbers of any layout as an array of one of five C types, a few at a time so that it stays in cache.
 */
#ifndef H5Q_TOOLKIT_JOB_NUMBER_BATCH_H
#define H5Q_TOOLKIT_JOB_NUMBER_BATCH_H

#include "h5quill.h"
#include "toolkit/text/text.h"

enum { BATCH = 256 };

typedef union {
    int64_t signed_[BATCH];
    uint64_t unsigned_[BATCH];
    float single[BATCH];
    double twice[BATCH];
    long double extended[BATCH];
} number_batch;

/* Unlike enums, bit fields and times, these have sums and distances. */
static inline bool is_quantity(const h5q_type *type) {
    return type->type_class == H5Q_INTEGER || type->type_class == H5Q_FLOAT;
}

/* H5Q_INT64, H5Q_UINT64 or a float. An integer of over 64 bits counts as a long double. */
h5q_native h5q_batch_native(const h5q_type *type);

/* Fill the member of `out` that batch_native names with `count` numbers, at most BATCH. */
void h5q_load_batch(const h5q_type *type, const uint8_t *values, size_t stride, size_t count,
                    number_batch *out);

/* The shortest text for a value of a float `type`; or, if that is NULL, for a figure computed from values. */
void h5q_append_real(h5q_textbuf *t, long double value, const h5q_type *type, bool as_json);

#endif
