#include "cli/commands/check/findings.h"

#include "cli/report/progress.h"
#include "toolkit/text/json/string.h"
#include "toolkit/text/printable.h"

#include <inttypes.h>
#include <pthread.h>

static const char *const severity_names[] = {
    [WARNING] = "warning", [DAMAGE] = "error", [OBSTACLE] = "unchecked"};
static const char *const verdict_names[] = {
    [SOUND] = "sound", [DAMAGED] = "damaged", [UNCHECKED] = "unchecked"};

severity severity_of(const h5q_error *cause) {
    return cause->code == H5Q_CORRUPT || cause->code == H5Q_TRUNCATED ? DAMAGE : OBSTACLE;
}

uint64_t count_findings(const findings *f) {
    return f->counts[WARNING] + f->counts[DAMAGE] + f->counts[OBSTACLE];
}

static void append_line(const findings *f, severity level, place at, const h5q_loss *loss) {
    h5q_textbuf line = {0};
    h5q_text_printf(&line, "%s: %s: ", f->reporter.file, severity_names[level]);
    if (at.path) h5q_text_printf(&line, "%s: ", at.path);
    if (at.attribute) h5q_text_printf(&line, "attribute \"%s\": ", at.attribute);
    if (loss->count) {
        h5q_append_extent_of_loss(&line, loss, at.rank);
        h5q_text_add(&line, ": ");
    }
    h5q_append_cause(&line, &loss->cause);
    h5q_append_printable(&f->out->buffer, h5q_text_string(&line));
    h5q_text_char(&f->out->buffer, '\n');
    h5q_text_free(&line);
}

static void open_document(const findings *f) {
    h5q_text_add(&f->out->buffer, "{\"file\": ");
    h5q_append_json_string(&f->out->buffer, f->reporter.file);
    h5q_text_add(&f->out->buffer, ", \"findings\": [");
}

static void append_string_field(h5q_textbuf *t, const char *key, const char *value) {
    if (!value) return;
    h5q_text_printf(t, ", \"%s\": ", key);
    h5q_append_json_string(t, value);
}

static void append_index_field(h5q_textbuf *t, const char *key, const uint64_t *coordinates, unsigned rank) {
    h5q_text_printf(t, ", \"%s\": [", key);
    for (unsigned d = 0; d < rank; d++) h5q_text_printf(t, "%s%" PRIu64, d ? ", " : "", coordinates[d]);
    h5q_text_char(t, ']');
}

static void append_object(const findings *f, severity level, place at, const h5q_loss *loss) {
    h5q_textbuf *t = &f->out->buffer;
    if (!count_findings(f))
        open_document(f);
    else
        h5q_text_add(t, ", ");
    h5q_text_printf(t, "{\"severity\": \"%s\"", severity_names[level]);
    append_string_field(t, "path", at.path);
    append_string_field(t, "attribute", at.attribute);
    if (loss->cause.offset != H5Q_NO_ADDRESS)
        h5q_text_printf(t, ", \"offset\": %" PRIu64, loss->cause.offset);
    if (loss->count) {
        h5q_text_printf(t, ", \"values\": %" PRIu64, loss->count);
        append_index_field(t, "first", loss->first, at.rank);
        append_index_field(t, "last", loss->last, at.rank);
    }
    append_string_field(t, "cause", loss->cause.what);
    h5q_text_char(t, '}');
}

/* A line goes out at once, as a long check may have little to say. JSON waits for the end of its line. */
void add_finding(findings *f, severity level, place at, const h5q_loss *loss) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    clear_progress();
    (f->is_json ? append_object : append_line)(f, level, at, loss);
    (f->is_json ? output_poll : output_flush)(f->out);
    f->counts[level]++;
    pthread_mutex_unlock(&lock);
}

void add_cause(findings *f, severity level, place at, const h5q_error *cause) {
    add_finding(f, level, at, &(h5q_loss){.cause = *cause});
}

static void append_remark(const findings *f, const char *path, const char *remark) {
    h5q_textbuf line = {0};
    h5q_text_printf(&line, "%s: ", f->reporter.file);
    if (path) h5q_text_printf(&line, "%s: ", path);
    h5q_text_add(&line, remark);
    h5q_append_printable(&f->out->buffer, h5q_text_string(&line));
    h5q_text_char(&f->out->buffer, '\n');
    h5q_text_free(&line);
}

void add_summary(findings *f, const char *path, const char *summary) {
    h5q_textbuf *t = &f->out->buffer;
    if (f->is_json) {
        h5q_text_add(t, f->summaries ? ", {\"path\": " : "], \"summary\": [{\"path\": ");
        h5q_append_json_string(t, path);
        append_string_field(t, "state", summary);
        h5q_text_char(t, '}');
    } else {
        append_remark(f, path, summary);
    }
    f->summaries++;
    output_poll(f->out);
}

static void append_count(h5q_textbuf *t, uint64_t count, const char *one, const char *many) {
    if (count) h5q_text_printf(t, ", %" PRIu64 " %s", count, count == 1 ? one : many);
}

verdict close_findings(findings *f) {
    verdict result = f->counts[DAMAGE] ? DAMAGED : f->counts[OBSTACLE] ? UNCHECKED : SOUND;
    h5q_textbuf *t = &f->out->buffer;
    if (f->is_json) {
        if (!count_findings(f)) open_document(f);
        h5q_text_printf(t, "], \"verdict\": \"%s\"}", verdict_names[result]);
    } else {
        if (result == DAMAGED || f->reporter.is_recoverable) append_remark(f, NULL, RECOVER_HINT);
        h5q_append_printable(t, f->reporter.file);
        h5q_text_printf(t, ": %s", result == UNCHECKED ? "not fully checked" : verdict_names[result]);
        append_count(t, f->counts[DAMAGE], "error", "errors");
        append_count(t, f->counts[WARNING], "warning", "warnings");
    }
    h5q_text_char(t, '\n');
    output_flush(f->out);
    h5q_map_free(&f->faulty);
    return result;
}
