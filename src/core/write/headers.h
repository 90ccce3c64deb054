/* From pending objects to object headers, with their dense storage and what their messages keep in heaps. */
#ifndef H5Q_CORE_WRITE_HEADERS_H
#define H5Q_CORE_WRITE_HEADERS_H

#include "core/write/section.h"

/* Encode every object, and set its address. No size depends on an address, so a first run finds the addresses
 * and a second one uses them. `values` is the address of the writer's values. */
bool h5q_encode_objects(h5q_writer *writer, uint64_t values, h5q_section *headers, h5q_section *heaps);

#endif
