/* The lines that say, after the findings, what is left of each damaged object. */
#ifndef H5Q_CLI_COMMANDS_CHECK_SUM_UP_H
#define H5Q_CLI_COMMANDS_CHECK_SUM_UP_H

#include "cli/commands/check/findings.h"

void sum_up_damage(h5q_file *file, findings *f);

#endif
