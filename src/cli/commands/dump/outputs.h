/* Where the parts of a dump go: to standard output, or where -o and -O send them. */
#ifndef H5Q_CLI_COMMANDS_DUMP_OUTPUTS_H
#define H5Q_CLI_COMMANDS_DUMP_OUTPUTS_H

#include "cli/commands/dump/settings.h"
#include "cli/ddl/print/document.h"

typedef struct {
    output standard, ddl_file, values_file;
    ddl_streams streams; /* each is one of those */
} dump_outputs;

/* False after complaining. The caller closes the outputs whatever the result, and must not move them. */
bool open_outputs(dump_outputs *outputs, const dump_settings *settings);
/* Whether the values go to a file, and nothing into a pipe, which may end on the terminal as a pager does. */
bool go_to_files(const dump_outputs *outputs);
/* False if anything could not be written. */
bool close_outputs(dump_outputs *outputs, const dump_settings *settings);

#endif
