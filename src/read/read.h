/* Reading an array of any layout. */
#ifndef H5Q_READ_READ_H
#define H5Q_READ_READ_H

#include "read/request.h"

/* Fail if none of the array's values can be read, before work starts on a stream of losses. */
bool h5q_check_readable(const h5q_array *array, h5q_error *err);

/* Deliver every requested element, or its loss. False if the sink has failed. */
bool h5q_execute_read(const h5q_request *request);
/* Aim the request at a box of the selection, and fulfil it. */
bool h5q_read_box(h5q_request *request, const h5q_checked_selection *selection, const h5q_box *box);

/* Read a selection into `out`, as elements of `type`. */
bool h5q_read_checked(const h5q_array *array, const h5q_checked_selection *selection, const h5q_type *type,
                      void *out, h5q_error *err);

#endif
