/* The `diff` command: what differs between two files, objects or folders. */
#include "cli/args/options.h"
#include "cli/commands/commands.h"
#include "cli/input/named.h"
#include "cli/input/open.h"
#include "cli/report/progress.h"
#include "cli/report/terminal.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "toolkit/compare/engine.h"
#include "toolkit/compare/report.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { SAME, DIFFERENT, TROUBLE };

typedef struct {
    h5q_compare_options compare;
    h5q_options open;
    h5q_vector excluded, ignored_attributes; /* of const char * */
    const char *fields;
    bool quiet, json;
} diff_settings;

/* Read as a double, so that "--abs 0.1" admits 0 against the double 0.1. */
static bool set_tolerance(void *settings, const option *o, const char *value) {
    char *end;
    double number = strtod(value, &end);
    if (end == value || *end || !isfinite(number) || number < 0)
        return reject_value(o, value, "a number that is not negative, such as 1e-6");
    *(double *)((char *)settings + o->field) = number;
    return true;
}

#define FIELD(name) offsetof(diff_settings, name)

static const option options[] = {
    {.help = "Options"},
    {0, "abs", REQUIRED_VALUE, "X", "numbers are equal if |a-b| <= X", set_tolerance,
     FIELD(compare.absolute)},
    {0, "rel", REQUIRED_VALUE, "X",
     "numbers are equal if |a-b| <= X * max(|a|,|b|); with --abs, either is enough", set_tolerance,
     FIELD(compare.relative)},
    {0, "exclude", REQUIRED_VALUE, "GLOB", "skip objects whose path or name fits; may be repeated",
     add_string, FIELD(excluded)},
    {0, "fields", REQUIRED_VALUE, "A,B", "compare only these members of compound datasets", set_string,
     FIELD(fields)},
    {0, "ignore-attr", REQUIRED_VALUE, "NAME", "skip attributes with this name or glob; may be repeated",
     add_string, FIELD(ignored_attributes)},
    {0, "ignore-types", NO_VALUE, NULL, "let number types differ, such as float32 and float64", set_flag,
     FIELD(compare.ignore_types)},
    {0, "follow-links", NO_VALUE, NULL,
     "compare only what soft and external links lead to, and not their text", set_flag,
     FIELD(compare.follow_links)},
    {'q', "quiet", NO_VALUE, NULL, "print no differences, and stop at the first", set_flag, FIELD(quiet)},
    {0, "json", NO_VALUE, NULL, "print JSON", set_flag, FIELD(json)},
    {0},
};

static const example examples[] = {
    {"old.h5 new.h5", "everything that differs"},
    {"old.h5 new.h5 --rel 1e-6 --ignore-attr date", "allow for rounding, and skip an attribute"},
    {"run.h5 run.h5 scan1 scan2", "two groups of one file"},
    {"results/ expected/", "the HDF5 files of two folders, by name"},
    {0},
};

static const command_syntax syntax = {
    .name = "diff",
    .operands = "A B [PATH [PATH_IN_B]]",
    .summary = "Compare the structure, attributes and values of two files, however they are stored, or of "
               "the files in two folders. Exit status: 0 same, 1 different, 2 trouble.",
    .options = options,
    .examples = examples};

/* The observer of the comparison, which prints what it is told. */
typedef struct {
    const diff_settings *settings;
    reporter reporters[2];
    h5q_file *files[2];
    output out;
    terminal terminal;
    h5q_json json;
    uint64_t bytes_done;
} diff_printer;

static h5q_object *open_side(void *context, int side, const char *name, const char *path) {
    diff_printer *p = context;
    reporter *r = &p->reporters[side];
    *r = (reporter){.file = name};
    p->files[side] = open_input(r, &p->settings->open);
    return p->files[side] ? open_named_or_attribute(p->files[side], path, r) : NULL;
}

static void close_side(void *context, int side, h5q_object *object) {
    diff_printer *p = context;
    h5q_close_object(object);
    close_input(&p->reporters[side], p->files[side]);
}

static bool print_difference(void *context, const h5q_difference *difference) {
    diff_printer *p = context;
    if (p->settings->json)
        h5q_write_difference(&p->json, difference);
    else
        h5q_append_difference(&p->out.buffer, p->terminal.has_colour, difference);
    clear_progress();
    return p->terminal.is_terminal ? output_flush(&p->out) : output_poll(&p->out);
}

static void print_fault(void *context, int side, const char *path, const h5q_error *cause) {
    if (side == NEITHER_SIDE)
        complain("%s", cause->what);
    else
        report_error(&((diff_printer *)context)->reporters[side], path, cause);
}

static void print_warning(void *context, const char *warning) {
    (void)context;
    complain("warning: %s", warning);
}

static void begin_pair(void *context, const h5q_object_pair *pair) {
    (void)context;
    const h5q_info *info = h5q_describe(pair->objects[0]);
    if (info->kind == H5Q_DATASET)
        begin_progress(pair->paths[0], h5q_mul(info->shape->elements, info->type->size));
}

static void end_pair(void *context, const h5q_object_pair *pair) {
    (void)context;
    if (h5q_describe(pair->objects[0])->kind == H5Q_DATASET) end_progress();
}

static bool show_progress(void *context, uint64_t done, uint64_t total) {
    (void)total;
    diff_printer *p = context;
    if (done != p->bytes_done) advance_progress(done - p->bytes_done);
    p->bytes_done = done;
    return true;
}

static int compare_operands(diff_settings *settings, char **operands, int count) {
    if (count < 2 || count > 4) {
        complain("expected two files and at most two paths; see 'h5quill diff --help'");
        return TROUBLE;
    }
    diff_printer p = {.settings = settings,
                      .out = {.descriptor = settings->quiet ? -1 : STDOUT_FILENO},
                      .terminal = describe_terminal(STDOUT_FILENO),
                      .json = {.out = &p.out.buffer}};
    h5q_compare_job job = {.options = settings->compare,
                           .observer = {.context = &p,
                                        .open = open_side,
                                        .close = close_side,
                                        .differ = print_difference,
                                        .fault = print_fault,
                                        .warn = print_warning,
                                        .begin_pair = begin_pair,
                                        .end_pair = end_pair}};
    job.options.exclude = end_with_null(&settings->excluded);
    job.options.ignore_attributes = end_with_null(&settings->ignored_attributes);
    job.options.stop_at_first = settings->quiet;
    job.options.progress = show_progress;
    job.options.context = &p;
    if (count > 2) job.options.path = operands[2];
    if (count > 3) job.options.path_in_b = operands[3];
    job.options.fields = (const char *[]){settings->fields, NULL};

    bool has_run = h5q_compare_names(&job, (const char *[]){operands[0], operands[1]});
    if (!has_run) complain("%s", job.error.what);
    bool is_complete = has_run && !job.is_incomplete;
    if (settings->json && job.has_begun) h5q_end_differences(&p.json, is_complete);
    if (!finish_output(&p.out, "standard output") || !is_complete) return TROUBLE;
    return job.difference_count ? DIFFERENT : SAME;
}

int run_diff(int argc, char **argv) {
    diff_settings settings = {0};
    command_line line = {.open = &settings.open};
    parse_result parsed = parse_command_line(&syntax, &settings, argc, argv, &line);
    int status = parsed == PARSE_DONE ? SAME : TROUBLE;
    if (parsed == PARSE_OK) status = compare_operands(&settings, line.operands, line.operand_count);
    h5q_vector_free(&settings.excluded);
    h5q_vector_free(&settings.ignored_attributes);
    return status;
}
