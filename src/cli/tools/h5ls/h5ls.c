/* h5ls: its options, and its operands, each of which is a file's name with or without a path in the file. */
#include "cli/args/drivers.h"
#include "cli/input/open.h"
#include "cli/report/terminal.h"
#include "cli/text/memory.h"
#include "cli/tools/h5ls/lister.h"
#include "cli/tools/tools.h"
#include "core/base/url.h"
#include "toolkit/job/input.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    h5ls_settings listing;
    h5q_options open;
    const char *driver; /* its name, if one was chosen */
} h5ls_command;

#define FIELD(name) offsetof(h5ls_command, listing.name)

static bool set_width(void *settings, const option *o, const char *value) {
    uint64_t width;
    if (!parse_count(o, value, 0, INT32_MAX, &width)) return false;
    ((h5ls_command *)settings)->listing.width = (unsigned)width;
    return true;
}

static bool set_driver(void *settings, const option *o, const char *value) {
    h5ls_command *command = settings;
    command->driver = value;
    return choose_driver(&command->open, o, value);
}

static const option options[] = {
    {.help = "What to list"},
    {'r', "recursive", NO_VALUE, NULL, "list all groups below, by their full paths", set_flag,
     FIELD(is_recursive)},
    {'g', "group", NO_VALUE, NULL, "list a group itself, and not its links", set_flag,
     FIELD(lists_groups_themselves)},
    {'v', "verbose", NO_VALUE, NULL, "add attributes, storage, filters and types", set_flag,
     FIELD(is_verbose)},
    {'a', "address", NO_VALUE, NULL, "with -v, add where the values and chunks are", set_flag,
     FIELD(shows_addresses)},
    {'d', "data", NO_VALUE, NULL, "add the values", set_flag, FIELD(shows_values)},
    {0, "follow-symlinks", NO_VALUE, NULL, "list what soft and external links lead to", set_flag,
     FIELD(follows_soft_links)},
    {'E', "external", NO_VALUE, NULL, "the same for external links alone", set_flag,
     FIELD(follows_external_links)},
    {0, "no-dangling-links", NO_VALUE, NULL, "with --follow-symlinks, fail if a link leads nowhere", set_flag,
     FIELD(refuses_dangling_links)},
    {.help = "How to print it"},
    {'f', "full", NO_VALUE, NULL, "print paths in place of names", set_flag, FIELD(shows_full_names)},
    {'l', "label", NO_VALUE, NULL, "name the members in compound values", set_flag, FIELD(labels_members)},
    {'s', "string", NO_VALUE, NULL, "print one-byte integers as text", set_flag, FIELD(bytes_are_text)},
    {'S', "simple", NO_VALUE, NULL, "print one value a line, for programs to read", set_flag,
     FIELD(is_simple)},
    {'x', "hexdump", NO_VALUE, NULL, "print values as their stored bytes", set_flag, FIELD(is_hex)},
    {'w', "width", REQUIRED_VALUE, "N", "break lines of values at N columns; 0 gives each value a line",
     set_width, 0},
    {0, "vfd", REQUIRED_VALUE, "DRIVER", "the same as --vfd-name", set_driver, TAKES_NAME},
    {0, "vfd-name", REQUIRED_VALUE, "DRIVER", NULL, set_driver, TAKES_NAME},
    {'?', NULL, NO_VALUE, NULL, NULL, NULL, 0},
    {'e', "errors", NO_VALUE, NULL, NULL, ignore_option, 0},
    {0, "enable-error-stack", ATTACHED_VALUE, "N", NULL, ignore_option, 0},
    {0, "page-buffer-size", REQUIRED_VALUE, "N", NULL, ignore_option, 0},
    {0},
};

static const example examples[] = {
    {"-r run.h5", "list every object"},
    {"-v run.h5/images", "give a dataset's attributes, storage and type"},
    {"-d run.h5/times", "print its values"},
    {0},
};

static const command_syntax syntax = {"h5ls",  "FILE[/OBJECT]...", "List objects as h5ls of HDF5 2.2.0 does.",
                                      options, examples,           true};

static bool may_be_longer_than_name(const h5q_error *error) {
    return error->code == H5Q_NOT_FOUND || error->system_error == ENOTDIR ||
           error->system_error == ENAMETOOLONG || error->cause == H5Q_CAUSE_ACCESS_DENIED;
}

/* Open the longest start of `name` that is a file, and cut `name` there. NULL after reporting why not. */
static h5q_file *open_longest_start(char *name, const h5q_options *settings, reporter *r) {
    const char *host = h5q_is_url(name) ? strstr(name, "//") + 2 : NULL;
    const char *shortest = host ? host + strcspn(host, "/") : name;
    h5q_error error;
    for (;;) {
        job_input input;
        r->file = name;
        if (!prepare_input(r, settings, &input)) return NULL;
        h5q_file *file = h5q_open_input(name, input.bytes, &input.options, &error);
        if (file) return file;
        char *slash = strrchr(name, '/');
        if (!may_be_longer_than_name(&error) || !slash || slash <= shortest) break;
        *slash = '\0';
    }
    report_error(r, NULL, &error);
    return NULL;
}

/* To libhdf5, a split file is a case of a multi file. */
static const char *driver_name(const h5q_file *file, const h5ls_command *command) {
    const char *name = h5q_describe_file(file)->name;
    if (command->driver) return strcmp(command->driver, "split") == 0 ? "multi" : command->driver;
    if (h5q_is_url(name)) return "ros3";
    if (!*name || access(name, F_OK) == 0) return "sec2";
    return strchr(name, '%') ? "family" : "multi";
}

/* False if the operands after this one are to be passed over. */
static bool list_operand(const h5ls_command *command, const char *operand, lister *l, bool *has_failed) {
    char *name = memcpy(must_allocate(strlen(operand) + 1, 1), operand, strlen(operand) + 1);
    reporter r = {0};
    l->reporter = &r;
    l->file = open_longest_start(name, &command->open, &r);
    bool is_listed = false;
    if (l->file) {
        l->file_number++;
        if (l->settings->is_verbose)
            h5q_text_printf(listed_text(l), "Opened \"%s\" with %s driver.\n", r.file,
                            driver_name(l->file, command));
        l->values = new_value_writer(l->file);
        l->heap = h5q_open_heap(l->file, NULL);
        if (!l->heap) out_of_memory();
        const char *path = operand + strlen(name);
        is_listed = list_path(l, *path ? path : NULL);
        h5q_close_heap(l->heap);
        free_value_writer(l->values);
    }
    close_input(&r, l->file);
    free(name);
    l->reporter = NULL;
    *has_failed |= !is_listed || r.failed;
    /* h5ls gives up at an object that is not there, whose line it leaves unfinished. */
    const h5q_textbuf *t = listed_text(l);
    return !t->size || t->data[t->size - 1] == '\n';
}

static unsigned usual_width(void) {
    const char *chosen = getenv("COLUMNS");
    if (chosen && *chosen >= '0' && *chosen <= '9')
        return (unsigned)h5q_min(strtoul(chosen, NULL, 10), INT32_MAX);
    return (unsigned)describe_terminal(STDOUT_FILENO).width;
}

int run_h5ls(int argc, char **argv) {
    h5ls_command command = {.listing.width = usual_width()};
    h5ls_settings *settings = &command.listing;
    command_line line = {.open = &command.open};
    parse_result parsed = parse_command_line(&syntax, &command, argc, argv, &line);
    if (parsed != PARSE_OK) return parsed == PARSE_FAILED;
    const char *mistake = NULL;
    if (settings->is_recursive && settings->lists_groups_themselves)
        mistake = "-r and -g cannot be used together";
    if (settings->refuses_dangling_links && !settings->follows_soft_links)
        mistake = "--no-dangling-links needs --follow-symlinks";
    if (!line.operand_count) mistake = "h5ls needs a file; see 'h5quill h5ls --help'";
    if (mistake) {
        complain("%s", mistake);
        return 1;
    }
    settings->shows_full_names |= settings->is_recursive;
    settings->shows_file_names = line.operand_count > 1;

    output out = {.descriptor = STDOUT_FILENO, .is_terminal = isatty(STDOUT_FILENO)};
    lister l = {.settings = settings, .out = &out};
    bool has_failed = false;
    for (int i = 0; i < line.operand_count && list_operand(&command, line.operands[i], &l, &has_failed);) i++;
    return !finish_output(&out, "standard output") || has_failed;
}
