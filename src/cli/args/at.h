/* --at: a part of a view, by the values of its coordinates, such as "lat=52,time=2020-01..2020-06". */
#ifndef H5Q_CLI_ARGS_AT_H
#define H5Q_CLI_ARGS_AT_H

#include "cli/args/slice.h"
#include "cli/input/decoding.h"

#define AT_HELP                                                                                              \
    "take a value, a range or a list, as in lat=52,time=2020-01..2020-06 or cell_type=B; implies --decode"

/* An option's `apply` function, which adds its terms to the `text` at `field`. The caller frees that. */
bool set_at(void *settings, const option *o, const char *value);

/* Apply --slice, which may be NULL, and then --at, which may be empty, to dimensions that the slice left
 * whole. One line on standard error says which coordinates were taken. False after reporting why not, of
 * `path`. A range of longitudes that crosses the edge of the grid turns the view. */
bool select_part(decoding *d, const data_view *view, const char *path, const char *slice_notation,
                 const h5q_textbuf *at, slice *result);
/* The same for a picture. A period of time that would leave more than two dimensions gives its first time. */
bool select_picture_part(decoding *d, const data_view *view, const char *path, const char *slice_notation,
                         const h5q_textbuf *at, slice *result);

#endif
