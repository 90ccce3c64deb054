/* Messages of the command line itself, beside those about a file. */
#ifndef H5Q_CLI_REPORT_REPORT_H
#define H5Q_CLI_REPORT_REPORT_H

#include "cli/text/output.h"
#include "cli/text/report.h"

void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* "INPUT has SIZE, and COPY has SIZE". */
void append_sizes_of_copy(h5q_textbuf *t, const char *input, uint64_t input_size, const char *copy);

/* Flush and free an output. False if a write failed, which is reported unless the reader just left. */
bool finish_output(output *out, const char *name);

#endif
