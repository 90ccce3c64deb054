#include "cli/ddl/print/printer.h"

#include "cli/text/memory.h"
#include "core/base/error.h"

#include <assert.h>

void ddl_start(ddl *d, const ddl_settings *settings, h5q_file *file, reporter *r,
               const ddl_streams *streams) {
    *d = (ddl){.settings = settings,
               .file = file,
               .reporter = r,
               .streams = streams,
               .style = style_for(settings),
               .values = new_value_writer(file),
               .heap = h5q_open_heap(file, NULL)};
    if (!d->heap) out_of_memory();
    if (streams->ddl->is_terminal) d->style.strings |= ESCAPE_CONTROLS;
    d->style.append_reference = ddl_nested_reference;
    d->style.context = d;
}

void ddl_finish(ddl *d) {
    free_value_writer(d->values);
    h5q_close_heap(d->heap);
    h5q_map_free(&d->shown);
}

void ddl_name(const ddl *d, const char *name) {
    append_name(ddl_text(d), name, d->style.strings);
}

void ddl_quoted(const ddl *d, const char *name) {
    h5q_text_char(ddl_text(d), '"');
    ddl_name(d, name);
    h5q_text_char(ddl_text(d), '"');
}

void ddl_named(const ddl *d, const char *keyword, const char *name) {
    ddl_line(d, keyword);
    h5q_text_char(ddl_text(d), ' ');
    ddl_quoted(d, name);
}

void ddl_open(ddl *d) {
    ddl_add(d, " {");
    d->indent += INDENT_STEP;
}

void ddl_close(ddl *d) {
    assert(d->indent >= INDENT_STEP);
    d->indent -= INDENT_STEP;
    ddl_line(d, "}");
    output_poll(d->streams->ddl);
}

/* h5dump breaks a few kinds of header as it does values, even if that leaves a line with only its indent. It
 * counts a comma that is not there, and one level of indentation too many. */
void ddl_wrap(const ddl *d, size_t start) {
    h5q_textbuf *t = ddl_text(d);
    size_t line = start, end = start + strcspn(h5q_text_string(t) + start, "\n");
    while (line && t->data[line - 1] != '\n') line--;
    if (end - line + 1 + (d->indent ? INDENT_STEP : 0) <= d->settings->width) return;
    size_t size = t->size - start, gap = 1 + d->indent;
    h5q_text_spaces(t, gap);
    memmove(t->data + start + gap, t->data + start, size);
    memset(t->data + start, ' ', gap);
    t->data[start] = '\n';
}

void ddl_warn(const ddl *d, const char *path, const char *message) {
    h5q_error warning = {0};
    h5q_set_error(&warning, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "%s: %s", path, message);
    report_warning(d->reporter, &warning);
}

void ddl_numbers(const ddl *d, const uint64_t *numbers, unsigned count, const char *separator) {
    for (unsigned i = 0; i < count; i++) {
        if (i) ddl_add(d, separator);
        if (numbers[i] == H5Q_UNLIMITED)
            ddl_add(d, "H5S_UNLIMITED");
        else
            h5q_text_unsigned(ddl_text(d), numbers[i]);
    }
}
