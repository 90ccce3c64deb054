#include "core/type/losses.h"

#include "core/base/checked.h"

#include <string.h>

bool h5q_is_same_cause(const h5q_error *a, const h5q_error *b) {
    return a->offset == b->offset && a->code == b->code && strcmp(a->what, b->what) == 0;
}

static void extend(h5q_lost_range *range, uint64_t first, uint64_t last, uint64_t count) {
    range->first = h5q_min(range->first, first);
    range->last = h5q_max(range->last, last);
    range->count += count;
}

bool h5q_add_loss(h5q_losses *losses, const h5q_lost_range *range, h5q_error *err) {
    for (size_t i = losses->count; i--;) {
        h5q_lost_range *known = h5q_loss_at(losses, i);
        if (losses->count == H5Q_MOST_LOST_RANGES || h5q_is_same_cause(&known->cause, &range->cause)) {
            extend(known, range->first, range->last, range->count);
            return true;
        }
    }
    h5q_lost_range *added = h5q_vector_push(losses, sizeof *added, err);
    if (!added) return false;
    *added = *range;
    if (losses->count == H5Q_MOST_LOST_RANGES)
        h5q_explain(&added->cause, "several faults, of which the first");
    return true;
}

bool h5q_add_lost_element(h5q_losses *losses, uint64_t ordinal, const h5q_error *cause, h5q_error *err) {
    h5q_lost_range *last = losses->count ? h5q_loss_at(losses, losses->count - 1) : NULL;
    if (!last || last->cause.code != cause->code || last->cause.offset != cause->offset)
        return h5q_add_loss(losses, &(h5q_lost_range){ordinal, ordinal, 1, *cause}, err);
    extend(last, ordinal, ordinal, 1);
    return true;
}

static int by_first(const void *a, const void *b) {
    return h5q_compare(((const h5q_lost_range *)a)->first, ((const h5q_lost_range *)b)->first);
}

void h5q_sort_losses(h5q_losses *losses) {
    h5q_vector_sort(losses, sizeof(h5q_lost_range), by_first);
}
