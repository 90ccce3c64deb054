/* The `repack` command, which is h5q_repack. */
#include "cli/commands/commands.h"
#include "cli/input/open.h"
#include "cli/input/overwrite.h"
#include "cli/report/job_meter.h"
#include "h5quill_toolkit.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    h5q_options open;
    const char *compress;
    h5q_vector chunks, only, exclude, at, slices; /* of const char * */
    uint64_t page_size;
    bool inlines, force, swmr;
} repack_settings;

#define FIELD(name) offsetof(repack_settings, name)

static bool set_page_size(void *settings, const option *o, const char *value) {
    return parse_size(o, value, &((repack_settings *)settings)->page_size);
}

static const option options[] = {
    {.help = "Options"},
    {0, "compress", REQUIRED_VALUE, "SPEC",
     "give every dataset these filters, such as shuffle+gzip:6, zstd, lz4, lzf, fletcher32 or none",
     set_string, FIELD(compress)},
    {0, "chunks", REQUIRED_VALUE, "[PATH=]SHAPE",
     "give one dataset, or all of that rank, chunks such as 100x100 or 1xall; may be repeated", add_string,
     FIELD(chunks)},
    {0, "only", REQUIRED_VALUE, "PATH",
     "copy only this object, what is under it and the coordinates that it needs; may be repeated", add_string,
     FIELD(only)},
    {0, "exclude", REQUIRED_VALUE, "PATH", "leave out this object, or all that fit a glob; may be repeated",
     add_string, FIELD(exclude)},
    {0, "at", REQUIRED_VALUE, "NAME=V,...",
     "cut all netCDF variables at the nearest coordinate or to a range, as in lat=35..70,time=2020",
     add_string, FIELD(at)},
    {0, "slice", REQUIRED_VALUE, "PATH=SLICE",
     "cut a dataset by index, as in images=0:100,::2; may be repeated", add_string, FIELD(slices)},
    {0, "inline", NO_VALUE, NULL,
     "turn virtual datasets, external raw data and external links into plain contents", set_flag,
     FIELD(inlines)},
    {0, "page-size", REQUIRED_VALUE, "SIZE", "make a paged file for a cloud store, with pages such as 4M",
     set_page_size, 0},
    {0, "swmr", NO_VALUE, NULL, "write the newer format that SWMR writers need", set_flag, FIELD(swmr)},
    {0, "force", NO_VALUE, NULL, "replace all of OUT if it exists, unless it is an input", set_flag,
     FIELD(force)},
    {0},
};

static const example examples[] = {
    {"run.h5 small.h5 --compress shuffle+gzip:6", "compress it on all cores"},
    {"run.h5 series.h5 --chunks /u=allx16x16", "make the history of one point quick to read"},
    {"sea.nc europe.nc --only sst --at lat=35..70,lon=-10..40", "cut out a region of one variable"},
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
                              .at = end_with_null(&settings->at),
                              .slices = end_with_null(&settings->slices),
                              .inlines = settings->inlines,
                              .force = settings->force,
                              .page_size = settings->page_size,
                              .allows_swmr = settings->swmr,
                              .progress = show_job_progress,
                              .context = &meter};
    h5q_error error;
    bool is_done = h5q_repack(file, name, &job, &error) == H5Q_OK;
    end_progress();
    if (!is_done) report_error(&r, NULL, &error);
    if (is_done && isatty(STDERR_FILENO)) {
        h5q_textbuf sizes = {0};
        append_sizes_of_copy(&sizes, r.file, h5q_describe_file(file)->size, name);
        complain("%s", h5q_text_string(&sizes));
        h5q_text_free(&sizes);
    }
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
    h5q_vector_free(&settings.at);
    h5q_vector_free(&settings.slices);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
