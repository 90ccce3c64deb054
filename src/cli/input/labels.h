/* The values of a small array, such as a coordinate, as text in memory. */
#ifndef H5Q_CLI_INPUT_LABELS_H
#define H5Q_CLI_INPUT_LABELS_H

#include "cli/report/report.h"
#include "cli/text/memory.h"
#include "toolkit/decode/view.h"

/* Zero before first use. */
typedef struct {
    h5q_textbuf bytes;
    h5q_vector ends; /* of size_t: where in `bytes` each label ends */
} labels;

/* A coordinate that cannot be decoded must not cost the values. After a warning, this gives its stored
 * numbers or else NULL. */
data_view *open_coordinate_or_warn(const data_view *view, const view_coordinate *c, time_form times,
                                   const reporter *r);

/* Add the selected values of a view, spelled as in CSV but with no quotes. A missing one is empty. */
bool load_labels(const data_view *view, const h5q_axis *axes, labels *l, h5q_error *error);
void free_labels(labels *l);

static inline size_t count_labels(const labels *l) {
    return l->ends.count;
}

/* What was appended to `bytes` since the last label is the next one. */
static inline void end_label(labels *l) {
    *(size_t *)must_push(&l->ends, sizeof(size_t)) = l->bytes.size;
}

static inline void append_label(h5q_textbuf *out, const labels *l, size_t index) {
    const size_t *ends = l->ends.items;
    size_t start = index ? ends[index - 1] : 0;
    if (ends[index] > start) h5q_text_append(out, l->bytes.data + start, ends[index] - start);
}

#endif
