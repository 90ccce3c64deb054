/* A dataset that was never written can declare more elements than any scan could visit. They are all the
 * fill value, so one may stand for the rest. */
#ifndef H5Q_CLI_UNWRITTEN_H
#define H5Q_CLI_UNWRITTEN_H

#include "cli/args/slice.h"

bool is_large_and_unwritten(const h5q_object *array);

/* Shrink a selection to its first element, and return how many that stands for. */
uint64_t keep_first_element(slice *selected, unsigned rank);

#endif
