/* What the command line of `dump` asks for. */
#ifndef H5Q_CLI_COMMANDS_DUMP_SETTINGS_H
#define H5Q_CLI_COMMANDS_DUMP_SETTINGS_H

#include "cli/args/options.h"
#include "cli/ddl/settings.h"

/* Where an option sends a part of the output. */
typedef struct {
    bool is_given;
    const char *path; /* NULL discards it */
} diversion;

typedef struct {
    h5q_options open;
    char **files;
    int file_count;

    ddl_settings ddl;
    bool is_xml, has_literal_brackets;

    diversion ddl_to, values_to;
    bool diverts_attribute_values, force;
} dump_settings;

/* The caller frees the settings whatever the result. */
parse_result parse_dump_settings(int argc, char **argv, dump_settings *settings);
void free_dump_settings(dump_settings *settings);

#endif
