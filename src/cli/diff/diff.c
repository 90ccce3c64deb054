/* The `diff` command: what differs between two files, or two objects. */
#include "cli/commands.h"
#include "cli/diff/tree.h"
#include "cli/input/named.h"
#include "cli/input/open.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { SAME, DIFFERENT, TROUBLE };

typedef struct {
    diff_rules rules;
    bool quiet, json;
    h5q_options open;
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

static bool add_pattern(void *settings, const option *o, const char *value) {
    *(const char **)must_push((h5q_vector *)((char *)settings + o->field), sizeof value) = value;
    return true;
}

#define FIELD(name) offsetof(diff_settings, name)

static const option options[] = {
    {.help = "Options"},
    {0, "abs", REQUIRED_VALUE, "X", "numbers are equal if |a-b| <= X", set_tolerance,
     FIELD(rules.tolerance.absolute)},
    {0, "rel", REQUIRED_VALUE, "X",
     "numbers are equal if |a-b| <= X * max(|a|,|b|); with --abs, either is enough", set_tolerance,
     FIELD(rules.tolerance.relative)},
    {0, "exclude", REQUIRED_VALUE, "GLOB", "skip objects whose path or name fits; may be repeated",
     add_pattern, FIELD(rules.excluded)},
    {0, "ignore-attr", REQUIRED_VALUE, "NAME", "skip attributes with this name or glob; may be repeated",
     add_pattern, FIELD(rules.ignored_attributes)},
    {0, "ignore-types", NO_VALUE, NULL, "let number types differ, such as float32 and float64", set_flag,
     FIELD(rules.ignores_number_types)},
    {0, "follow-links", NO_VALUE, NULL,
     "compare what soft and external links lead to, rather than their text", set_flag,
     FIELD(rules.follows_links)},
    {'q', "quiet", NO_VALUE, NULL, "print no differences, and stop at the first", set_flag, FIELD(quiet)},
    {0, "json", NO_VALUE, NULL, "print JSON", set_flag, FIELD(json)},
    {0},
};

static const example examples[] = {
    {"old.h5 new.h5", "everything that differs"},
    {"old.h5 new.h5 --rel 1e-6 --ignore-attr date", "allow for rounding, and skip an attribute"},
    {"run.h5 run.h5 scan1 scan2", "two groups of one file"},
    {0},
};

static const command_syntax syntax = {
    .name = "diff",
    .operands = "A B [PATH [PATH_IN_B]]",
    .summary = "Compare the structure, attributes and values of two files, however they are stored. Exit "
               "status: 0 same, 1 different, 2 trouble.",
    .options = options,
    .examples = examples};

static int compare_starts(const diff_settings *settings, h5q_object *const starts[2],
                          const char *const paths[2], reporter reporters[2]) {
    findings f = {.out = {.descriptor = settings->quiet ? -1 : STDOUT_FILENO},
                  .terminal = describe_terminal(STDOUT_FILENO),
                  .json = settings->json,
                  .files = {reporters[0].file, reporters[1].file}};
    begin_findings(&f);
    compare_trees(&settings->rules, starts, paths, reporters, &f);
    /* Stand-ins for missing values tell nothing about the values themselves. */
    bool is_complete = true;
    for (int side = 0; side < 2; side++)
        is_complete &= !reporters[side].failed && !reporters[side].has_stand_ins;
    end_findings(&f, is_complete);
    if (!finish_output(&f.out, "standard output") || !is_complete) return TROUBLE;
    return f.count ? DIFFERENT : SAME;
}

static int compare_operands(const diff_settings *settings, char **operands, int count) {
    if (count < 2 || count > 4) {
        complain("expected two files and at most two paths; see 'h5quill diff --help'");
        return TROUBLE;
    }
    const char *paths[2] = {count > 2 ? operands[2] : "/", count > 2 ? operands[count - 1] : "/"};
    reporter reporters[2] = {{.file = operands[0]}, {.file = operands[1]}};
    h5q_file *files[2];
    h5q_object *starts[2];
    for (int side = 0; side < 2; side++) {
        files[side] = open_input(&reporters[side], &settings->open);
        starts[side] = files[side] ? open_named(files[side], paths[side], &reporters[side]) : NULL;
    }
    int status = starts[0] && starts[1] ? compare_starts(settings, starts, paths, reporters) : TROUBLE;
    for (int side = 0; side < 2; side++) {
        h5q_close_object(starts[side]);
        close_input(&reporters[side], files[side]);
    }
    return status;
}

int run_diff(int argc, char **argv) {
    diff_settings settings = {0};
    command_line line = {.open = &settings.open};
    parse_result parsed = parse_command_line(&syntax, &settings, argc, argv, &line);
    settings.rules.stops_at_first = settings.quiet;
    int status = parsed == PARSE_DONE ? SAME : TROUBLE;
    if (parsed == PARSE_OK) status = compare_operands(&settings, line.operands, line.operand_count);
    h5q_vector_free(&settings.rules.excluded);
    h5q_vector_free(&settings.rules.ignored_attributes);
    return status;
}
