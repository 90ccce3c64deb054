#include "cli/commands/show/frame.h"

#include "toolkit/text/printable.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_DRAWN = 2 };

static void drop_dimension(slice *s, unsigned own) {
    s->rank--;
    for (; own < s->rank; own++) {
        s->dims[own] = s->dims[own + 1];
        s->axes[own] = s->axes[own + 1];
    }
}

static bool has_text(const frame *f, const char *attribute, const char *expected) {
    char *text = h5q_read_string_attribute(f->view->object, attribute, NULL);
    bool is_equal = text && strcasecmp(text, expected) == 0;
    free(text);
    return is_equal;
}

/* NeXus says so in "interpretation", and HDF5's image specification in "IMAGE_SUBCLASS". Many programs say
 * nothing, and store bytes with a last dimension of 3 or 4. An alpha channel is left out. */
static void find_channels(frame *f) {
    enum { COLOURS = 3, WITH_ALPHA = 4, LIGHTNESS = 2 };
    static const struct {
        const char *interpretation;
        unsigned first, count;
    } models[] = {{"rgb-image", 0, COLOURS},
                  {"rgba-image", 0, COLOURS},
                  {"hsl-image", LIGHTNESS, 1},
                  {"hsla-image", LIGHTNESS, 1},
                  {"cmyk-image", 0, WITH_ALPHA}};
    slice *s = &f->part;
    const h5q_shape *shape = &f->view->shape;
    if (s->rank <= MOST_DRAWN) return;
    bool is_true_colour = has_text(f, "IMAGE_SUBCLASS", "IMAGE_TRUECOLOR");
    unsigned own = is_true_colour && has_text(f, "INTERLACE_MODE", "INTERLACE_PLANE") ? 0 : s->rank - 1;
    unsigned d = s->axes[own];
    if (d != (own ? shape->rank - 1 : 0) || s->dims[own] != shape->dims[d] || s->dims[own] < COLOURS ||
        s->dims[own] > WITH_ALPHA)
        return;
    bool looks_like_one = f->view->type->native == H5Q_UINT8 && !h5q_coordinate_of_dimension(f->view, d) &&
                          s->dims[s->rank - 2] > WITH_ALPHA && s->dims[s->rank - 3] > WITH_ALPHA;
    unsigned first = 0, count = is_true_colour || looks_like_one ? COLOURS : 0;
    for (size_t i = 0; i < sizeof models / sizeof *models; i++) {
        if (!has_text(f, "interpretation", models[i].interpretation)) continue;
        first = models[i].first;
        count = models[i].count;
    }
    if (!count || count > s->dims[own]) return;
    f->channel_count = count;
    f->channel_dimension = d;
    s->elements /= s->dims[own];
    s->ranges[d] = (h5q_range){first, 1, 1, 1};
    drop_dimension(s, own);
}

/* Detectors mark their gaps and bad pixels with -1 and -2. */
bool holds_counts(const frame *f, double least) {
    enum { LEAST_MARK = -2 };
    static const char *const units[] = {"counts", "count", "cts", "photons"};
    for (size_t i = 0; f->view->units && i < sizeof units / sizeof *units; i++)
        if (strcasecmp(f->view->units, units[i]) == 0) return !f->channel_count;
    return !f->view->units && !f->channel_count && f->numbers.value.type->type_class != H5Q_FLOAT &&
           least >= LEAST_MARK;
}

bool is_scatter(const frame *f) {
    const char *convention = f->view->convention;
    return convention && strcmp(convention, "AnnData") == 0 && f->part.rank == 2 && f->part.dims[1] == 2;
}

void choose_first_frame(frame *f) {
    slice *s = &f->part;
    assert(s->elements > 1);
    for (unsigned own = s->rank; own--;)
        if (s->dims[own] == 1) drop_dimension(s, own);
    find_channels(f);
    f->frame_count = 1;
    while (s->rank > MOST_DRAWN) {
        f->stepped = s->axes[0];
        h5q_range *range = &s->ranges[f->stepped];
        bool is_backwards = is_reversed(s, f->stepped);
        f->next_index = h5q_sliced_index(s, f->stepped, is_backwards ? range->count - 2 : 1);
        range->start = h5q_sliced_index(s, f->stepped, is_backwards ? range->count - 1 : 0);
        s->lists[f->stepped] = NULL;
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
        if (f->part.ranges[d].count > 1 || is_channel(f, d))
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
