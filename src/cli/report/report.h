/* Messages on standard error. Each is one line, with control bytes escaped. */
#ifndef H5Q_CLI_REPORT_REPORT_H
#define H5Q_CLI_REPORT_REPORT_H

#include "h5quill.h"
#include "text/output.h"

#include <stdatomic.h>

void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

typedef struct reporter {
    const char *file;
    bool failed;
    atomic_bool has_stand_ins; /* a warning said that missing values read as fill or zeros */
    /* If set, it takes errors, warnings and losses in place of standard error. */
    void (*divert)(struct reporter *r, const h5q_error *message, bool is_warning);
} reporter;

/* `path` names the object, and may be NULL. */
void report_error(reporter *r, const char *path, const h5q_error *error);
/* For h5q_options.warn, with a reporter as its context. */
void report_warning(void *context, const h5q_error *warning);

/* The cause, with its offset. */
void append_cause(text *t, const h5q_error *cause);
/* Such as "6 values from (0,0) to (1,2)". */
void append_extent_of_loss(text *t, const h5q_loss *loss, unsigned rank);

enum { LOSSES_LISTED = 10 };

/* The losses of one array. The first few are listed, and the rest summed up. */
typedef struct {
    reporter *reporter;
    const char *path;
    unsigned rank;
    uint64_t listed, more_losses, more_values;
} loss_log;

/* `context` is a loss_log. */
void log_loss(void *context, const h5q_loss *loss);
void close_loss_log(const loss_log *log);

/* Flush and free an output. False if a write failed, which is reported unless the reader just left. */
bool finish_output(output *out, const char *name);

#endif
