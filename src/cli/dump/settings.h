/* What the command line of `dump` asks for. */
#ifndef H5Q_CLI_DUMP_SETTINGS_H
#define H5Q_CLI_DUMP_SETTINGS_H

#include "cli/options.h"
#include "h5quill.h"

/* An object that an option names. */
typedef struct {
    const char *path;
} dump_choice;

typedef struct {
    h5q_options open;
    char **files;
    int file_count;
    dump_choice *choices; /* none means the whole file */
    size_t choice_count;

    bool hides_dataset_values, hides_attribute_values, hides_attributes;
    bool shows_properties;
    bool is_classic;
    unsigned width;
    h5q_order order;
    bool is_descending;

    bool is_xml, xml_uses_dtd;
    const char *xml_schema, *xml_prefix; /* as given, or NULL */
} dump_settings;

/* The caller frees the settings whatever the result. */
parse_result parse_dump_settings(int argc, char **argv, dump_settings *settings);
void free_dump_settings(dump_settings *settings);

#endif
