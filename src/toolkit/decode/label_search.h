/* Finding elements by a coordinate of strings. */
#ifndef H5Q_TOOLKIT_DECODE_LABEL_SEARCH_H
#define H5Q_TOOLKIT_DECODE_LABEL_SEARCH_H

#include "toolkit/decode/coordinate_search.h"

/* Take all elements that have the label, or all from one label to another. A label that no element has is
 * H5Q_NOT_FOUND, with a suggestion if one is near. */
bool h5q_search_labels(const data_view *coordinate, const wanted_values *wanted, h5q_arena *arena,
                       coordinate_match *match, h5q_error *err);

#endif
