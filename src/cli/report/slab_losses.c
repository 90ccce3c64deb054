#include "cli/report/slab_losses.h"

#include "cli/text/memory.h"

void hold_loss(held_losses *held, uint64_t ordinal, const h5q_error *cause) {
    h5q_error error;
    if (!h5q_add_lost_element(held, ordinal, cause, h5q_clear(&error))) out_of_memory();
}

void log_held_losses(held_losses *held, const slice *scanned, loss_log *log) {
    if (!held->count) return;
    h5q_axis axes[H5Q_MAX_RANK];
    h5q_slice_axes(scanned, log->rank, axes);
    for (size_t i = 0; i < held->count; i++) {
        h5q_loss loss = h5q_locate_loss(h5q_loss_at(held, i), axes, log->rank);
        log_loss(log, &loss);
    }
    held->count = 0;
}
