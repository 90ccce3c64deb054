/* What the command line of `repack` says. */
#ifndef H5Q_CLI_COMMANDS_REPACK_SETTINGS_H
#define H5Q_CLI_COMMANDS_REPACK_SETTINGS_H

#include "cli/commands/repack/chunk_rules.h"
#include "cli/commands/repack/compression.h"

typedef struct {
    const char **paths;
    size_t count;
} path_list;

typedef struct {
    h5q_options open;
    const char *input, *output;
    compression compression;
    chunk_rules chunks;
    path_list only, excluded;
    bool inlines, force;
} repack_settings;

/* `settings` starts as zeros. Free it whatever the result. */
parse_result parse_repack_settings(int argc, char **argv, repack_settings *settings);
void free_repack_settings(repack_settings *settings);

#endif
