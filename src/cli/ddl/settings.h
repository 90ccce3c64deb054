/* What a document is to hold, and how it is spelled: the options of h5dump that the printers obey. */
#ifndef H5Q_CLI_DDL_SETTINGS_H
#define H5Q_CLI_DDL_SETTINGS_H

#include "cli/ddl/data/binary.h"
#include "cli/ddl/spellings.h"
#include "cli/ddl/subset.h"
#include "core/model/walk.h"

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
} object_choice;

enum { MOST_BIT_FIELDS = 8, USUAL_WIDTH = 80, GREATEST_WIDTH = 65535 };

typedef struct {
    object_choice *choices; /* none means the whole file */
    size_t choice_count;
    bit_field bit_fields[MOST_BIT_FIELDS];
    size_t bit_field_count;

    bool lists_contents, lists_attributes;
    bool hides_dataset_values, hides_attribute_values, hides_attributes;
    bool shows_superblock, shows_properties, shows_ids, shows_region_values;
    h5q_order order;
    bool is_descending;

    unsigned width;
    bool one_value_a_line;
    bool hides_indices, escapes_all, keeps_utf8, bytes_are_text, is_exact;
    const spelling *spelling;
    user_format double_format, long_double_format;

    binary_form binary;
    bool shows_progress; /* of each dataset; no output goes where that would disturb it */

    bool xml_uses_dtd;
    const char *xml_schema, *xml_prefix; /* as given, or NULL */
} ddl_settings;

/* How the settings spell strings and floats. */
static inline value_style style_for(const ddl_settings *settings) {
    return (value_style){.strings = (settings->escapes_all ? ESCAPE_ALL : 0U) |
                                    (settings->keeps_utf8 ? KEEP_UTF8 : 0U),
                         .double_format = settings->double_format,
                         .long_double_format = settings->long_double_format,
                         .is_exact = settings->is_exact};
}

/* What printing an object reads, for an h5q_walker. */
static inline unsigned walk_needs(const ddl_settings *settings) {
    unsigned attributes =
        settings->hides_attribute_values ? H5Q_NEEDS_ATTRIBUTE_HEADERS : H5Q_NEEDS_ATTRIBUTES;
    return (settings->hides_attributes ? 0U : attributes) |
           (settings->shows_properties ? H5Q_NEEDS_CHUNK_INDEX : 0U) |
           (settings->hides_dataset_values ? 0U : H5Q_NEEDS_VALUES);
}

/* The width for a value_job. */
static inline unsigned value_width(const ddl_settings *settings) {
    return settings->one_value_a_line ? 0 : settings->width;
}

#endif
