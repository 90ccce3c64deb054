/* The elements of a slab that must be left out: those that the scan lost, and those whose variable-length
 * value or reference turns out to be unreadable. */
#ifndef H5Q_CLI_REPORT_SLAB_LOSSES_H
#define H5Q_CLI_REPORT_SLAB_LOSSES_H

#include "cli/args/slice.h"
#include "cli/report/report.h"
#include "cli/text/memory.h"
#include "core/read/slots.h"
#include "core/type/losses.h"

/* Move `*start` to the next element that a slab's `lost` flags spare, and return how many such follow in a
 * row, up to `most`: 0 at the end. */
size_t next_intact(const h5q_slab *slab, size_t array_count, size_t *start, size_t most);

/* `process` finds these on any thread and keeps them for `finish`, which reports them in order. Zero before
 * first use, and free with h5q_vector_free. */
typedef h5q_losses held_losses;

void hold_loss(held_losses *held, uint64_t ordinal, const h5q_error *cause);
/* Log and forget them, and return how many they were. Their ordinals count the elements of `scanned`. */
uint64_t log_held_losses(held_losses *held, const slice *scanned, loss_log *log);

#endif
