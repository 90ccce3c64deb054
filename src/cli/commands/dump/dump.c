/* The `dump` command: one document for each file. */
#include "cli/args/drivers.h"
#include "cli/commands/commands.h"
#include "cli/commands/dump/outputs.h"
#include "cli/ddl/xml/xml.h"
#include "cli/input/open.h"
#include "cli/report/progress.h"

#include <inttypes.h>
#include <unistd.h>

static bool dump_file(const dump_settings *settings, const char *name, dump_outputs *outputs) {
    reporter r = {.file = name};
    h5q_file *file = open_input(&r, &settings->open);
    if (!file) return false;
    if (asks_revision_count(&settings->open))
        h5q_text_printf(&outputs->standard.buffer,
                        "The number of revisions for the onion file is %" PRIu64 "\n",
                        h5q_describe_file(file)->revisions);
    else if (settings->is_xml)
        print_xml(&settings->ddl, file, &r, outputs->streams.ddl);
    else
        print_ddl(&settings->ddl, file, &r, &outputs->streams);
    end_progress();
    close_input(&r, file);
    return !r.failed;
}

static bool dump_files(dump_settings *settings) {
    dump_outputs outputs;
    bool is_open = open_outputs(&outputs, settings), succeeded = is_open;
    settings->ddl.shows_progress = is_open && isatty(STDERR_FILENO) && go_to_files(&outputs);
    uint64_t revision = chosen_revision(&settings->open);
    if (is_open && revision != H5Q_UNLIMITED)
        h5q_text_printf(&outputs.standard.buffer, "Using revision %" PRIu64 "\n", revision);
    for (int i = 0; is_open && i < settings->file_count && poll_streams(&outputs.streams); i++)
        succeeded &= dump_file(settings, settings->files[i], &outputs);
    return close_outputs(&outputs, settings) && succeeded;
}

int run_dump(int argc, char **argv) {
    dump_settings settings;
    parse_result parsed = parse_dump_settings(argc, argv, &settings);
    bool succeeded = parsed == PARSE_OK ? dump_files(&settings) : parsed == PARSE_DONE;
    free_dump_settings(&settings);
    return !succeeded;
}
