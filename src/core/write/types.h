/* The caller's datatypes and shapes, checked and kept. */
#ifndef H5Q_CORE_WRITE_TYPES_H
#define H5Q_CORE_WRITE_TYPES_H

#include "core/write/writer.h"

bool h5q_use_type(h5q_writer *writer, const h5q_type *type, h5q_type_use *use, h5q_error *err);

/* `given` may be NULL for a scalar. The result has its `max_dims` and `elements`. */
bool h5q_keep_shape(h5q_writer *writer, const h5q_shape *given, h5q_shape *shape, h5q_error *err);

static inline bool h5q_type_is_variable(const h5q_type *type) {
    return type->type_class == H5Q_SEQUENCE || (type->type_class == H5Q_STRING && type->is_variable);
}

/* Fail if an element of a variable or reference type is smaller than in any file, and so than a handle. */
bool h5q_check_handle_room(const h5q_type *type, h5q_error *err);

#endif
