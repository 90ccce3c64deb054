/* The `dump` command: one document for each file. */
#include "cli/args/drivers.h"
#include "cli/commands.h"
#include "cli/input/open.h"
#include "ddl/print/printer.h"
#include "ddl/xml/xml.h"

#include <inttypes.h>

static void print_body(ddl *d) {
    const dump_settings *settings = d->settings;
    if (settings->lists_contents) {
        ddl_contents(d);
        return;
    }
    if (settings->shows_superblock) ddl_superblock(d);
    if (!settings->choice_count) ddl_whole_file(d);
    for (size_t i = 0; i < settings->choice_count && poll_streams(d->streams); i++)
        ddl_choice(d, &settings->choices[i]);
}

static void dump_ddl(const dump_settings *settings, h5q_file *file, reporter *r, dump_streams *streams) {
    ddl d;
    ddl_start(&d, settings, file, r, streams);
    ddl_add(&d, "HDF5 ");
    ddl_quoted(&d, r->file);
    ddl_add(&d, " {");
    print_body(&d);
    ddl_add(&d, "\n}\n");
    ddl_finish(&d);
}

static bool dump_file(const dump_settings *settings, const char *name, dump_streams *streams) {
    reporter r = {.file = name};
    h5q_file *file = open_input(&r, &settings->open);
    if (!file) return false;
    if (asks_revision_count(&settings->open))
        text_printf(&streams->standard.buffer, "The number of revisions for the onion file is %" PRIu64 "\n",
                    h5q_describe_file(file)->revisions);
    else if (settings->is_xml)
        dump_xml(settings, file, &r, streams->ddl);
    else
        dump_ddl(settings, file, &r, streams);
    h5q_close(file);
    return !r.failed;
}

static bool dump_files(const dump_settings *settings) {
    dump_streams streams;
    bool is_open = open_streams(&streams, settings), succeeded = is_open;
    uint64_t revision = chosen_revision(&settings->open);
    if (is_open && revision != H5Q_UNLIMITED)
        text_printf(&streams.standard.buffer, "Using revision %" PRIu64 "\n", revision);
    for (int i = 0; is_open && i < settings->file_count && poll_streams(&streams); i++)
        succeeded &= dump_file(settings, settings->files[i], &streams);
    return close_streams(&streams, settings) && succeeded;
}

int run_dump(int argc, char **argv) {
    dump_settings settings;
    parse_result parsed = parse_dump_settings(argc, argv, &settings);
    bool succeeded = parsed == PARSE_OK ? dump_files(&settings) : parsed == PARSE_DONE;
    free_dump_settings(&settings);
    return !succeeded;
}
