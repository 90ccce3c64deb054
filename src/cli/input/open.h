/* Opening a file named on the command line, with the options that every command has. */
#ifndef H5Q_CLI_INPUT_OPEN_H
#define H5Q_CLI_INPUT_OPEN_H

#include "cli/args/options.h"
#include "cli/report/report.h"

/* Their settings are an h5q_options. Few need the second table, so it has a help page of its own. */
extern const option open_options[], driver_options[];

/* Open r->file, which may be "-" or a URL, sending warnings to `r`. NULL after reporting why not.
 * Afterwards r->file is the name to print: a URL has lost its password and query. */
h5q_file *open_input(reporter *r, const h5q_options *settings);
/* After open_input has failed on `name`, open it without reading its superblock. NULL if that fails too. */
h5q_file *open_raw_input(reporter *r, const char *name, const h5q_options *settings);
/* Close it, name `recover` if that would help, and report its traffic if that was asked for. `file` may be
 * NULL. */
void close_input(const reporter *r, h5q_file *file);

#endif
