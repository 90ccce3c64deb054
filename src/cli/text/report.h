/* Errors, warnings and losses on standard error. Each is one line, with control bytes escaped. */
#ifndef H5Q_CLI_TEXT_REPORT_H
#define H5Q_CLI_TEXT_REPORT_H

#include "h5quill.h"
#include "toolkit/text/fault_text.h"

#include <stdatomic.h>

/* Write the message after the program's name, and free it. */
void print_message(h5q_textbuf *message);
/* From now on, call `wipe` before each message, to take something else off the terminal's last line. */
void before_each_message(void (*wipe)(void));

/* The messages about one file. */
typedef struct reporter {
    const char *file;
    bool failed;
    atomic_bool is_recoverable; /* a message said that the file is damaged, cut short or was never closed */
    /* If set, it takes errors, warnings and losses in place of standard error. */
    void (*divert)(struct reporter *r, const h5q_error *message, bool is_warning);
    uint64_t number; /* tells its warnings from those of other reporters; 0 until it needs one */
} reporter;

#define RECOVER_HINT "'h5quill recover' writes all that is intact to a new file"

/* `path` names the object, and may be NULL. */
void report_error(reporter *r, const char *path, const h5q_error *error);
/* For h5q_options.warn, with a reporter as its context. A structure may be decoded many times, so a
 * warning that has an offset is told only once. */
void report_warning(void *context, const h5q_error *warning);

/* The losses of one array. The first few are listed, and the rest summed up. */
typedef struct {
    reporter *reporter;
    const char *path;
    unsigned rank;
    h5q_loss_count count;
} loss_log;

/* `context` is a loss_log. */
void log_loss(void *context, const h5q_loss *loss);
void close_loss_log(const loss_log *log);

#endif
