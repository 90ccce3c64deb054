#include "cli/commands/show/frame.h"

#include "toolkit/text/printable.h"

#include <assert.h>
#include <inttypes.h>

enum { MOST_DRAWN = 2 };

static void drop_dimension(slice *s, unsigned own) {
    s->rank--;
    for (; own < s->rank; own++) {
        s->dims[own] = s->dims[own + 1];
        s->axes[own] = s->axes[own + 1];
    }
}

void choose_first_frame(frame *f) {
    slice *s = &f->part;
    assert(s->elements > 1);
    for (unsigned own = s->rank; own--;)
        if (s->dims[own] == 1) drop_dimension(s, own);
    f->frame_count = 1;
    while (s->rank > MOST_DRAWN) {
        f->stepped = s->axes[0];
        h5q_range *range = &s->ranges[f->stepped];
        bool is_backwards = is_reversed(s, f->stepped);
        if (is_backwards) range->start += (range->count - 1) * range->stride;
        f->next_index = is_backwards ? range->start - range->stride : range->start + range->stride;
        f->frame_count *= range->count;
        s->elements /= range->count;
        range->count = 1;
        drop_dimension(s, 0);
    }
}

void append_frame_advice(h5q_textbuf *out, const frame *f) {
    if (f->frame_count == 1) return;
    h5q_text_printf(out, "first of %" PRIu64 " frames; for another, use --slice ", f->frame_count);
    for (unsigned d = 0; d < f->view->shape.rank; d++) {
        if (d) h5q_text_char(out, ',');
        if (f->part.ranges[d].count > 1)
            h5q_text_char(out, ':');
        else
            h5q_text_unsigned(out, d == f->stepped ? f->next_index : f->part.ranges[d].start);
    }
    const char *name = f->view->dimension_names[f->stepped];
    if (name) {
        h5q_text_add(out, " or --at ");
        h5q_append_printable(out, name);
        h5q_text_add(out, "=VALUE");
    }
    h5q_text_char(out, '\n');
}
