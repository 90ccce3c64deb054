#include "cli/commands/show/map_picture.h"

#include "cli/commands/show/svg.h"
#include "cli/picture/png_writer.h"
#include "cli/text/memory.h"

#include <stdlib.h>

/* The whole picture is held in memory, as its rows may be the frame's columns. */
static const uint64_t most_pixels = UINT64_C(1) << 30;

typedef struct {
    const plot_axis *vertical, *horizontal;
    const value_scale *scale;
    bool is_transposed;
    size_t depth, channel; /* the bytes of a pixel, and the one that is being set */
    uint8_t *pixels;
} painter;

static void paint(void *context, uint64_t first, const double *numbers, size_t count) {
    const painter *p = context;
    uint64_t width = p->horizontal->length, height = p->vertical->length,
             row_length = p->is_transposed ? height : width;
    uint64_t at[] = {first / row_length, first % row_length};
    for (size_t i = 0; i < count; i++) {
        uint64_t y = at[p->is_transposed], x = at[!p->is_transposed];
        if (p->vertical->is_backwards) y = height - 1 - y;
        if (p->horizontal->is_backwards) x = width - 1 - x;
        p->pixels[(y * width + x) * p->depth + p->channel] =
            p->depth > 1 ? level_of(p->scale, numbers[i]) : shade_of(p->scale, numbers[i]);
        if (++at[1] < row_length) continue;
        at[0]++;
        at[1] = 0;
    }
}

static bool write_picture(const plot *p, painter *canvas, output *out) {
    const frame *f = p->frame;
    uint64_t width = canvas->horizontal->length, height = canvas->vertical->length;
    if (width > LONGEST_SIDE || height > LONGEST_SIDE || width * height > most_pixels) {
        complain("%s: %s: is too large for a picture; take every tenth value with --slice ::10,::10",
                 f->reporter->file, f->view->path);
        return false;
    }
    canvas->pixels = must_allocate(width * height, canvas->depth);
    bool is_painted = load_png();
    for (; is_painted && canvas->channel < canvas->depth; canvas->channel++)
        is_painted = stream_frame(f, (unsigned)canvas->channel, false, paint, canvas);

    h5q_textbuf comment = {0};
    h5q_text_add(&comment, canvas->depth > 1 ? "channels from " : "viridis from ");
    append_value_label(&comment, p, canvas->scale, 0);
    h5q_text_add(&comment, " to ");
    append_value_label(&comment, p, canvas->scale, 1);
    if (canvas->scale->is_log) h5q_text_add(&comment, ", logarithmic");
    png_writer *writer = is_painted ? start_png(out, (uint32_t)width, (uint32_t)height, canvas->depth > 1,
                                                h5q_text_string(&comment))
                                    : NULL;
    bool is_written =
        writer && write_pixels(writer, (const char *)canvas->pixels, width * height * canvas->depth);
    free_png_writer(writer);
    h5q_text_free(&comment);
    free(canvas->pixels);
    return is_written;
}

bool save_map(const plot *p, const plot_axis *vertical, const plot_axis *horizontal,
              const value_scale *scale) {
    const frame *f = p->frame;
    painter canvas = {
        vertical, horizontal, scale, vertical->dimension != f->part.axes[0], is_rgb(f) ? COLOURS : 1,
        0,        NULL};
    svg *s = p->figure->svg;
    if (!s) return write_picture(p, &canvas, p->figure->out);

    output png = {.descriptor = -1, .holds = SIZE_MAX};
    bool is_written = write_picture(p, &canvas, &png);
    begin_svg(s, p, (double)horizontal->length / (double)vertical->length);
    add_svg_image(s, &png.buffer);
    h5q_text_free(&png.buffer);
    add_svg_axis(s, BOTTOM_SIDE, horizontal, true);
    add_svg_axis(s, LEFT_SIDE, vertical, true);
    if (!is_rgb(f))
        add_svg_scale(s, BAR_SIDE,
                      &(svg_scale){*scale, f->numbers.origin, f->view->clock, false, f->view->units});
    return is_written;
}
