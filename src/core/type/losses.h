/* The elements that could not be read, as a short list in which those with one cause are merged. */
#ifndef H5Q_CORE_TYPE_LOSSES_H
#define H5Q_CORE_TYPE_LOSSES_H

#include "core/base/memory.h"

/* `count` elements are lost, of those from ordinal `first` to ordinal `last`. */
typedef struct {
    uint64_t first, last, count;
    h5q_error cause;
} h5q_lost_range;

/* Of h5q_lost_range. Zero it before first use, empty it by zeroing `count`, and free it as any vector. */
typedef h5q_vector h5q_losses;

/* Further causes are counted under the last, so that a million lost chunks take no memory. */
enum { H5Q_MOST_LOST_RANGES = 256 };

static inline h5q_lost_range *h5q_loss_at(const h5q_losses *losses, size_t index) {
    return (h5q_lost_range *)losses->items + index;
}

bool h5q_is_same_cause(const h5q_error *a, const h5q_error *b);

/* Add a range, in any order. It joins the one that has the same cause. Fails only for want of memory. */
bool h5q_add_loss(h5q_losses *losses, const h5q_lost_range *range, h5q_error *err);

/* Add one element that follows all the others. It also joins the last range if the fault is in the same
 * structure, since each value in a damaged heap collection has a message of its own. */
bool h5q_add_lost_element(h5q_losses *losses, uint64_t ordinal, const h5q_error *cause, h5q_error *err);

/* Put the ranges in the order of their first elements. */
void h5q_sort_losses(h5q_losses *losses);

#endif
