/* Keeping an AnnData data frame's list of columns in step with its links. Each call takes the place of a
 * link, and does nothing unless that lies in a data frame. See also copy/data_frames.h. */
#ifndef H5Q_TOOLKIT_CHANGE_COLUMNS_H
#define H5Q_TOOLKIT_CHANGE_COLUMNS_H

#include "toolkit/change/places.h"

/* Call this while the link is still there. It also fails for a part of a sparse matrix or a column. */
bool h5q_unlist_column(h5q_file *file, const h5q_link_path *link, h5q_error *err);
/* Call this once the link is there. Fails unless it has a value for each row. */
bool h5q_list_column(h5q_file *file, const h5q_link_path *link, h5q_error *err);
/* The link is about to get another name in its group. */
bool h5q_rename_column(h5q_file *file, const h5q_link_path *link, const char *new_name, h5q_error *err);

/* Whether the group is a data frame, a sparse matrix or a column, whose links make sense only together. */
bool h5q_is_one_value(const h5q_object *group);
bool h5q_is_column_record(const h5q_object *owner, const char *name);

#endif
