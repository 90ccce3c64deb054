/* `export --format kerchunk`. */
#ifndef H5Q_CLI_COMMANDS_EXPORT_REFERENCES_H
#define H5Q_CLI_COMMANDS_EXPORT_REFERENCES_H

#include "cli/commands/export/job.h"

typedef struct {
    const char *url;     /* or NULL */
    h5q_vector excluded; /* of const char *: globs */
} references_settings;

/* False after complaining. */
bool export_references(const export_settings *s, references_settings *own, const command_line *line);

#endif
