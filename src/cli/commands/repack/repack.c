/* The `repack` command, which is h5q_repack. */
#include "cli/commands/commands.h"
#include "cli/input/open.h"
#include "cli/input/overwrite.h"
#include "cli/report/job_meter.h"
#include "h5quill_toolkit.h"

#include <stdlib.h>

typedef struct {
    h5q_options open;
    const char *compress;
    h5q_vector chunks, only, exclude; /* of const char * */
    bool inlines, force;
} repack_settings;

#define FIELD(name) offsetof(repack_settings, name)

static const option options[] = {
    {.help = "Options"},
    {0, "compress", REQUIRED_VALUE, "SPEC",
     "give every dataset these filters, such as shuffle+gzip:6, zstd, lz4, lzf, fletcher32 or none",
     set_string, FIELD(compress)},
    {0, "chunks", REQUIRED_VALUE, "[PATH=]SHAPE",
     "give one dataset, or all of that rank, chunks such as 100x100 or 1xall; may be repeated", add_string,
     FIELD(chunks)},
    {0, "only", REQUIRED_VALUE, "PATH", "copy only this object and what is under it; may be repeated",
     add_string, FIELD(only)},
    {0, "exclude", REQUIRED_VALUE, "PATH", "leave out this object, or all that fit a glob; may be repeated",
     add_string, FIELD(exclude)},
    {0, "inline", NO_VALUE, NULL,
     "turn virtual datasets, external raw data and external links into plain contents", set_flag,
     FIELD(inlines)},
    {0, "force", NO_VALUE, NULL, "replace all of OUT if it exists, unless it is an input", set_flag,
     FIELD(force)},
    {0},
};

static const example examples[] = {
    {"run.h5 small.h5 --compress shuffle+gzip:6", "compress it on all cores"},
    {"run.h5 series.h5 --chunks /u=allx16x16", "make the history of one point quick to read"},
    {"master.h5 whole.h5 --inline", "gather a file and those that it names into one"},
    {0},
};

static const command_syntax syntax = {
    .name = "repack",
    .operands = "IN OUT",
    .summary = "Copy a file without its dead space and with its metadata first. OUT appears only once it is "
               "complete. Damage, or anything that cannot be carried over, is an error.",
    .options = options,
    .examples = examples};

static bool repack(repack_settings *settings, const char *input, const char *name) {
    if (!spares_standard_input(name, input)) return false;
    reporter r = {.file = input};
    h5q_file *file = open_input(&r, &settings->open);
    if (!file) return false;
    job_meter meter = {.label = r.file};
    h5q_repack_options job = {.size = sizeof job,
                              .compress = settings->compress,
                              .chunks = end_with_null(&settings->chunks),
                              .only = end_with_null(&settings->only),
                              .exclude = end_with_null(&settings->exclude),
                              .inlines = settings->inlines,
                              .force = settings->force,
                              .progress = show_job_progress,
                              .context = &meter};
    h5q_error error;
    bool is_done = h5q_repack(file, name, &job, &error) == H5Q_OK;
    end_progress();
    if (!is_done) report_error(&r, NULL, &error);
    close_input(&r, file);
    return is_done;
}

int run_repack(int argc, char **argv) {
    repack_settings settings = {0};
    command_line line = {.open = &settings.open};
    parse_result parsed = parse_command_line(&syntax, &settings, argc, argv, &line);
    if (parsed == PARSE_OK && line.operand_count != 2) {
        complain("repack takes one file to read and one to write; see 'h5quill repack --help'");
        parsed = PARSE_FAILED;
    }
    bool is_done =
        parsed == PARSE_DONE || (parsed == PARSE_OK && repack(&settings, line.operands[0], line.operands[1]));
    h5q_vector_free(&settings.chunks);
    h5q_vector_free(&settings.only);
    h5q_vector_free(&settings.exclude);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
