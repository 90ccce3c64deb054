#include "cli/report/slab_losses.h"

#include "cli/text/memory.h"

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
