/* Visiting every object, attribute and link of a file once. */
#ifndef H5Q_CLI_COMMANDS_CHECK_INSPECT_H
#define H5Q_CLI_COMMANDS_CHECK_INSPECT_H

#include "cli/commands/check/findings.h"

void inspect_file(h5q_file *file, findings *f);

#endif
