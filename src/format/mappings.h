/* The global heap object that lists a virtual dataset's mappings (specification III.F). */
#ifndef H5Q_FORMAT_MAPPINGS_H
#define H5Q_FORMAT_MAPPINGS_H

#include "format/address_space.h"
#include "format/message/layout.h"

bool h5q_read_mappings(const h5q_address_space *v, const h5q_layout_message *layout, h5q_arena *arena,
                       h5q_storage *storage, h5q_error *err);

#endif
