/* The `export` command: the values of datasets, in a format that other programs read. */
#include "cli/commands.h"
#include "cli/export/destination.h"
#include "cli/export/formats.h"
#include "cli/input/open.h"

#include <unistd.h>

typedef struct {
    export_settings export;
    const export_format *format; /* or NULL */
    const char *output;
    h5q_options open;
} settings;

static bool set_format(void *all, const option *o, const char *value) {
    settings *s = all;
    s->format = format_named(value);
    return s->format || reject_value(o, value, "csv, tsv, json, jsonl, npy or png");
}

#define FIELD(name) offsetof(settings, name)

static const option options[] = {
    {.help = "Options"},
    {'o', "output", REQUIRED_VALUE, "OUT", "write to OUT, which appears only when complete", set_string,
     FIELD(output)},
    {0, "format", REQUIRED_VALUE, "FORMAT",
     "csv, tsv, json, jsonl, npy or png (default: OUT's extension, or else csv)", set_format, 0},
    {0, "slice", REQUIRED_VALUE, "S", "take a part, in NumPy's notation, such as 3:20:2,-5: or 0,...",
     set_slice, FIELD(export.slice)},
    {0, "fields", REQUIRED_VALUE, "A,B", "take these members of a compound", set_string,
     FIELD(export.fields)},
    {0, "raw-text", NO_VALUE, NULL, "put no apostrophe before a string that a spreadsheet would run",
     set_flag, FIELD(export.raw_text)},
    {0, "salvage", NO_VALUE, NULL, "write lost values as empty, null or NaN rather than fail", set_flag,
     FIELD(export.salvage)},
    {0},
};

static const example examples[] = {
    {"run.h5 events --fields time,channel > events.csv", "two columns of a table, as CSV"},
    {"run.h5 scan/x scan/y -o points.tsv", "two datasets side by side"},
    {"run.h5 scan/image --slice ::2,-100: -o corner.png", "a part of an image, as a picture"},
    {0},
};

static const command_syntax syntax = {
    .name = "export",
    .operands = "FILE PATH...",
    .summary = "Write the values of datasets in a format that other programs read.",
    .options = options,
    .examples = examples};

static bool write_job(export_job *job, const settings *s) {
    destination d;
    if (!open_destination(&d, s->output, job)) return false;
    const export_format *f = choose_format(s->format, s->output);
    if (!f) return close_destination(&d, false);
    job->out = &d.out;
    job->is_terminal = isatty(d.out.descriptor);
    bool is_legible = !f->is_binary || !job->is_terminal;
    if (!is_legible) complain("%s is not text; expected -o OUT or a pipe, not a terminal", f->name);
    bool is_published = close_destination(&d, is_legible && f->write(job));
    job->out = NULL;
    return is_published;
}

static bool export_file(const settings *s, const command_line *line) {
    reporter r = {.file = line->operands[0]};
    export_job job = {.settings = &s->export, .reporter = &r, .file = open_input(&r, &s->open)};
    if (!job.file) return false;
    bool succeeded =
        open_inputs(&job, line->operands + 1, (size_t)line->operand_count - 1) && write_job(&job, s);
    close_inputs(&job);
    close_input(&r, job.file);
    return succeeded && !r.failed;
}

int run_export(int argc, char **argv) {
    settings s = {0};
    command_line line = {.open = &s.open};
    parse_result parsed = parse_command_line(&syntax, &s, argc, argv, &line);
    if (parsed != PARSE_OK) return parsed == PARSE_FAILED;
    if (line.operand_count >= 2) return !export_file(&s, &line);
    complain("export expects a FILE and the PATH of a dataset in it; 'h5quill ls FILE' shows the paths");
    return 1;
}
