#include "toolkit/text/fault_text.h"

#include <inttypes.h>

void h5q_append_cause(h5q_textbuf *t, const h5q_error *cause) {
    h5q_text_add(t, cause->what);
    if (cause->offset != H5Q_NO_ADDRESS) h5q_text_printf(t, " (at offset %" PRIu64 ")", cause->offset);
}

static void append_index(h5q_textbuf *t, const uint64_t *coordinates, unsigned rank) {
    for (unsigned d = 0; d < rank || d == 0; d++)
        h5q_text_printf(t, "%c%" PRIu64, d ? ',' : '(', rank ? coordinates[d] : 0);
    h5q_text_char(t, ')');
}

void h5q_append_extent_of_loss(h5q_textbuf *t, const h5q_loss *loss, unsigned rank) {
    if (loss->count > 1) {
        h5q_text_printf(t, "%" PRIu64 " values from ", loss->count);
        append_index(t, loss->first, rank);
        h5q_text_add(t, " to ");
    } else {
        h5q_text_add(t, "the value at ");
    }
    append_index(t, loss->last, rank);
}

bool h5q_count_loss(h5q_loss_count *count, const h5q_loss *loss) {
    if (count->listed < LOSSES_LISTED) {
        count->listed++;
        return true;
    }
    count->more_losses++;
    count->more_values += loss->count;
    return false;
}

void h5q_append_unlisted_losses(h5q_textbuf *t, const h5q_loss_count *count) {
    h5q_text_printf(t, "lost %" PRIu64 " more values in %" PRIu64 " more places", count->more_values,
                    count->more_losses);
}
