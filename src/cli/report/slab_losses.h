/* The elements of a slab that must be left out: those that the scan lost, and those whose variable-length
 * value or reference turns out to be unreadable. */
#ifndef H5Q_CLI_REPORT_SLAB_LOSSES_H
#define H5Q_CLI_REPORT_SLAB_LOSSES_H

#include "cli/args/slice.h"
#include "cli/report/report.h"
#include "cli/text/memory.h"
#include "core/read/slots.h"
#include "core/type/losses.h"
#include "toolkit/job/slab.h"

/* `process` finds these on any thread and keeps them for `finish`, which reports them in order. Zero before
 * first use, and free with h5q_vector_free. */
typedef h5q_losses held_losses;

void hold_loss(held_losses *held, uint64_t ordinal, const h5q_error *cause);
/* Log and forget them. Their ordinals count the elements of `scanned`. */
void log_held_losses(held_losses *held, const slice *scanned, loss_log *log);

#endif
