/* The `export` command: the values of datasets, in a format that other programs read. */
#include "cli/args/at.h"
#include "cli/args/exclude.h"
#include "cli/commands/commands.h"
#include "cli/commands/export/formats.h"
#include "cli/commands/export/references.h"
#include "cli/input/open.h"
#include "cli/report/destination.h"

#include <strings.h>
#include <unistd.h>

typedef struct {
    export_settings export;
    const export_format *format; /* or NULL */
    bool gives_references;
    references_settings references;
    h5q_options open;
} settings;

static bool set_format(void *all, const option *o, const char *value) {
    settings *s = all;
    s->format = format_named(value);
    s->gives_references = strcasecmp(value, "kerchunk") == 0;
    return s->format || s->gives_references ||
           reject_value(o, value, "csv, tsv, json, jsonl, npy, png or kerchunk");
}

#define FIELD(name) offsetof(settings, name)

static const option options[] = {
    {.help = "Options"},
    {'o', "output", REQUIRED_VALUE, "OUT", "write to OUT, which appears only when complete", set_string,
     FIELD(export.output)},
    {0, "format", REQUIRED_VALUE, "FORMAT",
     "csv, tsv, json, jsonl, npy, png or kerchunk (default: OUT's extension, or else csv)", set_format, 0},
    {0, "slice", REQUIRED_VALUE, "S", "take a part, in NumPy's notation, such as 3:20:2,-5: or 0,...",
     set_slice, FIELD(export.slice)},
    {0, "decode", NO_VALUE, NULL, DECODE_HELP, set_flag, FIELD(export.decodes)},
    {0, "at", REQUIRED_VALUE, "NAME=V,...", AT_HELP, set_at, FIELD(export.at)},
    {0, "fields", REQUIRED_VALUE, "A,B",
     "take these members of a compound or columns of a table, or put these columns of obs beside a matrix",
     set_string, FIELD(export.fields)},
    {0, "raw-text", NO_VALUE, NULL, "put no apostrophe before a string that a spreadsheet would run",
     set_flag, FIELD(export.raw_text)},
    {0, "salvage", NO_VALUE, NULL, "write lost values as empty, null or NaN rather than fail", set_flag,
     FIELD(export.salvage)},
    {0, "force", NO_VALUE, NULL, "let OUT replace an HDF5 or netCDF file, unless it is an input", set_flag,
     FIELD(export.force)},
    {.help = "Options for png"},
    PICTURE_OPTIONS(FIELD(export.picture)),
    {.help = "Options for kerchunk"},
    {0, "url", REQUIRED_VALUE, "URL", "where readers will find FILE (default: its own name)", set_string,
     FIELD(references.url)},
    EXCLUDE_OPTION(FIELD(references.excluded)),
    {0},
};

static const example examples[] = {
    {"run.h5 events --fields time,channel > events.csv", "two columns of a table, as CSV"},
    {"run.h5 scan/x scan/y -o points.tsv", "two datasets side by side"},
    {"sea.nc sst --at lat=52,lon=4.3", "a decoded time series at one place"},
    {"cells.h5ad X --at symbol=CD4,symbol=MS4A1 --fields cell_type", "two genes, beside a column of obs"},
    {"run.h5 scan/image --slice ::2,-100: -o corner.png", "a part of an image, as a picture"},
    {"run.h5 frames --slice 7 --log --range 1%,99.9% -o 7.png", "a frame whose values span decades"},
    {"sea.nc / --format kerchunk --url s3://data/sea.nc -o sea.json",
     "references, with which Zarr reads the file"},
    {0},
};

static const command_syntax syntax = {
    .name = "export",
    .operands = "FILE PATH...",
    .summary = "Write datasets, attributes (PATH@NAME) and groups in a format that other programs read.",
    .options = options,
    .examples = examples};

/* The first input that only JSON can hold, or NULL. */
static const export_input *find_nested(const export_job *job) {
    for (size_t i = 0; i < job->input_count; i++)
        if (job->inputs[i].view->kind != VIEW_ARRAY) return &job->inputs[i];
    return NULL;
}

/* NULL after complaining. */
static const export_format *format_for(const export_job *job, const settings *s) {
    const export_format *f = choose_format(s->format, s->export.output);
    const export_input *nested = find_nested(job);
    if (f && f->write != write_png && (looks_at_values(&s->export.picture) || s->export.picture.flips)) {
        complain("--range, --log, --ignore and --flip are for pictures; expected png, not %s", f->name);
        return NULL;
    }
    if (!f || !nested) return f;
    if (f->write == write_json || !format_asked_for(s->format, s->export.output)) return format_named("json");
    refuse(job, nested, "is a %s; expected a dataset, as 'h5quill ls' shows, or --format json",
           nested->view->class_name ? nested->view->class_name : "group");
    return NULL;
}

static bool write_job(export_job *job, const settings *s) {
    destination d;
    if (!open_destination(&d, s->export.output,
                          (destination_rules){job->file, job->reporter->file, s->export.force}))
        return false;
    const export_format *f = format_for(job, s);
    if (!f) return close_destination(&d, false);
    job->out = &d.out;
    job->is_terminal = isatty(d.out.descriptor);
    bool is_legible = !f->is_binary || !job->is_terminal;
    if (!is_legible) complain("%s is not text; expected -o OUT or a pipe, not a terminal", f->name);
    bool is_published = close_destination(&d, is_legible && (!job->input_count || f->write(job)));
    job->out = NULL;
    return is_published;
}

static bool export_file(const settings *s, const command_line *line) {
    reporter r = {.file = line->operands[0]};
    export_job job = {.settings = &s->export, .reporter = &r, .file = open_input_for_values(&r, &s->open)};
    if (!job.file) return false;
    const export_format *asked = format_asked_for(s->format, s->export.output);
    view_options form = (asked ? asked : format_named("csv"))->form;
    form.decodes = s->export.decodes;
    decoding d = start_decoding(job.file, &r, form);
    job.decoding = &d;
    job.is_picture = asked && asked->write == write_png;
    job.is_sheet = !asked || asked->write == write_csv || asked->write == write_tsv;
    job.may_nest = !asked || asked->write == write_json;
    /* A picture leaves out the fill value anyway, and has the same colours whether or not its values are
     * unpacked. */
    if (job.is_picture && !looks_at_values(&s->export.picture)) d.unmentioned = "CF";
    bool succeeded =
        open_inputs(&job, line->operands + 1, (size_t)line->operand_count - 1) && write_job(&job, s);
    close_inputs(&job);
    end_decoding(&d);
    close_input(&r, job.file);
    return succeeded && !r.failed;
}

int run_export(int argc, char **argv) {
    settings s = {0};
    command_line line = {.open = &s.open};
    parse_result parsed = parse_command_line(&syntax, &s, argc, argv, &line);
    s.export.decodes |= s.export.at.size > 0;
    bool succeeded = parsed == PARSE_DONE;
    if (parsed == PARSE_OK && s.gives_references)
        succeeded = export_references(&s.export, &s.references, &line);
    else if (parsed == PARSE_OK && (s.references.url || s.references.excluded.count))
        complain("--url and --exclude are for --format kerchunk");
    else if (parsed == PARSE_OK && line.operand_count >= 2)
        succeeded = export_file(&s, &line);
    else if (parsed == PARSE_OK)
        complain("export expects a FILE and the PATH of a dataset in it; 'h5quill ls FILE' shows the paths");
    h5q_text_free(&s.export.at);
    h5q_vector_free(&s.references.excluded);
    h5q_vector_free(&s.export.picture.ignored);
    return !succeeded;
}
