#include "cli/report/progress.h"

#include "cli/report/terminal.h"
#include "cli/text/report.h"
#include "toolkit/text/printable.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { DELAY_MS = 500, INTERVAL_MS = 100, BAR_WIDTH = 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    bool has_begun, is_active, is_shown;
    terminal terminal;
    h5q_textbuf label;
    uint64_t done, total, start_ms, due_ms;
} meter;

static uint64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static void append_bar(h5q_textbuf *line) {
    double share = meter.done < meter.total ? (double)meter.done / (double)meter.total : 1;
    h5q_text_printf(line, "%3d%% [", (int)(100 * share));
    for (int i = 0; i < BAR_WIDTH; i++) h5q_text_char(line, i < (int)(BAR_WIDTH * share) ? '#' : '.');
    h5q_text_char(line, ']');
}

/* The rest is taken to go at the pace so far. It is rounded up, and to a unit that does not flicker. */
static void append_time_left(h5q_textbuf *line) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"days", 86400}, {"h", 3600}, {"min", 60}, {"s", 1}};
    enum { UNITS = sizeof units / sizeof *units };
    uint64_t elapsed_ms = now_ms() - meter.start_ms;
    if (!meter.done || meter.done >= meter.total || elapsed_ms < DELAY_MS / 2) return;
    double seconds = (double)elapsed_ms / 1000 * (double)(meter.total - meter.done) / (double)meter.done;
    size_t i = 0;
    while (i + 1 < UNITS && seconds < 2 * units[i].seconds) i++;
    h5q_text_printf(line, ", %.0f %s left", ceil(seconds / units[i].seconds), units[i].name);
}

/* The line must not wrap, or the carriage return would not find its start. */
static void draw(void) {
    h5q_textbuf line = {0};
    if (meter.total)
        append_bar(&line);
    else
        h5q_text_unsigned(&line, meter.done);
    h5q_text_char(&line, ' ');
    h5q_append_printable(&line, h5q_text_string(&meter.label));
    h5q_textbuf time_left = {0};
    append_time_left(&time_left);
    size_t room = meter.terminal.width - 1;
    bool shows_time = time_left.size < room / 2;
    abridge(&line, 0, shows_time ? room - time_left.size : room);
    if (shows_time) h5q_text_add(&line, h5q_text_string(&time_left));
    h5q_text_free(&time_left);
    fprintf(stderr, "\r%s\033[K", h5q_text_string(&line));
    h5q_text_free(&line);
    meter.is_shown = true;
    meter.due_ms = now_ms() + INTERVAL_MS;
}

void begin_progress(const char *label, uint64_t total) {
    pthread_mutex_lock(&lock);
    if (!meter.has_begun) {
        meter.has_begun = true;
        before_each_message(clear_progress);
        meter.terminal = describe_terminal(STDERR_FILENO);
        meter.due_ms = now_ms() + DELAY_MS;
    }
    meter.is_active = meter.terminal.takes_escapes;
    meter.label.size = 0;
    if (meter.is_active) h5q_text_add(&meter.label, label);
    meter.done = 0;
    meter.total = total;
    if (meter.is_active) meter.start_ms = now_ms();
    pthread_mutex_unlock(&lock);
}

void advance_progress(uint64_t units) {
    pthread_mutex_lock(&lock);
    meter.done += units;
    if (meter.is_active && now_ms() >= meter.due_ms) draw();
    pthread_mutex_unlock(&lock);
}

void clear_progress(void) {
    pthread_mutex_lock(&lock);
    if (meter.is_shown) fputs("\r\033[K", stderr);
    meter.is_shown = false;
    pthread_mutex_unlock(&lock);
}

void end_progress(void) {
    pthread_mutex_lock(&lock);
    meter.is_active = false;
    h5q_text_free(&meter.label);
    pthread_mutex_unlock(&lock);
    clear_progress();
}
