#include "cli/dump/settings.h"

#include "cli/report.h"

#include <stdlib.h>

#define FIELD(name) offsetof(dump_settings, name)

static bool choose_dataset(void *settings, const option *o, const char *value) {
    (void)o;
    dump_settings *s = settings;
    s->choices = must_reallocate(s->choices, s->choice_count + 1, sizeof *s->choices);
    s->choices[s->choice_count++] = (dump_choice){.path = value};
    return true;
}

static bool set_header_only(void *settings, const option *o, const char *value) {
    (void)o, (void)value;
    dump_settings *s = settings;
    s->hides_dataset_values = s->hides_attribute_values = true;
    return true;
}

static bool set_only_attributes(void *settings, const option *o, const char *value) {
    (void)o;
    dump_settings *s = settings;
    if (value) {
        s->hides_attributes |= strtol(value, NULL, 10) == 0;
    } else {
        s->hides_dataset_values = true;
        s->hides_attribute_values = false;
    }
    return true;
}

static bool set_spelling(void *settings, const option *o, const char *value) {
    ((dump_settings *)settings)->is_classic = true;
    return strcmp(value, "classic") == 0 || reject_value(o, value, "'classic'");
}

static const option options[] = {
    {.help = "What to print"},
    {'d', "dataset", REQUIRED_VALUE, "PATH", "print this dataset", choose_dataset, 0},
    {'H', "header", NO_VALUE, NULL, "print no values", set_header_only, 0},
    {'A', "onlyattr", OPTIONAL_VALUE, "0", "print the values of attributes only; with 0, print no attributes",
     set_only_attributes, 0},
    {'p', "properties", NO_VALUE, NULL, "print each dataset's layout, filters and fill value", set_flag,
     FIELD(shows_properties)},
    {.help = "How to print it"},
    {0, "compat", REQUIRED_VALUE, "classic", "use the spelling of older h5dump releases", set_spelling, 0},
    {0},
};

static const command_syntax syntax = {"dump", "FILE...",
                                      "Print HDF5 files as text, byte for byte as h5dump does.", options};

parse_result parse_dump_settings(int argc, char **argv, dump_settings *settings) {
    *settings = (dump_settings){.width = 80};
    command_line line = {.open = &settings->open};
    parse_result result = parse_command_line(&syntax, settings, argc, argv, &line);
    settings->files = line.operands;
    settings->file_count = line.operand_count;
    if (result != PARSE_OK || settings->file_count) return result;
    complain("no file was named; see 'h5quill dump --help'");
    return PARSE_FAILED;
}

void free_dump_settings(dump_settings *settings) {
    free(settings->choices);
}
