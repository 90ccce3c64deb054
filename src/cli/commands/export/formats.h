/* The formats that `export` writes, and the choice of one by --format or by the output's extension. */
#ifndef H5Q_CLI_COMMANDS_EXPORT_FORMATS_H
#define H5Q_CLI_COMMANDS_EXPORT_FORMATS_H

#include "cli/commands/export/job.h"

typedef struct {
    const char *name; /* also its extension */
    bool (*write)(const export_job *job);
    bool is_binary;
    view_options form; /* of decoded values */
} export_format;

/* NULL if there is none by that name. */
const export_format *format_named(const char *name);

/* What --format or else the output's extension asks for, or NULL. Each may be NULL. */
const export_format *format_asked_for(const export_format *requested, const char *file_name);

/* `requested` and `file_name` may each be NULL. Returns NULL after complaining if the name would
 * mislead and no format was requested. */
const export_format *choose_format(const export_format *requested, const char *file_name);

#endif
