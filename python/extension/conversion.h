/* How stored elements become the items of a NumPy array: a step for each part of the compiled type. */
#ifndef H5Q_PYTHON_CONVERSION_H
#define H5Q_PYTHON_CONVERSION_H

#include "module.h"

#include "core/type/compiled.h"

typedef enum {
    STEP_SKIP, /* a member that the dtype does not have */
    STEP_COPY,
    STEP_NUMBER,
    STEP_BOOLEAN,
    STEP_CONTAINER,    /* a compound, complex number or array, whose children have steps of their own */
    STEP_FIXED_STRING, /* from a fixed or variable string to NumPy's "S" */

    /* These make Python objects. */
    STEP_BYTES,
    STEP_STR,
    STEP_SEQUENCE,
    STEP_REFERENCE
} step_kind;

typedef struct {
    step_kind kind;
    size_t offset, size; /* in the parent's item */
    h5q_type number;     /* what STEP_NUMBER converts to */
    PyObject *dtype;     /* of the arrays that STEP_SEQUENCE makes */
} step;

typedef struct conversion {
    h5q_compiled_type *stored;
    size_t step_count;
    step steps[]; /* by the index of a part, so the first is the whole element's */
} conversion;

/* Members pair up by name. With `decodes_strings`, variable strings outside any compound or sequence become
 * str rather than bytes, as they do in h5py's attributes. The conversion can be used while `type` lasts. */
conversion *make_conversion(const h5q_type *type, PyObject *dtype, bool decodes_strings);
void free_conversion(conversion *p);

/* Whether the type is an integer or float whose bytes are those of its own dtype, so that it needs no
 * conversion.
 */
bool is_numpy_number(const h5q_type *type);

#endif
