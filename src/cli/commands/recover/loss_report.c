#include "cli/commands/recover/loss_report.h"

#include "cli/text/memory.h"
#include "toolkit/recover/names.h"
#include "toolkit/text/printable.h"

enum { MOST_LINES_ALIKE = 10 };

typedef struct {
    h5q_textbuf subject, words;
    size_t alike; /* the lines with these words up to this one, and those that it stands for */
} report_line;

static report_line *line_at(const loss_report *report, size_t index) {
    return (report_line *)report->lines.items + index;
}

void add_report_line(loss_report *report, const char *subject, const char *words, bool is_loss) {
    report->has_loss |= is_loss;
    report_line line = {.alike = 1};
    h5q_append_printable(&line.words, words);
    uint64_t key = hash_name(words), last = h5q_map_get(&report->wordings, 0, key);
    report_line *earlier = last ? line_at(report, last - 1) : NULL;
    if (earlier && strcmp(h5q_text_string(&earlier->words), h5q_text_string(&line.words)) == 0)
        line.alike = earlier->alike + 1;
    if (earlier && line.alike > MOST_LINES_ALIKE) {
        earlier->alike++;
        h5q_text_free(&line.words);
        return;
    }
    h5q_append_printable(&line.subject, subject);
    *(report_line *)must_push(&report->lines, sizeof line) = line;
    must_put(&report->wordings, 0, key, report->lines.count);
}

void append_report(h5q_textbuf *t, const loss_report *report) {
    for (size_t i = 0; i < report->lines.count; i++) {
        report_line *line = line_at(report, i);
        h5q_text_printf(t, "%s: %s", h5q_text_string(&line->subject), h5q_text_string(&line->words));
        if (line->alike > MOST_LINES_ALIKE)
            h5q_text_printf(t, " (and the same for %zu more)", line->alike - MOST_LINES_ALIKE);
        h5q_text_char(t, '\n');
    }
}

void free_report(loss_report *report) {
    for (size_t i = 0; i < report->lines.count; i++) {
        h5q_text_free(&line_at(report, i)->subject);
        h5q_text_free(&line_at(report, i)->words);
    }
    h5q_vector_free(&report->lines);
    h5q_map_free(&report->wordings);
}
