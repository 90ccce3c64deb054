/* Copying values as this machine's own types: C's numbers, in compounds that are laid out like structs. */
#ifndef H5Q_TOOLKIT_COPY_RETYPING_H
#define H5Q_TOOLKIT_COPY_RETYPING_H

#include "core/base/arena.h"
#include "core/base/memory.h"
#include "core/type/convert.h"

/* A zeroed one changes nothing. */
typedef struct {
    h5q_conversion_plan *plan; /* NULL if the type stays */
    const h5q_type *type;      /* the new one, if there is a plan */
    h5q_arena arena;
    h5q_buffer values;
} h5q_retyping;

/* A type stays if it is committed, holds addresses, or has numbers that no C type can hold. */
bool h5q_start_retyping(h5q_retyping *r, const h5q_type *type, h5q_error *err);
/* Returns `values` if the type stays, and else the converted ones, which last until the next call. */
const void *h5q_retype(h5q_retyping *r, const void *values, size_t count, h5q_error *err);
void h5q_end_retyping(h5q_retyping *r);

#endif
