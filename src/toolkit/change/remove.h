/* The part of `rm` that --force shares. */
#ifndef H5Q_TOOLKIT_CHANGE_REMOVE_H
#define H5Q_TOOLKIT_CHANGE_REMOVE_H

#include "toolkit/change/places.h"

/* Remove links, and mend the dimensions. The lists of columns stay as they are. */
bool h5q_remove_links(h5q_file *file, const h5q_link_path *links, size_t count, h5q_error *err);

#endif
