/* Where an export or a picture goes. A file has no name until it is complete. */
#ifndef H5Q_CLI_REPORT_DESTINATION_H
#define H5Q_CLI_REPORT_DESTINATION_H

#include "cli/report/report.h"
#include "cli/text/output.h"
#include "core/io/new_file.h"

typedef struct {
    output out;
    const char *name; /* for messages */
    bool is_new_file; /* or else `out` is standard output, a pipe or a device */
    h5q_new_file file;
} destination;

/* The input, which an output must spare. */
typedef struct {
    h5q_file *file;
    const char *name;
    bool force;
} destination_rules;

/* Open `name`, or standard output for NULL and "-", unless it holds some of the input. An HDF5 or netCDF
 * file is replaced only with --force. False after complaining. */
bool open_destination(destination *d, const char *name, destination_rules input);
/* Publish the output if it is complete, and else discard it. True if it was published. */
bool close_destination(destination *d, bool is_complete);

#endif
