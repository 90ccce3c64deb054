#include "toolkit/check/findings.h"

#include "core/base/checksum.h"
#include "toolkit/text/fault_text.h"
#include "toolkit/text/glob.h"

#include <stdlib.h>

static const char *const severity_names[] = {
    [H5Q_FINDING_WARNING] = "warning", [H5Q_FINDING_ERROR] = "error", [H5Q_FINDING_UNCHECKED] = "unchecked"};

h5q_finding_severity h5q_severity_of(const h5q_error *cause) {
    return cause->code == H5Q_CORRUPT || cause->code == H5Q_TRUNCATED ? H5Q_FINDING_ERROR
                                                                      : H5Q_FINDING_UNCHECKED;
}

static const char *keep_string(h5q_findings *f, const char *string) {
    return string ? h5q_arena_copy(&f->strings, string, strlen(string), &f->failure) : NULL;
}

static const uint64_t *keep_index(h5q_findings *f, const uint64_t *coordinates, unsigned rank) {
    void *kept = h5q_arena_alloc(&f->strings, rank * sizeof *coordinates, &f->failure);
    return kept ? memcpy(kept, coordinates, rank * sizeof *coordinates) : NULL;
}

void h5q_add_finding(h5q_findings *f, h5q_finding_severity level, h5q_subject at, const h5q_loss *loss) {
    h5q_textbuf line = {0};
    h5q_text_printf(&line, "%s: ", severity_names[level]);
    if (at.path) h5q_text_printf(&line, "%s: ", at.path);
    if (at.attribute) h5q_text_printf(&line, "attribute \"%s\": ", at.attribute);
    if (loss->count) {
        h5q_append_extent_of_loss(&line, loss, at.rank);
        h5q_text_add(&line, ": ");
    }
    h5q_append_cause(&line, &loss->cause);

    pthread_mutex_lock(&f->lock);
    h5q_finding finding = {.severity = level,
                           .path = keep_string(f, at.path),
                           .attribute = keep_string(f, at.attribute),
                           .offset = loss->cause.offset,
                           .code = loss->cause.code,
                           .cause = keep_string(f, loss->cause.what),
                           .values = loss->count,
                           .text = keep_string(f, h5q_text_string(&line))};
    if (loss->count) {
        finding.rank = at.rank;
        finding.first = keep_index(f, loss->first, at.rank);
        finding.last = keep_index(f, loss->last, at.rank);
    }
    f->is_recoverable |= level == H5Q_FINDING_ERROR || loss->cause.cause == H5Q_CAUSE_NEVER_CLOSED ||
                         (loss->cause.cause == H5Q_CAUSE_START_WIPED && !at.path);
    bool is_kept = h5q_text_is_whole(&line, &f->failure) && h5q_ok(&f->failure) &&
                   h5q_vector_add(&f->list, &finding, sizeof finding, &f->failure);
    if (is_kept && f->options->found) f->options->found(f->options->context, &finding);
    pthread_mutex_unlock(&f->lock);
    h5q_text_free(&line);
}

void h5q_add_cause(h5q_findings *f, h5q_finding_severity level, h5q_subject at, const h5q_error *cause) {
    h5q_add_finding(f, level, at, &(h5q_loss){.cause = *cause});
}

void h5q_add_warning(void *context, const h5q_error *warning) {
    h5q_findings *f = context;
    const h5q_options *open = f->options->open;
    if (warning->cause == H5Q_CAUSE_SERVER_BUSY) {
        if (open->warn) open->warn(open->warn_context, warning);
        return;
    }
    if (warning->offset == H5Q_NO_ADDRESS) {
        h5q_add_cause(f, H5Q_FINDING_WARNING, (h5q_subject){0}, warning);
        return;
    }
    /* The warning is of a structure that the present object has led to, and that may be decoded many times.
     */
    pthread_mutex_lock(&f->lock);
    bool is_new = h5q_map_add(&f->warned, warning->offset, h5q_lookup3(warning->what, strlen(warning->what)),
                              &f->failure);
    pthread_mutex_unlock(&f->lock);
    if (is_new) h5q_add_cause(f, H5Q_FINDING_WARNING, f->present, warning);
}

bool h5q_is_excluded(h5q_findings *f, const char *path) {
    const h5q_check_options *options = f->options;
    char *part = options->exclude_count ? h5q_format(&f->failure, "%s", path) : NULL;
    bool is_excluded = false;
    /* Each round takes the last name off the path. */
    for (char *slash; part && !is_excluded && (slash = strrchr(part, '/')) && slash[1]; *slash = '\0')
        for (size_t i = 0; i < options->exclude_count; i++)
            is_excluded |= h5q_fits_glob(options->exclude[i], slash + 1) ||
                           h5q_path_fits_glob(options->exclude[i], part, &f->failure);
    free(part);
    return is_excluded;
}

void h5q_write_findings(h5q_json *json, const h5q_findings *f) {
    h5q_json_open(json, "findings", '[');
    for (size_t i = 0; i < f->list.count; i++) {
        const h5q_finding *finding = (const h5q_finding *)f->list.items + i;
        h5q_json_open(json, NULL, '{');
        h5q_json_string(json, "severity", severity_names[finding->severity]);
        if (finding->path) h5q_json_string(json, "path", finding->path);
        if (finding->attribute) h5q_json_string(json, "attribute", finding->attribute);
        if (finding->offset != H5Q_NO_ADDRESS) h5q_json_unsigned(json, "offset", finding->offset);
        if (finding->values) {
            h5q_json_unsigned(json, "values", finding->values);
            h5q_json_numbers(json, "first", finding->first, finding->rank);
            h5q_json_numbers(json, "last", finding->last, finding->rank);
        }
        h5q_json_string(json, "cause", finding->cause);
        h5q_json_close(json, '}');
    }
    h5q_json_close(json, ']');
}
