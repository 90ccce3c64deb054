/* The `show` command: a dataset as a plot in the terminal. */
#include "cli/args/at.h"
#include "cli/commands/commands.h"
#include "cli/commands/show/candidates.h"
#include "cli/commands/show/svg.h"
#include "cli/input/open.h"
#include "cli/report/destination.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "toolkit/text/element.h"
#include "toolkit/text/printable.h"
#include "toolkit/text/type_summary.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

/* The title, axes and notes take some of the terminal's lines, and so does the next prompt. */
enum { LINES_BESIDE_PLOT = 9, FEWEST_LINES = 9, MOST_LINES = 100, MOST_COLUMNS = 400 };

typedef struct {
    const char *slice, *field, *output;
    h5q_textbuf at;
    bool is_stored, force;
    picture_settings picture;
} settings;

#define FIELD(name) offsetof(settings, name)

static const option options[] = {
    {.help = "Options"},
    {'o', "output", REQUIRED_VALUE, "OUT", "save a map as OUT.png, or any plot with its axes as OUT.svg",
     set_string, FIELD(output)},
    {0, "force", NO_VALUE, NULL, "let OUT replace an HDF5 or netCDF file, unless it is an input", set_flag,
     FIELD(force)},
    {0, "slice", REQUIRED_VALUE, "S", "take a part, in NumPy's notation, such as 7,:,: or :,100", set_slice,
     FIELD(slice)},
    {0, "at", REQUIRED_VALUE, "NAME=V,...",
     "take the nearest coordinate or a range, as in lat=52,time=2020-01..2020-06", set_at, FIELD(at)},
    {0, "field", REQUIRED_VALUE, "NAME", "draw this member of a compound", set_string, FIELD(field)},
    {0, "fields", REQUIRED_VALUE, "NAME", "the same, as export and stats spell it", set_string, FIELD(field)},
    {0, "no-decode", NO_VALUE, NULL, "draw the stored values, whatever convention the file follows", set_flag,
     FIELD(is_stored)},
    PICTURE_OPTIONS(FIELD(picture)),
    {0},
};

static const example examples[] = {
    {"scan.nxs", "the default plot of a NeXus file"},
    {"sea.nc sst --at time=2020-07", "a map, with north up"},
    {"sea.nc sst --at lat=52,lon=4.3", "a time series at one place"},
    {"sea.nc sst --at time=2020-07 -o july.svg", "the map as a figure, with axes and a colour bar"},
    {"cells.h5ad obsm/X_umap", "a scatter plot of cells"},
    {"run.h5 frames --slice 7 --log --ignore -1", "one frame, without its dead pixels"},
    {0},
};

static const command_syntax syntax = {
    .name = "show",
    .operands = "FILE [PATH]",
    .summary =
        "Draw a dataset in the terminal or into a file: a line for one dimension, and a colour map for two.",
    .options = options,
    .examples = examples};

/* ---- The number in each element ---- */

/* False if it lies in an array or a list, and so is not one number in each element. */
static bool locate_leaf(const h5q_part *leaf, h5q_member *value) {
    *value = (h5q_member){.type = leaf->type};
    for (const h5q_part *part = leaf; part->parent; part = part->parent) {
        h5q_class container = part->parent->type->type_class;
        if (container == H5Q_ARRAY || container == H5Q_SEQUENCE) return false;
        value->offset += part->offset;
    }
    return h5q_is_numeric(leaf->type);
}

static bool choose_value(const settings *s, const data_view *view, reporter *r, h5q_member *value) {
    h5q_compiled_type *compiled = must_compile(view->type);
    h5q_textbuf known = {0}, name = {0};
    size_t found = 0;
    for (size_t i = 0; i < compiled->leaf_count; i++, name.size = 0) {
        h5q_member own;
        if (!locate_leaf(compiled->leaves[i], &own)) continue;
        h5q_append_part_path(&name, compiled->leaves[i]);
        h5q_text_printf(&known, "%s%s", known.size ? ", " : "", h5q_text_string(&name));
        if (s->field && strcmp(s->field, name.data) != 0) continue;
        *value = own;
        found++;
    }
    h5q_append_brief_type(&name, view->type);
    if (found != 1 && known.size)
        complain("%s: %s: expected --field and one of %s", r->file, view->path, h5q_text_string(&known));
    else if (found != 1)
        complain("%s: %s: has the type %s; expected %s", r->file, view->path, h5q_text_string(&name),
                 s->field ? "a compound of numbers, for --field" : "numbers");
    h5q_text_free(&known);
    h5q_text_free(&name);
    free(compiled);
    return found == 1;
}

/* ---- Drawing ---- */

static void append_title(const plot *p, const settings *s) {
    const data_view *view = p->frame->view;
    append_coloured(p->out, p->terminal, BOLD, view->path);
    if (s->field) {
        h5q_text_add(p->out, " .");
        append_coloured(p->out, p->terminal, BOLD, s->field);
    }
    char *long_name = h5q_read_string_attribute(view->object, "long_name", NULL);
    if (long_name && *long_name) {
        h5q_text_spaces(p->out, 2);
        h5q_append_printable(p->out, long_name);
    }
    free(long_name);
    if (view->units && !view->clock) {
        h5q_text_add(p->out, "  [");
        h5q_append_printable(p->out, view->units);
        h5q_text_char(p->out, ']');
    }
    if (s->picture.is_log) h5q_text_add(p->out, "  (log scale)");
    h5q_text_char(p->out, '\n');
}

/* Where the frame lies along the dimensions that are not drawn. */
static void append_position(const plot *p) {
    const frame *f = p->frame;
    size_t start = p->out->size;
    for (unsigned d = 0; d < f->view->shape.rank; d++) {
        if (f->part.ranges[d].count > 1 || is_channel(f, d)) continue;
        if (f->view->shape.dims[d] == 1 && !h5q_coordinate_of_dimension(f->view, d)) continue;
        plot_axis a = open_axis(f->view, &f->part, d, f->reporter);
        h5q_text_add(p->out, p->out->size == start ? "at " : ", ");
        append_axis_name(p->out, &a);
        h5q_text_char(p->out, '=');
        append_axis_label(p->out, &a, 0);
        close_axis(&a);
    }
    if (p->out->size > start) h5q_text_char(p->out, '\n');
}

static bool draw(const plot *p) {
    if (p->frame->part.rank == 1) return draw_line(p);
    return is_scatter(p->frame) ? draw_scatter(p) : draw_map(p);
}

static bool has_extension(const char *name, const char *extension) {
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

/* What a PNG has no room for, such as the range of the values, is left in the plot's text. */
static bool save(const settings *s, const plot *p) {
    const frame *f = p->frame;
    bool is_svg = has_extension(s->output, ".svg");
    if (!is_svg && (f->part.rank == 1 || is_scatter(f))) {
        complain("%s: %s: is drawn as a %s plot, which needs its axes; save it as .svg", f->reporter->file,
                 f->view->path, f->part.rank == 1 ? "line" : "scatter");
        return false;
    }
    destination d;
    if (!open_destination(
            &d, s->output,
            (destination_rules){h5q_describe(f->view->object)->file, f->reporter->file, s->force}))
        return false;
    svg drawing = {0};
    figure into = {&d.out, is_svg ? &drawing : NULL};
    plot saved = *p;
    saved.figure = &into;
    bool is_drawn = draw(&saved);
    if (is_drawn && is_svg) write_svg(&drawing, p->out, &d.out);
    h5q_text_free(&drawing.body);
    return close_destination(&d, is_drawn);
}

static bool draw_array(const settings *s, decoding *d, const data_view *view, const terminal *to,
                       h5q_textbuf *out) {
    frame f = {.view = view, .reporter = d->reporter};
    h5q_member value;
    if (!choose_value(s, view, d->reporter, &value) ||
        !select_picture_part(d, view, view->path, s->slice, &s->at, &f.part))
        return false;
    if (f.part.elements < 2) {
        complain("%s: %s: has %s%s; expected at least two to draw%s", d->reporter->file, view->path,
                 f.part.elements ? "one value" : "no values",
                 f.part.elements < view->shape.elements ? " in that part" : "",
                 f.part.elements ? ", but 'h5quill export' prints it" : "");
        return false;
    }
    if (d->decodes) notice_view(d, view);
    choose_first_frame(&f);
    f.numbers = start_numbers(value, view->type->size, &s->picture.ignored, d->reporter, view->path);
    plot p = {.frame = &f,
              .settings = &s->picture,
              .terminal = to,
              .out = out,
              .width = h5q_min(to->width, MOST_COLUMNS),
              .height = h5q_min(h5q_max(to->height, LINES_BESIDE_PLOT + FEWEST_LINES) - LINES_BESIDE_PLOT,
                                MOST_LINES)};
    append_title(&p, s);
    append_position(&p);
    bool is_drawn = s->output ? save(s, &p) : draw(&p);
    append_frame_advice(out, &f);
    if (!is_drawn) out->size = 0;
    end_numbers(&f.numbers);
    return is_drawn;
}

static bool show_path(const settings *s, decoding *d, h5q_file *file, const char *path, output *out) {
    terminal to = describe_terminal(out->descriptor);
    if (s->output) to.has_colour = to.has_true_colour = false; /* the title may go into the file */
    data_view *view = open_named_view(d, file, path);
    if (view && view->kind != VIEW_ARRAY && view->kind != VIEW_UNKNOWN) {
        data_view *group = view;
        view = open_default_array(d, group, &to, out);
        h5q_close_view(group);
    }
    bool is_array = view && view->kind == VIEW_ARRAY;
    if (view && !is_array)
        complain("%s: %s: is a %s; expected a dataset of numbers", d->reporter->file, view->path,
                 view->class_name ? view->class_name : "group");
    bool is_drawn = is_array && draw_array(s, d, view, &to, &out->buffer);
    h5q_close_view(view);
    return is_drawn;
}

static bool show_file(const settings *s, const command_line *line) {
    if (line->operand_count < 1 || line->operand_count > 2) {
        complain("show expects one FILE and at most one PATH in it; see 'h5quill show --help'");
        return false;
    }
    if (s->is_stored && s->at.size) {
        complain("--at needs the decoded coordinates; with --no-decode, use --slice");
        return false;
    }
    if (s->output && !has_extension(s->output, ".png") && !has_extension(s->output, ".svg")) {
        complain("%s: show saves only .png and .svg", s->output);
        return false;
    }
    reporter r = {.file = line->operands[0]};
    h5q_file *file = open_input_for_values(&r, line->open);
    if (!file) return false;
    decoding d = start_decoding(file, &r, (view_options){.decodes = !s->is_stored});
    d.has_convention = true; /* Nobody asked for decoding, so finding no convention needs no note. */
    output out = {.descriptor = STDOUT_FILENO};
    bool is_drawn = show_path(s, &d, file, line->operand_count > 1 ? line->operands[1] : "/", &out);
    bool is_written = finish_output(&out, "standard output");
    end_decoding(&d);
    close_input(&r, file);
    return is_drawn && is_written && !r.failed;
}

int run_show(int argc, char **argv) {
    settings s = {0};
    command_line line = {.open = &(h5q_options){0}};
    parse_result parsed = parse_command_line(&syntax, &s, argc, argv, &line);
    bool succeeded = parsed == PARSE_OK ? show_file(&s, &line) : parsed == PARSE_DONE;
    h5q_text_free(&s.at);
    h5q_vector_free(&s.picture.ignored);
    return !succeeded;
}
