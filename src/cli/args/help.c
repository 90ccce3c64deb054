#include "cli/args/help.h"

#include "cli/input/open.h"
#include "cli/report/report.h"
#include "cli/tools/tools.h"

#include <unistd.h>

enum { PURPOSE_COLUMN = 8, HELP_COLUMN = 30, PAGE_WIDTH = 80 };

const option help_options[] = {
    {'h', "help", NO_VALUE, NULL, "print this help", NULL, 0},
    {'V', "version", NO_VALUE, NULL, "print the version and the filters built in", NULL, 0},
    {0},
};

/* Continue a line that has reached `column`. */
static void append_wrapped(h5q_textbuf *t, const char *words, size_t column, size_t indent) {
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (column > indent && column + 1 + length >= PAGE_WIDTH) {
            h5q_text_char(t, '\n');
            column = 0;
        }
        size_t gap = column < indent ? indent - column : column > indent;
        h5q_text_spaces(t, gap);
        h5q_text_append(t, words, length);
        column += gap + length;
    }
    h5q_text_char(t, '\n');
}

static void append_option(h5q_textbuf *t, const option *o) {
    size_t start = t->size;
    if (o->letter)
        h5q_text_printf(t, o->name ? "  -%c, " : "  -%c", o->letter);
    else
        h5q_text_spaces(t, 6);
    if (o->name) h5q_text_printf(t, "--%s", o->name);
    if (o->rule != NO_VALUE)
        h5q_text_printf(t, o->rule == REQUIRED_VALUE ? "%c%s" : "[%c%s]", o->name ? '=' : ' ', o->value_name);
    if (t->size - start + 2 > HELP_COLUMN) {
        h5q_text_char(t, '\n');
        start = t->size;
    }
    append_wrapped(t, o->help, t->size - start, HELP_COLUMN);
}

static void append_table(h5q_textbuf *t, const option *o) {
    for (; o->letter || o->name || o->help; o++) {
        if (!o->letter && !o->name)
            h5q_text_printf(t, "\n%s:\n", o->help);
        else if (o->help)
            append_option(t, o);
    }
}

void append_example(h5q_textbuf *t, const char *command, const example *e) {
    h5q_text_printf(t, "  h5quill %s %s\n", command, e->arguments);
    append_wrapped(t, e->purpose, 0, PURPOSE_COLUMN);
}

/* It names the options, so that a search of the page still finds them. */
static void append_pointer_to_drivers(h5q_textbuf *t) {
    h5q_textbuf words = {0};
    h5q_text_add(&words, "'h5quill help drivers' explains the options for file drivers and S3:");
    for (const option *o = driver_options; o->name || o->help; o++) {
        if (o->letter) h5q_text_printf(&words, " -%c", o->letter);
        if (o->name && o->help) h5q_text_printf(&words, " --%s", o->name);
    }
    h5q_text_char(t, '\n');
    append_wrapped(t, h5q_text_string(&words), 0, 0);
    h5q_text_free(&words);
}

bool print_help(const command_syntax *syntax) {
    output out = {.descriptor = STDOUT_FILENO};
    h5q_text_printf(&out.buffer, "usage: h5quill %s [OPTIONS] %s\n\n", syntax->name, syntax->operands);
    append_wrapped(&out.buffer, syntax->summary, 0, 0);
    if (syntax->examples) h5q_text_add(&out.buffer, "\nExamples:\n");
    for (const example *e = syntax->examples; e && e->arguments; e++)
        append_example(&out.buffer, syntax->name, e);
    append_table(&out.buffer, syntax->options);
    append_table(&out.buffer, open_options);
    append_table(&out.buffer, help_options);
    append_pointer_to_drivers(&out.buffer);
    return finish_output(&out, "standard output");
}

bool print_driver_help(void) {
    output out = {.descriptor = STDOUT_FILENO};
    append_wrapped(
        &out.buffer,
        "Every command takes these options. They are seldom needed: the driver is guessed from the "
        "name, and an s3:// name uses the AWS_* variables.",
        0, 0);
    append_table(&out.buffer, driver_options);
    return finish_output(&out, "standard output");
}

bool print_version(void) {
    output out = {.descriptor = STDOUT_FILENO};
    if (running_tool()) {
        /* Build scripts take the HDF5 version from the third word of the first line. */
        h5q_text_printf(&out.buffer, "%s: Version 2.2.0\nh5quill %s\n", running_tool(), h5q_version());
        return finish_output(&out, "standard output");
    }
    h5q_text_printf(&out.buffer, "h5quill %s\nfilters:", h5q_version());
    for (size_t i = 0; h5q_builtin_filter(i, NULL); i++)
        h5q_text_printf(&out.buffer, " %s", h5q_builtin_filter(i, NULL));
    h5q_text_char(&out.buffer, '\n');
    return finish_output(&out, "standard output");
}
