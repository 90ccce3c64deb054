/* One line of progress on standard error. It shows only on a terminal, and only once the work has proved
 * long. There is one such line, so there is no handle; any thread may call these. */
#ifndef H5Q_CLI_REPORT_PROGRESS_H
#define H5Q_CLI_REPORT_PROGRESS_H

#include <stdint.h>

/* Start a task of `total` units; with 0, the line shows a count rather than a share and the time left.
 * The label is copied. The time of earlier tasks counts towards "long". */
void begin_progress(const char *label, uint64_t total);
void advance_progress(uint64_t units);
/* Wipe the line before writing anything else to the terminal. A later advance brings it back. */
void clear_progress(void);
void end_progress(void);

#endif
