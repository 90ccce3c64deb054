/* Opening a file named on the command line, with the options that every command has. */
#ifndef H5Q_CLI_INPUT_OPEN_H
#define H5Q_CLI_INPUT_OPEN_H

#include "cli/args/options.h"
#include "cli/report/report.h"
#include "h5quill_toolkit.h"

/* Their settings are an h5q_options. Few need the second table, so it has a help page of its own. */
extern const option open_options[], driver_options[];

/* Open r->file, which may be "-" or a URL, sending warnings to `r`. NULL after reporting why not.
 * Afterwards r->file is the name to print: a URL has lost its password and query. */
h5q_file *open_input(reporter *r, const h5q_options *settings);
/* The same for a command that gives the values themselves, to which a missing virtual source is a loss. */
h5q_file *open_input_for_values(reporter *r, const h5q_options *settings);
/* Close it, name `recover` if that would help, and report its traffic if that was asked for. `file` may be
 * NULL. */
void close_input(const reporter *r, h5q_file *file);

/* What a job of the library needs to open a file by itself. */
typedef struct {
    h5q_options options;
    const h5q_byte_source *bytes; /* NULL unless the file is standard input */
} job_input;

/* As open_input, but the opening is left to the job. False after reporting why it cannot be opened. */
bool prepare_input(reporter *r, const h5q_options *settings, job_input *input);
/* Print these counts if --traffic asked for them. */
void report_traffic(const reporter *r, uint64_t requests, uint64_t bytes);

#endif
