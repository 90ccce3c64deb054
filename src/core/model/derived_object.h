/* Objects that stand for another with different values. core/read/derived.h tells how those are read. */
#ifndef H5Q_CORE_MODEL_DERIVED_OBJECT_H
#define H5Q_CORE_MODEL_DERIVED_OBJECT_H

#include "core/read/derived.h"

typedef struct {
    const h5q_object *model; /* gives its identity, links and attributes */
    const h5q_type *type;    /* NULL for an object without values */
    h5q_shape shape;
    /* The variable-length values and references in the elements are those of this array, which is in the
     * model's file. */
    const h5q_object *source;
    h5q_derivation derivation;
} h5q_derived_form;

/* All that the form points at must outlive the object, which h5q_close_object closes. After a failure the
 * derivation is not released. */
h5q_object *h5q_derive_object(const h5q_derived_form *form, h5q_error *err);

/* Fail for a derived object, in a call that is about how an object is stored. */
bool h5q_check_is_stored(const h5q_object *object, h5q_error *err);

/* What the read layer knows of a dataset or an attribute; NULL for NULL. */
const h5q_array *h5q_array_of(const h5q_object *object);

#endif
