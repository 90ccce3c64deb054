/* The flags of the HDF5 tools that someone may give to the command of ours that does the same job. */
#ifndef H5Q_CLI_ARGS_FOREIGN_H
#define H5Q_CLI_ARGS_FOREIGN_H

#include <stdbool.h>

/* Complain with our spelling, if the first `length` bytes of `word` start such a flag. */
bool complain_of_foreign_flag(const char *command, const char *word, int length);

#endif
