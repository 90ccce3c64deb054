/* Asking whether an object has an attribute. */
#ifndef H5Q_CORE_MODEL_HAS_ATTRIBUTE_H
#define H5Q_CORE_MODEL_HAS_ATTRIBUTE_H

#include "h5quill.h"

/* False too if `owner` is NULL, or if the attribute cannot be opened. */
static inline bool h5q_has_attribute(const h5q_object *owner, const char *name) {
    h5q_object *attribute = owner ? h5q_open_attribute(owner, name, NULL) : NULL;
    bool exists = attribute != NULL;
    h5q_close_object(attribute);
    return exists;
}

#endif
