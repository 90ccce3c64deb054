/* Errors and lost values in words. */
#ifndef H5Q_TOOLKIT_TEXT_FAULT_TEXT_H
#define H5Q_TOOLKIT_TEXT_FAULT_TEXT_H

#include "toolkit/text/text.h"

/* The cause, with its offset. */
void h5q_append_cause(h5q_textbuf *t, const h5q_error *cause);
/* Such as "6 values from (0,0) to (1,2)". */
void h5q_append_extent_of_loss(h5q_textbuf *t, const h5q_loss *loss, unsigned rank);

enum { LOSSES_LISTED = 10 };

/* Of an array's losses the first few are listed, and the rest summed up. Zero before first use. */
typedef struct {
    uint64_t listed, more_losses, more_values;
} h5q_loss_count;

/* Count a loss. True if it is one of those to be listed. */
bool h5q_count_loss(h5q_loss_count *count, const h5q_loss *loss);
/* Such as "lost 9 more values in 3 more places". */
void h5q_append_unlisted_losses(h5q_textbuf *t, const h5q_loss_count *count);

#endif
