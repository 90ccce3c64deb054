#include "cli/text/report.h"

#include "cli/text/memory.h"
#include "core/base/checksum.h"
#include "core/base/url.h"
#include "toolkit/text/printable.h"

#include <pthread.h>
#include <stdio.h>

static void (*_Atomic wipe_last_line)(void);

void before_each_message(void (*wipe)(void)) {
    wipe_last_line = wipe;
}

/* A URL that is given in the wrong place, such as that of an object's path, is quoted by the complaint. */
static void hide_secrets_in(char *message) {
    for (char *at = message; *at; at++) {
        if (!h5q_is_url(at)) continue;
        char *end = at + strcspn(at, " '\"");
        end -= end[-1] == ':';
        char after = *end;
        *end = '\0';
        h5q_hide_secrets(at);
        at += strlen(at);
        *end = after;
        memmove(at--, end, strlen(end) + 1);
    }
}

void print_message(h5q_textbuf *message) {
    h5q_textbuf line = {0};
    h5q_text_add(&line, "h5quill: ");
    h5q_text_string(message);
    hide_secrets_in(message->data);
    h5q_append_printable(&line, message->data);
    h5q_text_char(&line, '\n');
    if (wipe_last_line) wipe_last_line();
    fwrite(line.data, 1, line.size, stderr);
    h5q_text_free(&line);
    h5q_text_free(message);
}

static h5q_textbuf begin(const reporter *r, const char *path) {
    h5q_textbuf message = {0};
    h5q_text_printf(&message, "%s: ", r->file);
    if (path) h5q_text_printf(&message, "%s: ", path);
    return message;
}

/* Most warnings are of flaws that cost nothing, but an unclosed file may have data to recover. */
static void note_if_recoverable(reporter *r, const h5q_error *cause, bool is_warning) {
    bool is_damage = cause->code == H5Q_CORRUPT || cause->code == H5Q_TRUNCATED;
    if (is_damage && (!is_warning || cause->cause == H5Q_CAUSE_NEVER_CLOSED)) r->is_recoverable = true;
    if (cause->cause == H5Q_CAUSE_START_WIPED) r->is_recoverable = true;
}

static void report(reporter *r, const char *heading, const h5q_error *cause, bool is_warning) {
    note_if_recoverable(r, cause, is_warning);
    if (r->divert) {
        r->divert(r, cause, is_warning);
        return;
    }
    h5q_textbuf message = begin(r, heading);
    h5q_append_cause(&message, cause);
    print_message(&message);
}

void report_error(reporter *r, const char *path, const h5q_error *error) {
    report(r, path, error, false);
    r->failed = true;
}

/* A reporter has no end at which to free a set of its own, so all share one, which is emptied when large. */
static bool is_first_telling(reporter *r, const h5q_error *warning) {
    enum { MOST_REMEMBERED = 1 << 18 };
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static h5q_map told;
    static uint64_t reporters;
    uint32_t words = h5q_lookup3((const uint8_t *)warning->what, strlen(warning->what));
    pthread_mutex_lock(&lock);
    if (!r->number) r->number = ++reporters;
    if (told.count == MOST_REMEMBERED) h5q_map_free(&told);
    bool is_first = add_to_set(&told, r->number << 32 | words, warning->offset);
    pthread_mutex_unlock(&lock);
    return is_first;
}

void report_warning(void *context, const h5q_error *warning) {
    reporter *r = context;
    if (warning->offset == H5Q_NO_ADDRESS || is_first_telling(r, warning))
        report(r, "warning", warning, true);
}

void log_loss(void *context, const h5q_loss *loss) {
    loss_log *log = context;
    log->reporter->failed = true;
    note_if_recoverable(log->reporter, &loss->cause, false);
    if (log->reporter->divert) {
        log->reporter->divert(log->reporter, &loss->cause, false);
        return;
    }
    if (!h5q_count_loss(&log->count, loss)) return;
    h5q_textbuf message = begin(log->reporter, log->path);
    h5q_text_add(&message, "lost ");
    h5q_append_extent_of_loss(&message, loss, log->rank);
    h5q_text_add(&message, ": ");
    h5q_append_cause(&message, &loss->cause);
    print_message(&message);
}

void close_loss_log(const loss_log *log) {
    if (!log->count.more_losses) return;
    h5q_textbuf message = begin(log->reporter, log->path);
    h5q_append_unlisted_losses(&message, &log->count);
    print_message(&message);
}
