#include "cli/report/slab_losses.h"

#include "cli/text/memory.h"
#include "core/base/checked.h"

static bool is_lost(const h5q_slab *slab, size_t array_count, size_t index) {
    for (size_t a = 0; a < array_count; a++)
        if (slab->lost[a] && slab->lost[a][index]) return true;
    return false;
}

size_t next_intact(const h5q_slab *slab, size_t array_count, size_t *start, size_t most) {
    bool any_lost = false;
    for (size_t a = 0; a < array_count; a++) any_lost |= slab->lost[a] != NULL;
    if (!any_lost) return h5q_min(slab->count - *start, most);
    while (*start < slab->count && is_lost(slab, array_count, *start)) ++*start;
    size_t end = *start;
    while (end < slab->count && end - *start < most && !is_lost(slab, array_count, end)) end++;
    return end - *start;
}

void hold_loss(held_losses *held, uint64_t ordinal, const h5q_error *cause) {
    h5q_error error;
    if (!h5q_add_lost_element(held, ordinal, cause, h5q_clear(&error))) out_of_memory();
}

uint64_t log_held_losses(held_losses *held, const slice *scanned, loss_log *log) {
    uint64_t total = 0;
    for (size_t i = 0; i < held->count; i++) {
        const h5q_lost_range *from = h5q_loss_at(held, i);
        h5q_loss loss = {.count = from->count, .cause = from->cause};
        slice_coordinates(scanned, log->rank, from->first, loss.first);
        slice_coordinates(scanned, log->rank, from->last, loss.last);
        log_loss(log, &loss);
        total += loss.count;
    }
    held->count = 0;
    return total;
}
