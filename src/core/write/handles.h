/* The elements that h5q_make_variable and h5q_make_reference give out, and what becomes of them. */
#ifndef H5Q_CORE_WRITE_HANDLES_H
#define H5Q_CORE_WRITE_HANDLES_H

#include "core/write/section.h"

/* Turn `count` elements as the caller gave them into those that the file stores, once objects have their
 * addresses. Each use of a handle gets a heap object of its own, since libhdf5 deletes the object when it
 * overwrites the element. */
bool h5q_resolve_elements(h5q_writer *writer, const h5q_declared_type *type, const uint8_t *given,
                          size_t count, uint8_t *stored, h5q_section *heaps);

/* The same for elements at `offset` in the writer's `held`. They are appended to `out`. */
bool h5q_resolve_held(h5q_writer *writer, const h5q_declared_type *type, uint64_t offset, size_t count,
                      h5q_image *out, h5q_section *heaps);

#endif
