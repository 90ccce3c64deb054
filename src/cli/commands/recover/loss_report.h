/* The lines of `recover`'s report. They are held back until the new file exists. */
#ifndef H5Q_CLI_COMMANDS_RECOVER_LOSS_REPORT_H
#define H5Q_CLI_COMMANDS_RECOVER_LOSS_REPORT_H

#include "core/base/map.h"
#include "core/base/memory.h"
#include "toolkit/text/text.h"

/* Zero it first. */
typedef struct {
    h5q_vector lines;
    h5q_map wordings; /* from the hash of some words to the index of the last line that has them, plus 1 */
    bool has_loss;
} loss_report;

/* Of many lines with the same words, the first few are kept and the rest are counted. */
void add_report_line(loss_report *report, const char *subject, const char *words, bool is_loss);
void append_report(h5q_textbuf *t, const loss_report *report);
void free_report(loss_report *report);

#endif
