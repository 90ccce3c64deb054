/* The line of progress for a job of the library, which learns its total only once it has opened its file. */
#ifndef H5Q_CLI_REPORT_JOB_METER_H
#define H5Q_CLI_REPORT_JOB_METER_H

#include "cli/report/progress.h"

#include <stdbool.h>

/* Set the label, and zero the rest. Call end_progress after the job. */
typedef struct {
    const char *label;
    bool has_begun;
    uint64_t done, total;
} job_meter;

/* An h5q_progress_fn whose context is a job_meter. It never stops the job. */
static inline bool show_job_progress(void *context, uint64_t done, uint64_t total) {
    job_meter *meter = context;
    if (!meter->has_begun || total != meter->total || done < meter->done) {
        begin_progress(meter->label, total);
        *meter = (job_meter){.label = meter->label, .has_begun = true, .total = total};
    }
    advance_progress(done - meter->done);
    meter->done = done;
    return true;
}

#endif
