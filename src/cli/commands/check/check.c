/* The `check` command: a verdict on each file. */
#include "cli/commands/commands.h"
#include "cli/input/folder.h"
#include "cli/input/open.h"
#include "cli/report/job_meter.h"
#include "cli/text/memory.h"
#include "toolkit/text/printable.h"

#include <inttypes.h>
#include <unistd.h>

typedef struct {
    h5q_options open;
    bool is_json;
    h5q_vector exclude; /* of const char * */
} check_settings;

static const option options[] = {
    {.help = "Options"},
    {0, "json", NO_VALUE, NULL, "print one line of JSON for each file", set_flag,
     offsetof(check_settings, is_json)},
    {0, "exclude", REQUIRED_VALUE, "GLOB",
     "pass over the objects whose names or paths fit, and all under them", add_string,
     offsetof(check_settings, exclude)},
    {0},
};

static const example examples[] = {
    {"run.h5", "is this file sound?"},
    {"--json archive/", "a line of JSON for each HDF5 file in a folder"},
    {0},
};

static const command_syntax syntax = {
    .name = "check",
    .operands = "FILE|FOLDER...",
    .summary = "Verify every structure, checksum and chunk. The exit status is 0 if the files are sound, 1 "
               "if one is damaged, and 2 if one could not be checked.",
    .options = options,
    .examples = examples};

typedef struct {
    const check_settings *settings;
    output out;
    reporter file; /* the one in hand */
    job_meter meter;
    atomic_bool has_no_reader; /* a write of the output has failed */
} checker;

/* "FILE: PATH: WORDS", or the same without `path` if that is NULL. */
static void append_line(checker *c, const char *path, const char *words) {
    const char *parts[] = {c->file.file, path, words};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (!parts[i]) continue;
        if (i) h5q_text_add(&c->out.buffer, ": ");
        h5q_append_printable(&c->out.buffer, parts[i]);
    }
    h5q_text_char(&c->out.buffer, '\n');
}

/* A finding goes out at once, since a long check may have little to say. */
static void print_finding(void *context, const h5q_finding *finding) {
    checker *c = context;
    clear_progress();
    append_line(c, NULL, finding->text);
    if (!output_flush(&c->out)) c->has_no_reader = true;
}

static bool show_progress(void *context, uint64_t done, uint64_t total) {
    checker *c = context;
    show_job_progress(&c->meter, done, total);
    return !c->has_no_reader;
}

static void append_count(h5q_textbuf *t, const h5q_check_report *report, h5q_finding_severity level,
                         const char *noun) {
    uint64_t count = 0;
    for (size_t i = 0; i < report->finding_count; i++) count += report->findings[i].severity == level;
    if (count) h5q_text_printf(t, ", %" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static void append_verdict(checker *c, const h5q_check_report *report) {
    static const char *const verdicts[] = {
        [H5Q_SOUND] = "sound", [H5Q_DAMAGED] = "damaged", [H5Q_UNCHECKED] = "not fully checked"};
    for (size_t i = 0; i < report->summary_count; i++)
        append_line(c, report->summary[i].path, report->summary[i].state);
    if (report->is_recoverable) append_line(c, NULL, RECOVER_HINT);
    h5q_textbuf words = {0};
    h5q_text_add(&words, verdicts[report->verdict]);
    append_count(&words, report, H5Q_FINDING_ERROR, "error");
    append_count(&words, report, H5Q_FINDING_WARNING, "warning");
    append_line(c, NULL, h5q_text_string(&words));
    h5q_text_free(&words);
}

/* The verdicts are also the exit statuses. */
static h5q_verdict check_file(checker *c, const char *name) {
    const check_settings *settings = c->settings;
    c->file = (reporter){.file = name};
    job_input input;
    if (!prepare_input(&c->file, &settings->open, &input)) return H5Q_UNCHECKED;
    c->meter = (job_meter){.label = c->file.file};
    h5q_check_options job = {.size = sizeof job,
                             .open = &input.options,
                             .bytes = input.bytes,
                             .exclude = settings->exclude.items,
                             .exclude_count = settings->exclude.count,
                             .context = c,
                             .progress = show_progress,
                             .found = settings->is_json ? NULL : print_finding};
    h5q_error error;
    h5q_check_report *report = h5q_check(name, &job, &error);
    end_progress();
    if (!report) {
        if (error.code != H5Q_STOPPED) report_error(&c->file, NULL, &error);
        return H5Q_UNCHECKED;
    }
    report_traffic(&c->file, report->requests, report->fetched_bytes);
    if (settings->is_json)
        h5q_text_printf(&c->out.buffer, "%s\n", report->json);
    else
        append_verdict(c, report);
    output_flush(&c->out);
    h5q_verdict verdict = report->verdict;
    h5q_free_check_report(report);
    return verdict;
}

static h5q_verdict worse(h5q_verdict a, h5q_verdict b) {
    return a > b ? a : b;
}

static h5q_verdict check_folder(checker *c, const char *name) {
    h5q_folder folder = list_hdf5_files(name);
    if (!folder.names.count && !folder.faults.count)
        complain("%s: there is no HDF5 file in this folder", name);
    h5q_verdict worst = folder.faults.count || !folder.names.count ? H5Q_UNCHECKED : H5Q_SOUND;
    h5q_textbuf path = {0};
    for (size_t i = 0; i < folder.names.count && !c->out.failure; i++)
        worst = worse(worst, check_file(c, h5q_join_path(&path, name, h5q_folder_name(&folder, i))));
    h5q_text_free(&path);
    h5q_free_folder(&folder);
    return worst;
}

int run_check(int argc, char **argv) {
    check_settings settings = {0};
    command_line line = {.open = &settings.open};
    parse_result parsed = parse_command_line(&syntax, &settings, argc, argv, &line);
    h5q_verdict worst = parsed == PARSE_FAILED ? H5Q_UNCHECKED : H5Q_SOUND;
    if (parsed == PARSE_OK && !line.operand_count) {
        complain("no file was named; see 'h5quill check --help'");
        worst = H5Q_UNCHECKED;
    }
    checker c = {.settings = &settings, .out.descriptor = STDOUT_FILENO};
    for (int i = 0; parsed == PARSE_OK && i < line.operand_count && !c.out.failure; i++) {
        const char *name = line.operands[i];
        worst = worse(worst, is_folder(name) ? check_folder(&c, name) : check_file(&c, name));
    }
    h5q_vector_free(&settings.exclude);
    return (int)(finish_output(&c.out, "standard output") ? worst : H5Q_UNCHECKED);
}
