/* The values of a contiguous or compact dataset, which take one stretch of a spool. */
#ifndef H5Q_CORE_WRITE_CONTIGUOUS_H
#define H5Q_CORE_WRITE_CONTIGUOUS_H

#include "core/write/box.h"
#include "core/write/dataset.h"

/* The box lies within the dataset, and is not empty. */
bool h5q_add_to_contiguous(h5q_writer *writer, h5q_pending_dataset *dataset, const h5q_given_box *box,
                           h5q_error *err);

/* Give the elements that never came the fill value. A compact dataset is stored even if none came. */
bool h5q_close_contiguous(h5q_writer *writer, h5q_pending_dataset *dataset, h5q_error *err);

#endif
