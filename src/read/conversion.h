/* A checked conversion between two types, which a read may run many times. */
#ifndef H5Q_READ_CONVERSION_H
#define H5Q_READ_CONVERSION_H

#include "base/memory.h"
#include "type/convert.h"

#include <stdlib.h>

typedef h5q_conversion h5q_converter;

static inline h5q_converter *h5q_make_converter(const h5q_type *from, const h5q_type *to, h5q_error *err) {
    h5q_converter *made = h5q_check_conversion(from, to, err) ? h5q_alloc(sizeof *made, err) : NULL;
    if (made) *made = (h5q_conversion){from, to, NULL, true};
    return made;
}

static inline void h5q_free_converter(h5q_converter *converter) {
    free(converter);
}

/* False if a number was out of range. */
static inline bool h5q_run_converter(const h5q_converter *converter, const uint8_t *in, uint8_t *out,
                                     size_t count) {
    h5q_error err;
    h5q_apply_conversion(converter, in, out, count, h5q_clear(&err));
    return h5q_ok(&err);
}

#endif
