/* Paths that lead on from a stored object into what decoding finds in it: "/c{2}", "/people(1)/age", or the
 * column of a table that is one dataset. They are the paths that the views of those members have. */
#ifndef H5Q_TOOLKIT_DECODE_INNER_PATH_H
#define H5Q_TOOLKIT_DECODE_INNER_PATH_H

#include "toolkit/decode/view.h"

/* For a viewer that decodes, and a path that no stored object has. NULL without an error if no part of the
 * path leads into a decoded object either. */
data_view *h5q_open_inner_view(viewer *v, h5q_file *file, const char *path, h5q_error *err);

#endif
