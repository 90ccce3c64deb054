/* What to draw when the command line names a group, or nothing. */
#ifndef H5Q_CLI_COMMANDS_SHOW_CANDIDATES_H
#define H5Q_CLI_COMMANDS_SHOW_CANDIDATES_H

#include "cli/input/decoding.h"
#include "cli/report/terminal.h"

/* The NeXus default plot at or below `group`, or else its only data variable. Otherwise this lists the
 * candidates in `out`, or reports that there are none, and returns NULL. */
data_view *open_default_array(decoding *d, const data_view *group, const terminal *to, output *out);

#endif
