/* The `dump` command: one document for each file. */
#include "cli/commands.h"
#include "cli/dump/ddl.h"
#include "cli/open.h"

#include <unistd.h>

static void print_choice(ddl *d, const dump_choice *choice) {
    h5q_error error;
    h5q_object *object = h5q_open_object(d->file, choice->path, &error);
    if (!object)
        report_error(d->reporter, choice->path, &error);
    else
        ddl_tree(d, object, choice->path);
    h5q_close_object(object);
}

static void print_document(ddl *d) {
    text_printf(&d->out->buffer, "HDF5 \"%s\" {", d->reporter->file);
    if (!d->settings->choice_count) print_choice(d, &(dump_choice){.path = (char[]){"/"}});
    for (size_t i = 0; i < d->settings->choice_count; i++) print_choice(d, &d->settings->choices[i]);
    text_add(&d->out->buffer, "\n}\n");
}

static bool dump_file(const dump_settings *settings, const char *name, output *out) {
    reporter r = {.file = name};
    h5q_file *file = open_input(&r, &settings->open);
    if (!file) return false;
    ddl d;
    ddl_start(&d, settings, file, &r, out);
    print_document(&d);
    ddl_finish(&d);
    h5q_close(file);
    return !r.failed;
}

int run_dump(int argc, char **argv) {
    dump_settings settings;
    parse_result parsed = parse_dump_settings(argc, argv, &settings);
    bool succeeded = parsed != PARSE_FAILED;
    output out = {.descriptor = STDOUT_FILENO};
    for (int i = 0; parsed == PARSE_OK && i < settings.file_count && !out.failure; i++)
        succeeded &= dump_file(&settings, settings.files[i], &out);
    succeeded &= finish_output(&out, "standard output");
    free_dump_settings(&settings);
    return !succeeded;
}
