/* Command lines, parsed from a table that also yields --help. The syntax is h5dump's for every command. */
#ifndef H5Q_CLI_ARGS_OPTIONS_H
#define H5Q_CLI_ARGS_OPTIONS_H

#include "core/base/memory.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    NO_VALUE,
    REQUIRED_VALUE,
    ATTACHED_VALUE, /* optional, and only in the same word */
    OPTIONAL_VALUE, /* attached; or, after a letter, the next word unless that is an option or the last */
    OPTIONAL_NUMBER /* likewise, but a next word that is not a number stays an operand */
} value_rule;

typedef struct option option;

struct option {
    char letter;      /* or 0 */
    const char *name; /* or NULL. A row with neither is a heading if it has help, and else ends the table */
    value_rule rule;
    const char *value_name;
    const char *help; /* NULL hides the option */
    /* `value` is NULL if there is none. False after complaining. */
    bool (*apply)(void *settings, const option *o, const char *value);
    size_t field; /* for `apply` to use: mostly an offset in the settings */
};

typedef struct {
    const char *arguments; /* what follows the command's name */
    const char *purpose;
} example;

typedef struct {
    const char *name, *operands, *summary;
    const option *options;
    const example *examples; /* the help opens with them; a row of zeros ends them */
    bool has_options_first;  /* as in most HDF5 tools, every word from the first operand on is an operand */
} command_syntax;

/* What the options of every command set, and the words that are not options. */
typedef struct {
    struct h5q_options *open;
    char **operands;
    int operand_count;
} command_line;

typedef enum { PARSE_OK, PARSE_DONE, PARSE_FAILED } parse_result;

/* Parse argv[1] onwards, moving the operands to its front. PARSE_DONE follows --help and --version. */
parse_result parse_command_line(const command_syntax *syntax, void *settings, int argc, char **argv,
                                command_line *line);

/* Ready-made `apply` functions for a bool and for a string at `field`. */
bool set_flag(void *settings, const option *o, const char *value);
bool set_string(void *settings, const option *o, const char *value);
/* For an option of an HDF5 tool that has no effect here. */
bool ignore_option(void *settings, const option *o, const char *value);
/* For an option that may be repeated: `field` is an h5q_vector of const char *, which the command frees. */
bool add_string(void *settings, const option *o, const char *value);
/* The strings of such a vector as a list that NULL ends. Call it once. */
const char *const *end_with_null(h5q_vector *strings);

/* A whole number from `least` to `most`. False after complaining. */
bool parse_count(const option *o, const char *value, uint64_t least, uint64_t most, uint64_t *count);
/* A number of bytes above 0, perhaps with a unit. False after complaining. */
bool parse_size(const option *o, const char *value, uint64_t *bytes);
/* Complain that the option expects something else, and return false. */
bool reject_value(const option *o, const char *value, const char *expected);

#endif
