/* The fields NAME_offset and NAME_scaling_factor of an NXdata group. */
#ifndef H5Q_TOOLKIT_DECODE_NEXUS_SCALING_H
#define H5Q_TOOLKIT_DECODE_NEXUS_SCALING_H

#include "toolkit/decode/convention.h"

/* Scale the view of a field of `group`, if the group has an offset or a factor for that field. */
bool h5q_add_nexus_scaling(data_view *view, const h5q_object *group, bool is_signal, h5q_error *err);

#endif
