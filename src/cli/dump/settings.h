/* What the command line of `dump` asks for. */
#ifndef H5Q_CLI_DUMP_SETTINGS_H
#define H5Q_CLI_DUMP_SETTINGS_H

#include "cli/args/options.h"
#include "ddl/data/binary.h"
#include "ddl/subset.h"

typedef enum {
    CHOOSE_ATTRIBUTE,
    CHOOSE_DATASET,
    CHOOSE_GROUP,
    CHOOSE_LINK,
    CHOOSE_DATATYPE,
    CHOOSE_ANY
} choice_kind;

/* An object that an option names. */
typedef struct {
    choice_kind kind;
    char *path;
    subset *subset; /* or NULL */
} dump_choice;

/* Where an option sends a part of the output. */
typedef struct {
    bool is_given;
    const char *path; /* NULL discards it */
} diversion;

enum { MOST_BIT_FIELDS = 8 };

typedef struct {
    h5q_options open;
    char **files;
    int file_count;

    dump_choice *choices; /* none means the whole file */
    size_t choice_count;
    bool has_literal_brackets;
    bit_field bit_fields[MOST_BIT_FIELDS];
    size_t bit_field_count;

    bool lists_contents, lists_attributes;
    bool hides_dataset_values, hides_attribute_values, hides_attributes;
    bool shows_superblock, shows_properties, shows_ids, shows_region_values;
    h5q_order order;
    bool is_descending;

    unsigned width;
    bool one_value_a_line;
    bool hides_indices, escapes_all, keeps_utf8, bytes_are_text, is_exact, is_classic;
    const char *double_format, *long_double_format; /* checked, or NULL */

    diversion ddl_to, values_to;
    bool diverts_attribute_values;
    binary_form binary;

    bool is_xml, xml_uses_dtd;
    const char *xml_schema, *xml_prefix; /* as given, or NULL */
} dump_settings;

/* The caller frees the settings whatever the result. */
parse_result parse_dump_settings(int argc, char **argv, dump_settings *settings);
void free_dump_settings(dump_settings *settings);

/* How the settings spell strings and floats. */
value_style style_for(const dump_settings *settings);

/* The width for a value_job. */
static inline unsigned value_width(const dump_settings *settings) {
    return settings->one_value_a_line ? 0 : settings->width;
}

#endif
