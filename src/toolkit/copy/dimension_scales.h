/* A dimension scale, such as a netCDF dimension, lists the datasets that use it in its attribute
 * REFERENCE_LIST. A dataset that is left out of the copy, or lost, is struck from that list, as if it had
 * been detached, so that leaving it out is no error. */
#ifndef H5Q_TOOLKIT_COPY_DIMENSION_SCALES_H
#define H5Q_TOOLKIT_COPY_DIMENSION_SCALES_H

#include "toolkit/copy/copier.h"

/* If the attribute is such a list, remove those entries from its `count` raw `elements`. True if any went. */
bool h5q_detach_left_out(h5q_copier *copier, const h5q_copy_place *place, uint8_t *elements, uint64_t *count);

#endif
