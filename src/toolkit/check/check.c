/* h5q_check: the findings on a file, then what is left of each damaged object, then a verdict. */
#include "core/base/muting.h"
#include "core/model/file.h"
#include "core/model/options.h"
#include "toolkit/check/inspect.h"
#include "toolkit/job/input.h"
#include "toolkit/recover/assess_file.h"
#include "toolkit/recover/remarks.h"
#include "toolkit/recover/summary.h"
#include "toolkit/recover/zeros.h"

#include <inttypes.h>
#include <stdlib.h>

/* A report, with the memory that it points into. */
typedef struct {
    h5q_check_report shown; /* first, so that the caller's pointer is ours */
    h5q_findings findings;
    h5q_remarks summary;
    h5q_textbuf json;
} full_report;

static h5q_verdict verdict_of(const h5q_findings *f) {
    h5q_verdict verdict = H5Q_SOUND;
    for (size_t i = 0; i < f->list.count; i++) {
        h5q_finding_severity level = ((const h5q_finding *)f->list.items)[i].severity;
        if (level == H5Q_FINDING_ERROR) return H5Q_DAMAGED;
        if (level == H5Q_FINDING_UNCHECKED) verdict = H5Q_UNCHECKED;
    }
    return verdict;
}

static void sum_up_damage(inventory *all, h5q_findings *f, h5q_remarks *summary) {
    if (!h5q_assess_file(all, &(assess_settings){.suspects = &f->faulty})) return;
    h5q_textbuf path = {0}, state = {0};
    for (size_t i = 0; i < all->items.count && h5q_ok(all->err); i++) {
        if (!h5q_has_summary(item_at(all, i))) continue;
        path.size = 0;
        h5q_append_item_path(&path, all, i);
        if (h5q_is_excluded(f, h5q_text_string(&path))) continue;
        h5q_append_item_summary(&state, all, i);
        h5q_add_remark(summary, h5q_text_string(&path), &state, true, all->err);
    }
    h5q_text_is_whole(&path, all->err);
    h5q_text_free(&path);
}

/* Judge the file as a recovery would, if it is damaged or ends in many zeros. */
static void assess_as_a_whole(h5q_file *file, h5q_findings *f, h5q_remarks *summary) {
    h5q_error failure;
    const h5q_file_info *info = h5q_describe_file(file);
    uint64_t size = info->size, zeros_start = size, zeros = 0;
    h5q_clear(&failure);
    /* A download that takes its space first leaves a file of the full size. */
    if (size >= info->expected_size)
        zeros_start = h5q_start_of_zeros(file->space.store, size, &f->progress, &failure);
    bool is_damaged = verdict_of(f) == H5Q_DAMAGED;
    if (h5q_ok(&failure) && (is_damaged || size - zeros_start > H5Q_LONGEST_SLACK)) {
        bool has_warned, *earlier = h5q_mute_warnings(&has_warned); /* each would repeat a finding */
        inventory all;
        if (h5q_take_inventory(&all, file, &f->progress, &failure) && is_damaged)
            sum_up_damage(&all, f, summary);
        zeros = h5q_count_zeros_in_values(&all, zeros_start);
        h5q_free_inventory(&all);
        h5q_mute_warnings(earlier);
    }
    if (failure.code == H5Q_STOPPED || failure.code == H5Q_NOMEM)
        f->failure = failure;
    else if (!h5q_ok(&failure) && verdict_of(f) == H5Q_SOUND) /* otherwise a finding has told of it */
        h5q_add_cause(f, H5Q_FINDING_UNCHECKED, (h5q_subject){0}, &failure);
    if (!zeros) return;
    h5q_error warning;
    h5q_set_error(h5q_clear(&warning), H5Q_TRUNCATED, H5Q_NO_ADDRESS,
                  "its last %" PRIu64
                  " bytes are zeros, which read as values but may be a gap, as an unfinished download leaves",
                  zeros);
    h5q_add_cause(f, H5Q_FINDING_WARNING, (h5q_subject){0}, &warning);
}

static void finish_report(full_report *report, h5q_error *err) {
    static const char *const verdicts[] = {
        [H5Q_SOUND] = "sound", [H5Q_DAMAGED] = "damaged", [H5Q_UNCHECKED] = "unchecked"};
    h5q_check_report *shown = &report->shown;
    shown->verdict = verdict_of(&report->findings);
    shown->is_recoverable = report->findings.is_recoverable;
    shown->findings = report->findings.list.items;
    shown->finding_count = report->findings.list.count;
    shown->summary = report->summary.list.items;
    shown->summary_count = report->summary.list.count;

    h5q_json json = {.out = &report->json, .is_spaced = true};
    h5q_json_open(&json, NULL, '{');
    h5q_json_string(&json, "file", shown->file);
    h5q_write_findings(&json, &report->findings);
    if (shown->summary_count) h5q_write_remarks(&json, &report->summary, false);
    h5q_json_string(&json, "verdict", verdicts[shown->verdict]);
    h5q_json_close(&json, '}');
    shown->json = h5q_text_string(&report->json);
    h5q_text_is_whole(&report->json, err);
}

h5q_check_report *h5q_check(const char *name, const h5q_check_options *options, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_check_options full;
    h5q_options given;
    if (!h5q_copy_sized(options, &full, sizeof full, err) ||
        !h5q_copy_sized(full.open, &given, sizeof given, err))
        return NULL;
    full.open = &given;
    full_report *report = h5q_alloc_zeroed(1, sizeof *report, err);
    if (!report) return NULL;
    h5q_findings *f = &report->findings;
    *f = (h5q_findings){.options = &full,
                        .progress = {.tell = full.progress, .context = full.context},
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .strings.budget = UINT64_MAX};
    report->shown.file = h5q_name_to_show(name, &f->strings, &f->failure);

    h5q_options settings = given;
    settings.size = sizeof settings;
    settings.warn = h5q_add_warning;
    settings.warn_context = f;
    h5q_error refusal;
    h5q_file *file = h5q_open_input(name, full.bytes, &settings, &refusal);
    if (file) {
        f->progress.total = h5q_describe_file(file)->size;
        h5q_inspect_file(file, f);
        if (h5q_ok(&f->failure)) assess_as_a_whole(file, f, &report->summary);
        h5q_count_traffic(file, &report->shown.requests, &report->shown.fetched_bytes);
    } else {
        h5q_add_cause(f, h5q_severity_of(&refusal), (h5q_subject){0}, &refusal);
    }
    h5q_close(file);
    h5q_map_free(&f->faulty);
    h5q_map_free(&f->warned);
    f->options = NULL;

    if (h5q_ok(&f->failure)) finish_report(report, &f->failure);
    if (h5q_ok(&f->failure)) return &report->shown;
    *err = f->failure;
    h5q_free_check_report(&report->shown);
    return NULL;
}

void h5q_free_check_report(h5q_check_report *report) {
    full_report *full = (full_report *)report;
    if (!full) return;
    pthread_mutex_destroy(&full->findings.lock);
    h5q_vector_free(&full->findings.list);
    h5q_arena_free(&full->findings.strings);
    h5q_free_remarks(&full->summary);
    h5q_text_free(&full->json);
    free(full);
}
