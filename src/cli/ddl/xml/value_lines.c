/* Values as XML text: the steps that differ from DDL's, and the layout of lines. */
#include "cli/ddl/references.h"
#include "cli/ddl/xml/escape.h"
#include "cli/ddl/xml/writer.h"
#include "cli/text/memory.h"

#include <inttypes.h>

static void append_quoted(printer *p, const char *bytes, size_t size) {
    h5q_text_char(p->out, '"');
    append_xml(p->out, bytes, size, XML_IN_QUOTES, p->style->strings);
    h5q_text_char(p->out, '"');
}

/* A string that is a whole element ends at its first null, whatever its padding. */
static bool print_string(printer *p, const step *s, const uint8_t *value) {
    const void *bytes = value;
    size_t size = s->type->size;
    if (s->type->is_variable &&
        h5q_fetch(p->heap, p->array, s->type, value, &bytes, &size, &p->error) != H5Q_OK)
        return false;
    size_t start = p->out->size;
    if (bytes)
        append_quoted(p, bytes, strnlen(bytes, size));
    else
        h5q_text_add(p->out, "NULL");
    xml_wrap(p->style->context, p->out, start);
    return true;
}

/* A reference that is a whole element is its target's path, or null if no path leads there. */
static bool print_reference(printer *p, const step *s, const uint8_t *value) {
    xml *x = p->style->context;
    const h5q_reference *reference = h5q_fetch_reference(p->heap, p->array, s->type, value, &p->error);
    if (!reference) return false;
    h5q_textbuf path = {0};
    if (reference->address != H5Q_NO_ADDRESS &&
        !h5q_append_indexed_path(&path, paths_in_document(x->settings, x->file), reference->address)) {
        if (h5q_may_hide_target(paths_in_document(x->settings, x->file), &p->error)) return false;
        x->met_dangling = true;
    }
    if (!path.size) h5q_text_add(&path, "NULL");
    append_quoted(p, path.data, path.size);
    h5q_text_free(&path);
    return true;
}

bool xml_nested_reference(void *context, printer *p, h5q_reference_form form,
                          const h5q_reference *reference) {
    const xml *x = context;
    if (reference->file && !has_turn(x->ahead)) return true;
    return print_nested_reference(x->settings, p, form, reference);
}

static bool print_escaped(printer *p, const step *s, const uint8_t *value) {
    size_t start = p->out->size;
    if (!print_element(p, s->inner, value)) return false;
    escape_xml_from(p->out, start, p->style->strings);
    return true;
}

/* A plan of one step, which for most types wraps the plan of DDL. */
static plan *compile_xml_plan(const xml *x, const h5q_type *type) {
    plan *p = must_allocate(1, sizeof *p);
    step *s = must_allocate(1, sizeof *s);
    *p = (plan){.steps = s, .count = 1};
    *s = (step){.type = type};
    s->print = type->type_class == H5Q_STRING      ? print_string
               : type->type_class == H5Q_REFERENCE ? print_reference
                                                   : print_escaped;
    if (s->print == print_escaped) s->inner = compile_plan(type, &x->style, x->indent);
    return p;
}

static void warn_of_dangling(xml *x, const char *path) {
    if (!x->met_dangling) return;
    x->met_dangling = false;
    h5q_error warning = {0};
    h5q_set_error(&warning, H5Q_NOT_FOUND, H5Q_NO_ADDRESS,
                  "%s: a reference to an object with no path is printed as NULL", path);
    report_warning(x->reporter, &warning);
}

void xml_value(xml *x, const h5q_object *array, const void *element, const char *path) {
    const h5q_type *type = h5q_describe(array)->type;
    printer p = {.out = xml_text(x), .style = &x->style, .array = array};
    if (type->indirect && !(p.heap = h5q_open_heap(x->file, NULL))) out_of_memory();
    plan *by = compile_xml_plan(x, type);
    if (!print_element(&p, by, element)) report_error(x->reporter, path, &p.error);
    warn_of_dangling(x, path);
    free_plan(by);
    h5q_close_heap(p.heap);
}

/* Values carry no index, so a gap is marked by an element: a parser would drop a comment, and take the
 * later values for the lost ones. Returns the cell after the gap. */
static size_t mark_gap(const line_layout *layout, const cells *c, size_t from, uint64_t first,
                       h5q_textbuf *out) {
    size_t to = from;
    while (to < c->count && c->starts[to + 1] == c->starts[to]) to++;
    h5q_text_new_line(out, layout->indent);
    h5q_text_printf(out, "<LostValues First=\"%" PRIu64 "\" Count=\"%zu\"/>", first + from, to - from);
    return to;
}

static void fill_lines(const line_layout *layout, cells *c, uint64_t first, open_line *line,
                       h5q_textbuf *out) {
    size_t column = line->column;
    for (size_t i = 0; i < c->count;) {
        size_t cell_size = c->starts[i + 1] - c->starts[i];
        if (!cell_size) {
            i = mark_gap(layout, c, i, first, out);
            column = LINE_FULL;
            continue;
        }
        size_t size = cell_size - 1; /* with its space, without its comma */
        char *end = must_reserve(out, layout->indent + size);
        if (column + size > layout->width) {
            column = layout->indent - 1;
            *end++ = '\n';
            end = (char *)memset(end, ' ', column) + column;
        }
        h5q_text_commit(out, (char *)memcpy(end, c->text.data + c->starts[i++], size) + size);
        column += size;
    }
    line->column = column;
}

/* Each value has a line, unless -w is given; strings and references always do. */
static unsigned line_width(const xml *x, const h5q_type *type) {
    bool is_quoted = type->type_class == H5Q_STRING || type->type_class == H5Q_REFERENCE;
    return is_quoted ? 0 : value_width(x->settings);
}

void xml_values(xml *x, const h5q_object *array, const char *path) {
    if (!has_room_in(x->ahead, array)) return;
    const h5q_info *info = h5q_describe(array);
    loss_log log = {.reporter = x->reporter, .path = path, .rank = info->shape->rank};
    plan *by = is_plain_number(info->type, &x->style) ? NULL : compile_xml_plan(x, info->type);
    value_job job = {.array = array,
                     .style = &x->style,
                     .indent = x->indent,
                     .width = line_width(x, info->type),
                     .plan = by,
                     .break_lines = fill_lines,
                     .lose = log_loss,
                     .context = &log};
    if (x->settings->shows_progress && !x->ahead) begin_job_progress(&job, path);
    h5q_error error;
    h5q_status status = write_values(x->values, &job, x->out, &error);
    if (status != H5Q_OK && status != H5Q_STOPPED) {
        report_error(x->reporter, path, &error);
        xml_line(x, "   Unable to print data.");
    }
    warn_of_dangling(x, path);
    close_loss_log(&log);
    free_plan(by);
}
