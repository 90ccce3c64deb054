/* The `recover` command: all that is intact in a damaged file, as a sound one, and a report of the rest. */
#include "cli/commands/commands.h"
#include "cli/input/open.h"
#include "cli/input/overwrite.h"
#include "cli/report/job_meter.h"
#include "cli/text/memory.h"
#include "core/format/name_heap.h"
#include "toolkit/text/fault_text.h"
#include "toolkit/text/printable.h"

#include <inttypes.h>
#include <unistd.h>

enum { NOTHING_LOST, SOME_LOST, NOT_WRITTEN };

typedef struct {
    h5q_options open;
    bool force, is_json;
} recover_settings;

static const option options[] = {
    {.help = "Options"},
    {0, "force", NO_VALUE, NULL, "replace OUT if it exists, unless it is an input", set_flag,
     offsetof(recover_settings, force)},
    {0, "json", NO_VALUE, NULL, "print the report as one line of JSON", set_flag,
     offsetof(recover_settings, is_json)},
    {0},
};

static const example examples[] = {
    {"killed.h5 whole.h5", "a file that other programs open, from one that they refuse"},
    {"cut.nc whole.nc > losses.txt", "keep the report of what was lost"},
    {0},
};

static const command_syntax syntax = {
    .name = "recover",
    .operands = "IN OUT",
    .summary =
        "Write all that is intact in a truncated, unclosed or damaged file as a sound one. The exit status "
        "is 0 if nothing was lost, 1 if something was, and 2 if no file was written.",
    .options = options,
    .examples = examples};

/* Of many remarks with the same words, the first few are printed and the rest are counted. */
static void append_report(h5q_textbuf *t, const h5q_recovery_report *report) {
    enum { MOST_ALIKE = 10, IN_ALL = 0, SO_FAR = 1 };
    h5q_map counts = {0};
    for (size_t i = 0; i < report->summary_count; i++) {
        uint64_t words = h5q_hash_name(report->summary[i].state);
        must_put(&counts, IN_ALL, words, h5q_map_get(&counts, IN_ALL, words) + 1);
    }
    for (size_t i = 0; i < report->summary_count; i++) {
        const h5q_remark *remark = &report->summary[i];
        uint64_t words = h5q_hash_name(remark->state);
        uint64_t so_far = h5q_map_get(&counts, SO_FAR, words) + 1,
                 in_all = h5q_map_get(&counts, IN_ALL, words);
        if (so_far > MOST_ALIKE) continue;
        must_put(&counts, SO_FAR, words, so_far);
        h5q_append_printable(t, remark->path ? remark->path : report->source);
        h5q_text_add(t, ": ");
        h5q_append_printable(t, remark->state);
        if (so_far == MOST_ALIKE && in_all > so_far)
            h5q_text_printf(t, " (and the same for %" PRIu64 " more)", in_all - so_far);
        h5q_text_char(t, '\n');
    }
    h5q_map_free(&counts);

    h5q_append_printable(t, report->target);
    h5q_text_printf(t, ": written with %" PRIu64 " object%s", report->objects,
                    report->objects == 1 ? "" : "s");
    if (report->incomplete) h5q_text_printf(t, ", %" PRIu64 " of them incomplete", report->incomplete);
    if (report->verdict == H5Q_RECOVERED_ALL) h5q_text_add(t, "; no loss was found");
    h5q_text_char(t, '\n');
}

int run_recover(int argc, char **argv) {
    recover_settings settings = {0};
    command_line line = {.open = &settings.open};
    parse_result parsed = parse_command_line(&syntax, &settings, argc, argv, &line);
    if (parsed != PARSE_OK) return parsed == PARSE_DONE ? NOTHING_LOST : NOT_WRITTEN;
    if (line.operand_count != 2) {
        complain("name the damaged file and the new one; see 'h5quill recover --help'");
        return NOT_WRITTEN;
    }
    const char *source = line.operands[0], *target = line.operands[1];
    reporter messages = {.file = source};
    job_input input;
    if (!spares_standard_input(target, source) || !prepare_input(&messages, &settings.open, &input))
        return NOT_WRITTEN;
    job_meter meter = {.label = messages.file};
    h5q_recover_options job = {.size = sizeof job,
                               .open = &input.options,
                               .bytes = input.bytes,
                               .force = settings.force,
                               .context = &meter,
                               .progress = show_job_progress};
    h5q_error error;
    h5q_recovery_report *report = h5q_recover(source, target, &job, &error);
    end_progress();
    if (!report) {
        h5q_textbuf message = {0};
        h5q_append_cause(&message, &error);
        print_message(&message);
        return NOT_WRITTEN;
    }
    output printed = {.descriptor = STDOUT_FILENO};
    if (settings.is_json)
        h5q_text_printf(&printed.buffer, "%s\n", report->json);
    else
        append_report(&printed.buffer, report);
    finish_output(&printed, "standard output");
    report_traffic(&messages, report->requests, report->fetched_bytes);
    int status = report->verdict == H5Q_RECOVERED_PART ? SOME_LOST : NOTHING_LOST;
    h5q_free_recovery_report(report);
    return status;
}
