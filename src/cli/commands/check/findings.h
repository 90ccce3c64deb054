/* The report on one file: its findings as they come, then a verdict. */
#ifndef H5Q_CLI_COMMANDS_CHECK_FINDINGS_H
#define H5Q_CLI_COMMANDS_CHECK_FINDINGS_H

#include "cli/report/report.h"
#include "core/base/map.h"

/* The values are exit statuses. */
typedef enum { SOUND, DAMAGED, UNCHECKED } verdict;

typedef enum {
    WARNING,
    DAMAGE,
    OBSTACLE /* something could not be checked */
} severity;

typedef struct {
    const char *path, *attribute; /* either may be NULL */
    unsigned rank;
} place;

/* Set the first three fields, and zero the rest. */
typedef struct {
    reporter reporter; /* first, so that its `divert` can find the rest */
    output *out;
    bool is_json;
    place present; /* what is being inspected, as the library's warnings do not say */
    uint64_t counts[OBSTACLE + 1];
    h5q_map faulty;     /* the addresses of the objects that have a finding */
    bool is_summing_up; /* the findings are over, so a warning can only repeat one */
    uint64_t summaries;
} findings;

/* Whether a failure is damage or an obstacle. */
severity severity_of(const h5q_error *cause);

/* Any thread may add. A loss whose count is 0 is only its cause. */
void add_finding(findings *f, severity level, place at, const h5q_loss *loss);
void add_cause(findings *f, severity level, place at, const h5q_error *cause);
uint64_t count_findings(const findings *f);
/* After the last finding. */
void add_summary(findings *f, const char *path, const char *summary);
verdict close_findings(findings *f);

#endif
