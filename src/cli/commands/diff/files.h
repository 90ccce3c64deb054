/* Comparing what two operands name: files, or the HDF5 files of two folders. */
#ifndef H5Q_CLI_COMMANDS_DIFF_FILES_H
#define H5Q_CLI_COMMANDS_DIFF_FILES_H

#include "cli/commands/diff/tree.h"

typedef struct {
    diff_rules rules;
    h5q_options open;
    const char *paths[2]; /* of the objects to compare in each file */
} diff_request;

/* False if something could not be compared, which is reported. The findings are begun once there is
 * anything to compare. */
bool compare_files(const diff_request *request, const char *const names[2], findings *f);
bool compare_folders(const diff_request *request, const char *const folders[2], findings *f);

#endif
