/* What a NeXus file asks to have plotted. */
#ifndef H5Q_TOOLKIT_DECODE_NEXUS_NEXUS_H
#define H5Q_TOOLKIT_DECODE_NEXUS_NEXUS_H

#include "core/base/error.h"

/* The path of the signal of the default plot at or below `group`, which goes by `path`. Release it with
 * free(). NULL with no error if the group is not NeXus or has no plot. */
char *h5q_nexus_default_plot(const h5q_object *group, const char *path, h5q_error *err);

#endif
