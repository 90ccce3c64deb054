/* Where an export goes. A file is written under a temporary name, and takes its own only when complete. */
#ifndef H5Q_CLI_EXPORT_DESTINATION_H
#define H5Q_CLI_EXPORT_DESTINATION_H

#include "cli/export/job.h"

typedef struct {
    output out;
    const char *name; /* for messages */
    char *target;     /* NULL unless a temporary file will be renamed to it */
} destination;

/* Open `name`, or standard output for NULL and "-", unless it is something that `job` reads. One may be
 * open at a time. False after complaining. */
bool open_destination(destination *d, const char *name, const export_job *job);
/* Publish the output if it is complete, and else discard it. True if it was published. */
bool close_destination(destination *d, bool is_complete);

#endif
