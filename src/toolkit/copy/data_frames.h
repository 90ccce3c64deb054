/* Keeping an AnnData file readable when links are removed or renamed. A data frame, such as /obs, is a group
 * whose attribute "column-order" lists its columns and whose attribute "_index" names its row labels. anndata
 * cannot open the file if either names a link that is gone. */
#ifndef H5Q_TOOLKIT_COPY_DATA_FRAMES_H
#define H5Q_TOOLKIT_COPY_DATA_FRAMES_H

#include "core/base/arena.h"

#define H5Q_COLUMN_LIST "column-order"
#define H5Q_INDEX_ATTRIBUTE "_index"
/* Before anndata 0.8, the categories of a column lie under the column's name in this group of the frame. */
#define H5Q_OLD_CATEGORIES "__categories"

typedef struct {
    const char *index;    /* NULL unless the group is a data frame */
    const char **columns; /* one for each element of the attribute H5Q_COLUMN_LIST */
    size_t column_count;
} h5q_data_frame;

/* The strings come from `arena`. Fails only for want of memory: a frame that cannot be read is no frame. */
bool h5q_read_data_frame(const h5q_object *group, h5q_arena *arena, h5q_data_frame *frame, h5q_error *err);

/* Fail with H5Q_INVALID if no change of attributes can make up for the loss of this link: it is a frame's
 * index, or a part of a sparse matrix or of a categorical or nullable column. */
bool h5q_check_link_is_optional(const h5q_object *group, const char *name, h5q_error *err);

#endif
