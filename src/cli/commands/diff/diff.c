/* The `diff` command: what differs between two files, objects or folders. */
#include "cli/args/options.h"
#include "cli/commands/commands.h"
#include "cli/commands/diff/files.h"
#include "cli/input/folder.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { SAME, DIFFERENT, TROUBLE };

typedef struct {
    diff_request request;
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
     FIELD(request.rules.tolerance.absolute)},
    {0, "rel", REQUIRED_VALUE, "X",
     "numbers are equal if |a-b| <= X * max(|a|,|b|); with --abs, either is enough", set_tolerance,
     FIELD(request.rules.tolerance.relative)},
    {0, "exclude", REQUIRED_VALUE, "GLOB", "skip objects whose path or name fits; may be repeated",
     add_string, FIELD(request.rules.excluded)},
    {0, "ignore-attr", REQUIRED_VALUE, "NAME", "skip attributes with this name or glob; may be repeated",
     add_string, FIELD(request.rules.ignored_attributes)},
    {0, "ignore-types", NO_VALUE, NULL, "let number types differ, such as float32 and float64", set_flag,
     FIELD(request.rules.ignores_number_types)},
    {0, "follow-links", NO_VALUE, NULL,
     "compare what soft and external links lead to, rather than their text", set_flag,
     FIELD(request.rules.follows_links)},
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

static int compare_operands(diff_settings *settings, char **operands, int count) {
    if (count < 2 || count > 4) {
        complain("expected two files and at most two paths; see 'h5quill diff --help'");
        return TROUBLE;
    }
    diff_request *request = &settings->request;
    request->rules.stops_at_first = settings->quiet;
    request->paths[0] = count > 2 ? operands[2] : "/";
    request->paths[1] = count > 2 ? operands[count - 1] : "/";
    findings f = {.out = {.descriptor = settings->quiet ? -1 : STDOUT_FILENO},
                  .terminal = describe_terminal(STDOUT_FILENO),
                  .json = settings->json};
    const char *names[2] = {operands[0], operands[1]};
    bool are_folders = is_folder(names[0]) && is_folder(names[1]);
    bool is_complete = are_folders ? compare_folders(request, names, &f) : compare_files(request, names, &f);
    end_findings(&f, is_complete);
    if (!finish_output(&f.out, "standard output") || !is_complete) return TROUBLE;
    return f.count ? DIFFERENT : SAME;
}

int run_diff(int argc, char **argv) {
    diff_settings settings = {0};
    command_line line = {.open = &settings.request.open};
    parse_result parsed = parse_command_line(&syntax, &settings, argc, argv, &line);
    int status = parsed == PARSE_DONE ? SAME : TROUBLE;
    if (parsed == PARSE_OK) status = compare_operands(&settings, line.operands, line.operand_count);
    h5q_vector_free(&settings.request.rules.excluded);
    h5q_vector_free(&settings.request.rules.ignored_attributes);
    return status;
}
