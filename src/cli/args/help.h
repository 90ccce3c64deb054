/* --help and --version. The functions return false if the text could not be written. */
#ifndef H5Q_CLI_ARGS_HELP_H
#define H5Q_CLI_ARGS_HELP_H

#include "cli/args/options.h"

extern const option help_options[];

bool print_help(const command_syntax *syntax);
bool print_version(void);

#endif
