/* The statistics of one column, for people and as JSON. */
#ifndef H5Q_CLI_COMMANDS_STATS_SUMMARY_H
#define H5Q_CLI_COMMANDS_STATS_SUMMARY_H

#include "cli/args/slice.h"
#include "cli/report/terminal.h"
#include "toolkit/statistics/statistics.h"
#include "toolkit/text/json/writer.h"

typedef struct {
    const char *path, *member;
    const data_view *array;
    const slice *selected;
    const h5q_statistics *statistics;
    const column *column; /* one of their columns */
    bool is_decoded;
} summary;

void append_summary(h5q_textbuf *t, const terminal *to, const summary *s);
void write_json_summary(h5q_json *j, const summary *s);

#endif
