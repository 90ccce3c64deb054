/* The `check` command: a verdict on each file. */
#include "cli/commands/check/inspect.h"
#include "cli/commands/check/sum_up.h"
#include "cli/commands/commands.h"
#include "cli/input/open.h"
#include "cli/report/progress.h"

#include <unistd.h>

typedef struct {
    h5q_options open;
    bool is_json;
} check_settings;

static const option options[] = {
    {.help = "Options"},
    {0, "json", NO_VALUE, NULL, "print one line of JSON for each file", set_flag,
     offsetof(check_settings, is_json)},
    {0},
};

static const example examples[] = {
    {"run.h5", "is this file sound?"},
    {"--json archive/*.h5", "a line of JSON for each file"},
    {0},
};

static const command_syntax syntax = {
    .name = "check",
    .operands = "FILE...",
    .summary = "Verify every structure, checksum and chunk. The exit status is 0 if the files are sound, 1 "
               "if one is damaged, and 2 if one could not be checked.",
    .options = options,
    .examples = examples};

static void take_message(reporter *r, const h5q_error *message, bool is_warning) {
    findings *f = (findings *)r;
    if (f->is_summing_up) return;
    /* A warning with an offset is of a structure, which the object in hand has led to. */
    place at = message->offset == H5Q_NO_ADDRESS ? (place){0} : f->present;
    add_cause(f, is_warning ? WARNING : severity_of(message), at, message);
}

static verdict check_file(const check_settings *settings, const char *name, output *out) {
    findings f = {
        .reporter = {.file = name, .divert = take_message}, .out = out, .is_json = settings->is_json};
    h5q_file *file = open_input(&f.reporter, &settings->open);
    if (file) {
        begin_progress(f.reporter.file, h5q_describe_file(file)->size);
        inspect_file(file, &f);
        end_progress();
        f.is_summing_up = true;
        if (f.counts[DAMAGE]) sum_up_damage(file, &f);
    }
    close_input(&f.reporter, file);
    return close_findings(&f);
}

int run_check(int argc, char **argv) {
    check_settings settings = {0};
    command_line line = {.open = &settings.open};
    parse_result parsed = parse_command_line(&syntax, &settings, argc, argv, &line);
    if (parsed != PARSE_OK) return parsed == PARSE_DONE ? SOUND : UNCHECKED;
    if (!line.operand_count) {
        complain("no file was named; see 'h5quill check --help'");
        return UNCHECKED;
    }
    output out = {.descriptor = STDOUT_FILENO};
    verdict worst = SOUND;
    for (int i = 0; i < line.operand_count && !out.failure; i++) {
        verdict result = check_file(&settings, line.operands[i], &out);
        if (result > worst) worst = result;
    }
    return (int)(finish_output(&out, "standard output") ? worst : UNCHECKED);
}
