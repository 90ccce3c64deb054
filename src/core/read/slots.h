/* A scan's consumer keeps its working state by slot. */
#ifndef H5Q_CORE_READ_SLOTS_H
#define H5Q_CORE_READ_SLOTS_H

#include "h5quill.h"

/* Every h5q_slab.slot of a scan in this file is below this. */
static inline unsigned h5q_slot_count(const h5q_file *file) {
    return 2 * h5q_describe_file(file)->threads;
}

#endif
