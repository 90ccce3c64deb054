/* The statistics of one column, for people and as JSON. */
#ifndef H5Q_CLI_COMMANDS_STATS_SUMMARY_H
#define H5Q_CLI_COMMANDS_STATS_SUMMARY_H

#include "cli/commands/stats/survey.h"
#include "cli/report/terminal.h"

typedef struct {
    const char *path, *member;
    const data_view *array;
    const slice *selected;
    const survey *survey;
    const column *column; /* one of the survey's */
    bool is_decoded;
} summary;

void append_summary(h5q_textbuf *t, const terminal *to, const summary *s);
void append_json_summary(h5q_textbuf *t, const summary *s);

#endif
