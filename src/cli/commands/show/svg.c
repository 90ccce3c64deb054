#include "cli/commands/show/svg.h"

#include "cli/commands/show/ticks.h"
#include "cli/picture/colour_map.h"
#include "core/base/checked.h"
#include "toolkit/text/base64.h"
#include "toolkit/text/printable.h"

/* In pixels. */
enum { LEFT = 120, RIGHT = 190, BELOW = 56, MOST_WIDTH = 640, MOST_HEIGHT = 480, LINE = 18, TICK = 5 };
enum { BAR_GAP = 16, BAR_WIDTH = 16, BAR_STOPS = 9, CHARACTER_WIDTH = 8, WANTED_TICKS = 6, LEAST_SHARE = 3 };

/* `words` are printable already, so only XML's own characters are left to escape. */
static void add_text(svg *s, double x, double y, const char *attributes, const char *words, size_t size) {
    h5q_text_printf(&s->body, "<text transform=\"translate(%.1f %.1f)%s>", x, y, attributes);
    for (size_t i = 0; i < size; i++) {
        if (strchr("&<>", words[i]))
            h5q_text_printf(&s->body, "&#%d;", words[i]);
        else
            h5q_text_char(&s->body, words[i]);
    }
    h5q_text_add(&s->body, "</text>\n");
}

/* Take the lines out of `text`, and return where the next would go. */
static double add_lines(svg *s, h5q_textbuf *text, double y, bool is_title) {
    for (const char *line = h5q_text_string(text); *line;
         line += strcspn(line, "\n") + 1, y += LINE, is_title = false)
        add_text(s, LEFT, y, is_title ? "\" font-size=\"15\" font-weight=\"bold\"" : "\" fill=\"#555\"", line,
                 strcspn(line, "\n"));
    text->size = 0;
    return y;
}

void begin_svg(svg *s, const plot *p, double aspect) {
    s->top = add_lines(s, p->out, 1.5 * LINE, true);
    s->width = fmax(fmin(MOST_WIDTH, MOST_HEIGHT * aspect), (double)MOST_WIDTH / LEAST_SHARE);
    s->height = fmax(fmin(MOST_HEIGHT, MOST_WIDTH / aspect), (double)MOST_HEIGHT / LEAST_SHARE);
}

void write_svg(svg *s, h5q_textbuf *notes, output *out) {
    double height = add_lines(s, notes, s->top + s->height + BELOW + LINE, false);
    int width = LEFT + MOST_WIDTH + RIGHT;
    h5q_text_printf(
        &out->buffer,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" width=\"%d\" "
        "height=\"%.0f\" viewBox=\"0 0 %d %.0f\" font-family=\"sans-serif\" font-size=\"13\">\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
        width, height, width, height);
    output_write(out, s->body.data, s->body.size);
    h5q_text_printf(
        &out->buffer,
        "<rect x=\"%d\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"none\" stroke=\"black\"/>\n</svg>\n",
        LEFT, s->top, s->width, s->height);
}

/* ---- What the area holds ---- */

void add_svg_image(svg *s, const h5q_textbuf *png) {
    h5q_text_printf(&s->body,
                    "<image x=\"%d\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" preserveAspectRatio=\"none\" "
                    "image-rendering=\"optimizeSpeed\" style=\"image-rendering:pixelated\" "
                    "xlink:href=\"data:image/png;base64,",
                    LEFT, s->top, s->width, s->height);
    h5q_append_base64(&s->body, png->data, png->size);
    h5q_text_add(&s->body, "\"/>\n");
}

void begin_svg_path(svg *s, bool is_dots) {
    h5q_text_printf(&s->body,
                    "<path fill=\"none\" stroke=\"#2c728e\" stroke-linecap=\"round\" "
                    "stroke-linejoin=\"round\" stroke-width=\"%s\" d=\"",
                    is_dots ? "4" : "1.5");
}

/* A stroke of no length is drawn as a dot. */
void add_svg_point(svg *s, double across, double up, bool starts_anew) {
    h5q_text_printf(&s->body, starts_anew ? "M%.1f %.1fh0" : "L%.1f %.1f", LEFT + across * s->width,
                    s->top + (1 - up) * s->height);
}

void end_svg_path(svg *s) {
    h5q_text_add(&s->body, "\"/>\n");
}

/* ---- Axes ---- */

/* Takes the label, and returns about how wide it is. `share` counts from the left, or from the bottom. */
static double add_tick(svg *s, svg_side side, double share, h5q_textbuf *label) {
    enum { HALF_LETTER = 4 };
    double x = side == BAR_SIDE ? LEFT + s->width + BAR_GAP + BAR_WIDTH : LEFT - TICK,
           y = s->top + (1 - share) * s->height;
    if (side == BOTTOM_SIDE) {
        x = LEFT + share * s->width;
        y = s->top + s->height;
        add_text(s, x, y + LINE, "\" text-anchor=\"middle\"", label->data, label->size);
    } else if (side == LEFT_SIDE) {
        add_text(s, x - HALF_LETTER, y + HALF_LETTER, "\" text-anchor=\"end\"", label->data, label->size);
    } else {
        add_text(s, x + TICK + HALF_LETTER, y + HALF_LETTER, "\"", label->data, label->size);
    }
    h5q_text_printf(&s->body, "<path stroke=\"black\" d=\"M%.1f %.1f%c%d\"/>\n", x, y,
                    side == BOTTOM_SIDE ? 'v' : 'h', TICK);
    size_t width = display_width(label->data, label->size);
    h5q_text_free(label);
    return (double)(width * CHARACTER_WIDTH);
}

/* Takes the title. `widest` is of the labels that it must clear. */
static void add_title(svg *s, svg_side side, double widest, h5q_textbuf *title) {
    double x = side == LEFT_SIDE ? fmax(LEFT - widest - LINE, LINE)
                                 : LEFT + s->width + BAR_GAP + BAR_WIDTH + widest + 1.5 * LINE;
    if (side == BOTTOM_SIDE)
        add_text(s, LEFT + s->width / 2, s->top + s->height + 2.3 * LINE, "\" text-anchor=\"middle\"",
                 title->data, title->size);
    else
        add_text(s, x, s->top + s->height / 2, " rotate(-90)\" text-anchor=\"middle\"", title->data,
                 title->size);
    h5q_text_free(title);
}

/* Ticks at round numbers on a side whose ends have the values `first` and `last`, a multiple of `least_step`
 * apart. */
static double add_round_ticks(svg *s, svg_side side, long double first, long double last, double least_step) {
    double span = (double)fabsl(last - first), widest = 0;
    double rough = fmax(span / WANTED_TICKS, least_step), step = pow(10, floor(log10(rough)));
    step *= rough > 5 * step ? 10 : rough > 2 * step ? 5 : rough > step ? 2 : 1;
    long double lowest = ceill(fminl(first, last) / step);
    for (int i = 0; i <= WANTED_TICKS && (lowest + i) * step <= fmaxl(first, last); i++) {
        h5q_textbuf label = {0};
        append_tick(&label, (lowest + i) * step, span, NULL);
        widest =
            fmax(widest, add_tick(s, side, (double)(((lowest + i) * step - first) / (last - first)), &label));
    }
    return widest;
}

void add_svg_axis(svg *s, svg_side side, const plot_axis *a, bool has_cells) {
    /* A vertical axis that is not backwards starts at the top. */
    bool is_reversed = a->is_backwards == (side == BOTTOM_SIDE);
    uint64_t last = a->length - 1;
    long double ends[] = {a->first, a->last};
    if (!a->coordinate) {
        ends[0] = (long double)index_at(a, 0);
        ends[1] = (long double)index_at(a, last);
    }
    bool is_even = a->coordinate ? has_numeric_coordinate(a) && !a->coordinate->clock && !is_uneven(a)
                                 : !a->part->lists[a->dimension];
    double widest = 0;
    if (is_even && isfinite(ends[1] - ends[0]) && ends[0] != ends[1]) {
        long double margin = has_cells ? (ends[1] - ends[0]) / (long double)last / 2 : 0;
        ends[0] -= margin;
        ends[1] += margin;
        widest = add_round_ticks(s, side, ends[is_reversed], ends[!is_reversed], !a->coordinate);
    } else {
        for (size_t i = 0, count = h5q_min(a->length, MOST_TICKS); i < count; i++) {
            uint64_t position = first_in_cell(last, count - 1, i);
            double share = ((double)position + has_cells / 2.0) / (double)(last + has_cells);
            h5q_textbuf label = {0};
            append_axis_label(&label, a, position);
            widest = fmax(widest, add_tick(s, side, is_reversed ? 1 - share : share, &label));
        }
    }
    h5q_textbuf title = {0};
    append_axis_title(&title, a);
    add_title(s, side, widest, &title);
}

static void add_colour_bar(svg *s) {
    h5q_text_add(&s->body, "<linearGradient id=\"bar\" x1=\"0\" y1=\"1\" x2=\"0\" y2=\"0\">");
    for (int i = 0; i < BAR_STOPS; i++) {
        double share = (double)i / (BAR_STOPS - 1);
        rgb c = colour_of(shade_at_share(share));
        h5q_text_printf(&s->body, "<stop offset=\"%.3f\" stop-color=\"#%02x%02x%02x\"/>", share, c.red,
                        c.green, c.blue);
    }
    h5q_text_printf(&s->body,
                    "</linearGradient>\n<rect x=\"%.1f\" y=\"%.1f\" width=\"%d\" height=\"%.1f\" "
                    "fill=\"url(#bar)\" stroke=\"black\"/>\n",
                    LEFT + s->width + BAR_GAP, s->top, BAR_WIDTH, s->height);
}

void add_svg_scale(svg *s, svg_side side, const svg_scale *given) {
    if (side == BAR_SIDE) add_colour_bar(s);
    const value_scale *scale = &given->scale;
    long double ends[] = {given->origin + scale->low, given->origin + scale->high};
    double span = scale->high - scale->low, widest = 0;
    if (span > 0 && isfinite(span) && !scale->is_log && !given->clock) {
        widest = add_round_ticks(s, side, ends[given->is_backwards], ends[!given->is_backwards], 0);
    } else {
        for (int i = 0, count = span > 0 ? MOST_TICKS : 1; i < count; i++) {
            double share = count > 1 ? (double)i / (count - 1) : 0.5;
            h5q_textbuf label = {0};
            append_tick(&label, given->origin + value_at_share(scale, share), span, given->clock);
            widest = fmax(widest, add_tick(s, side, given->is_backwards ? 1 - share : share, &label));
        }
    }
    h5q_textbuf title = {0};
    if (given->title && !given->clock) h5q_append_printable(&title, given->title);
    add_title(s, side, widest, &title);
}
