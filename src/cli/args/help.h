/* --help and --version. The functions return false if the text could not be written. */
#ifndef H5Q_CLI_ARGS_HELP_H
#define H5Q_CLI_ARGS_HELP_H

#include "cli/args/options.h"
#include "toolkit/text/text.h"

extern const option help_options[];

void append_example(h5q_textbuf *t, const char *command, const example *e);

bool print_help(const command_syntax *syntax);
bool print_driver_help(void);
bool print_version(void);

#endif
