#include "cli/commands/dump/settings.h"

#include "cli/ddl/data/user_format.h"
#include "cli/ddl/xml/xml.h"
#include "cli/report/report.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"

#include <stdlib.h>

#define FIELD(name) offsetof(dump_settings, name)

/* `field` is a choice_kind. */
static bool choose(void *settings, const option *o, const char *value) {
    dump_settings *s = settings;
    s->ddl.choices = must_reallocate(s->ddl.choices, s->ddl.choice_count + 1, sizeof *s->ddl.choices);
    object_choice *choice = &s->ddl.choices[s->ddl.choice_count++];
    *choice = (object_choice){.kind = (choice_kind)o->field, .path = strdup(value)};
    if (!choice->path) out_of_memory();
    char *bracket = strrchr(choice->path, '[');
    if (choice->kind != CHOOSE_DATASET || s->has_literal_brackets || !bracket) return true;
    *bracket = '\0';
    choice->subset = must_allocate(1, sizeof *choice->subset);
    return parse_compact_subset(bracket + 1, choice->subset) ||
           reject_value(o, value, "PATH[START;STRIDE;COUNT;BLOCK] (or --no-compact-subset before it)");
}

static object_choice *last_dataset(const dump_settings *s, const option *o) {
    if (s->ddl.choice_count && s->ddl.choices[s->ddl.choice_count - 1].kind == CHOOSE_DATASET)
        return &s->ddl.choices[s->ddl.choice_count - 1];
    complain("--%s must follow the --dataset that it applies to", o->name);
    return NULL;
}

/* `field` is a subset_part. */
static bool set_subset_part(void *settings, const option *o, const char *value) {
    object_choice *choice = last_dataset(settings, o);
    if (!choice) return false;
    if (!choice->subset) choice->subset = must_allocate(1, sizeof *choice->subset);
    return parse_number_list(value, strlen(value), &choice->subset->parts[o->field]) ||
           reject_value(o, value, "a whole number for each dimension, such as 0,10");
}

static bool set_bit_fields(void *settings, const option *o, const char *value) {
    dump_settings *s = settings;
    if (!last_dataset(s, o)) return false;
    number_list list;
    if (!parse_number_list(value, strlen(value), &list) || !list.count || list.count % 2 ||
        list.count / 2 > MOST_BIT_FIELDS)
        return reject_value(o, value, "one to eight pairs of OFFSET,LENGTH");
    s->ddl.bit_field_count = list.count / 2;
    for (size_t i = 0; i < s->ddl.bit_field_count; i++) {
        uint64_t offset = list.numbers[2 * i], length = list.numbers[2 * i + 1];
        if (offset > 63 || length == 0 || length > 64 - offset)
            return reject_value(o, value, "fields of at least one bit that end within 64 bits");
        s->ddl.bit_fields[i] = (bit_field){(unsigned)offset, (unsigned)length};
    }
    return true;
}

static bool is_zero(const char *number) {
    return strtol(number, NULL, 10) == 0;
}

static bool set_contents(void *settings, const option *o, const char *value) {
    (void)o;
    dump_settings *s = settings;
    s->ddl.lists_contents = true;
    if (value) s->ddl.lists_attributes = !is_zero(value);
    return true;
}

static bool set_header_only(void *settings, const option *o, const char *value) {
    (void)o, (void)value;
    dump_settings *s = settings;
    s->ddl.hides_dataset_values = s->ddl.hides_attribute_values = true;
    return true;
}

static bool set_only_attributes(void *settings, const option *o, const char *value) {
    (void)o;
    dump_settings *s = settings;
    if (value) {
        s->ddl.hides_attributes |= is_zero(value);
    } else {
        s->ddl.hides_dataset_values = true;
        s->ddl.hides_attribute_values = false;
    }
    return true;
}

static bool set_order(void *settings, const option *o, const char *value) {
    bool by_name = strcmp(value, "name") == 0;
    ((dump_settings *)settings)->ddl.order = by_name ? H5Q_BY_NAME : H5Q_BY_CREATION;
    return by_name || strcmp(value, "creation_order") == 0 ||
           reject_value(o, value, "'name' or 'creation_order'");
}

static bool set_direction(void *settings, const option *o, const char *value) {
    dump_settings *s = settings;
    s->ddl.is_descending = strcmp(value, "descending") == 0;
    return s->ddl.is_descending || strcmp(value, "ascending") == 0 ||
           reject_value(o, value, "'ascending' or 'descending'");
}

static bool set_virtual_gap(void *settings, const option *o, const char *value) {
    return parse_count(o, value, 0, INT32_MAX, &((dump_settings *)settings)->open.virtual_gap);
}

static bool set_width(void *settings, const option *o, const char *value) {
    dump_settings *s = settings;
    char *end;
    long long width = strtoll(value, &end, 10);
    s->ddl.width = width <= 0 ? GREATEST_WIDTH : (unsigned)h5q_min((uint64_t)width, INT32_MAX);
    s->ddl.one_value_a_line = false;
    return (end > value && !*end) || reject_value(o, value, "a number of columns");
}

/* In h5dump, each option for formats or XML also gives every value a line, until a -w follows it. */
static void forget_width(dump_settings *s) {
    s->ddl.width = GREATEST_WIDTH;
    s->ddl.one_value_a_line = true;
}

static bool set_format(void *settings, const option *o, const char *value) {
    bool is_long = o->field == FIELD(ddl.long_double_format);
    forget_width(settings);
    ddl_settings *ddl = &((dump_settings *)settings)->ddl;
    if (parse_user_format(value, is_long, is_long ? &ddl->long_double_format : &ddl->double_format))
        return true;
    return reject_value(o, value,
                        is_long ? "one conversion of a long double, such as %.3Lf or %Lg"
                                : "one conversion of a double, such as %.3f or %g");
}

static bool set_spelling(void *settings, const option *o, const char *value) {
    dump_settings *s = settings;
    s->ddl.spelling = find_spelling(value);
    return s->ddl.spelling || reject_value(o, value, SPELLING_NAMES);
}

/* Scripts that call us as h5dump cannot pass --compat, so an environment variable can choose the release. */
static const spelling *default_spelling(void) {
    const char *name = getenv("H5QUILL_COMPAT");
    if (!name || !*name) return current_spelling;
    const spelling *found = find_spelling(name);
    if (!found) complain("H5QUILL_COMPAT expects " SPELLING_NAMES ", not '%s'", name);
    return found;
}

static diversion divert_to(const char *path) {
    return (diversion){.is_given = true, .path = path && *path ? path : NULL};
}

static bool divert_ddl(void *settings, const option *o, const char *value) {
    (void)o;
    ((dump_settings *)settings)->ddl_to = divert_to(value);
    return true;
}

/* In h5dump, -o takes the values of attributes only if -A came before it. */
static bool divert_values(void *settings, const option *o, const char *value) {
    (void)o;
    dump_settings *s = settings;
    s->values_to = divert_to(value);
    s->diverts_attribute_values = s->ddl.hides_dataset_values && !s->ddl.hides_attribute_values;
    return true;
}

static bool set_binary(void *settings, const option *o, const char *value) {
    static const char *const names[] = {
        [BINARY_NATIVE] = "NATIVE", [BINARY_FILE] = "FILE", [BINARY_LE] = "LE", [BINARY_BE] = "BE"};
    dump_settings *s = settings;
    for (s->ddl.binary = BINARY_NATIVE; s->ddl.binary <= BINARY_BE; s->ddl.binary++)
        if (!value || strcmp(value, names[s->ddl.binary]) == 0) return true;
    return reject_value(o, value, "NATIVE, FILE, LE or BE");
}

static bool set_xml(void *settings, const option *o, const char *value) {
    (void)value;
    dump_settings *s = settings;
    forget_width(s);
    s->is_xml = true;
    s->ddl.xml_uses_dtd = o->letter == 'u';
    if (s->ddl.xml_uses_dtd) s->ddl.xml_prefix = NULL;
    return true;
}

static bool set_xml_name(void *settings, const option *o, const char *value) {
    forget_width(settings);
    return set_string(settings, o, value);
}

static bool ignore(void *settings, const option *o, const char *value) {
    (void)settings, (void)o, (void)value;
    return true;
}

static const option options[] = {
    {.help = "Objects (repeat and mix these; by default, the whole file)"},
    {'a', "attribute", REQUIRED_VALUE, "PATH", "print this attribute; write a slash in its name as \\/",
     choose, CHOOSE_ATTRIBUTE},
    {'d', "dataset", REQUIRED_VALUE, "PATH", "print this dataset, or PATH[START;STRIDE;COUNT;BLOCK] of it",
     choose, CHOOSE_DATASET},
    {'g', "group", REQUIRED_VALUE, "PATH", "print this group and all in it", choose, CHOOSE_GROUP},
    {'l', "soft-link", REQUIRED_VALUE, "PATH", "print this soft or external link", choose, CHOOSE_LINK},
    {'t', "datatype", REQUIRED_VALUE, "PATH", "print this committed datatype", choose, CHOOSE_DATATYPE},
    {'N', "any_path", REQUIRED_VALUE, "PATH", "print whatever has this path or name", choose, CHOOSE_ANY},

    {.help = "Parts of the dataset just named (a LIST has a number for each dimension)"},
    {'s', "start", REQUIRED_VALUE, "LIST", "the first element (default: 0)", set_subset_part, SUBSET_START},
    {'S', "stride", REQUIRED_VALUE, "LIST", "the step between blocks (default: 1)", set_subset_part,
     SUBSET_STRIDE},
    {'c', "count", REQUIRED_VALUE, "LIST", "the number of blocks (default: 1)", set_subset_part,
     SUBSET_COUNT},
    {'k', "block", REQUIRED_VALUE, "LIST", "the size of a block (default: 1)", set_subset_part, SUBSET_BLOCK},
    {'C', "no-compact-subset", NO_VALUE, NULL, "take [ in later paths as part of the name", set_flag,
     FIELD(has_literal_brackets)},
    {'M', "packedbits", REQUIRED_VALUE, "OFFSET,LENGTH,...", "print these bit fields of integers",
     set_bit_fields, 0},
    {0, "packed-bits", REQUIRED_VALUE, "OFFSET,LENGTH,...", NULL, set_bit_fields, 0},

    {.help = "What to print"},
    {'n', "contents", OPTIONAL_NUMBER, "1", "list the objects and no more; with 1, the attributes too",
     set_contents, 0},
    {'H', "header", NO_VALUE, NULL, "print no values", set_header_only, 0},
    {'A', "onlyattr", OPTIONAL_NUMBER, "0",
     "print the values of attributes only; with 0, print no attributes", set_only_attributes, 0},
    {'B', "superblock", NO_VALUE, NULL, "print the superblock", set_flag, FIELD(ddl.shows_superblock)},
    {0, "boot-block", NO_VALUE, NULL, NULL, set_flag, FIELD(ddl.shows_superblock)},
    {'p', "properties", NO_VALUE, NULL, "print each dataset's layout, filters and fill value", set_flag,
     FIELD(ddl.shows_properties)},
    {'i', "object-ids", NO_VALUE, NULL, "print each object's address in the file", set_flag,
     FIELD(ddl.shows_ids)},
    {'R', "region", NO_VALUE, NULL, "print the values that region references select", set_flag,
     FIELD(ddl.shows_region_values)},
    {'q', "sort_by", REQUIRED_VALUE, "KEY", "sort by name (the default) or creation_order", set_order, 0},
    {'z', "sort_order", REQUIRED_VALUE, "ORDER", "ascending (the default) or descending", set_direction, 0},
    {'v', "vds-view-first-missing", NO_VALUE, NULL, "end a virtual dataset where data is first missing",
     set_flag, FIELD(open.virtual_first_missing)},
    {'G', "vds-gap-size", REQUIRED_VALUE, "N", "look past N missing sources of a virtual dataset",
     set_virtual_gap, 0},

    {.help = "How to print it"},
    {'w', "width", REQUIRED_VALUE, "N", "break lines at N columns (default: 80; 0 means 65535)", set_width,
     0},
    {'y', "noindex", NO_VALUE, NULL, "print no indices before values", set_flag, FIELD(ddl.hides_indices)},
    {'e', "escape", NO_VALUE, NULL, "escape quotes, tabs and line ends in strings", set_flag,
     FIELD(ddl.escapes_all)},
    {'r', "string", NO_VALUE, NULL, "print one-byte integers as text", set_flag, FIELD(ddl.bytes_are_text)},
    {0, "utf8", NO_VALUE, NULL, "print valid UTF-8 in strings as itself", set_flag, FIELD(ddl.keeps_utf8)},
    {0, "exact", NO_VALUE, NULL, "print the shortest text that reads back as the same float", set_flag,
     FIELD(ddl.is_exact)},
    {'m', "format", REQUIRED_VALUE, "FORMAT", "the printf format of floats (default: %g)", set_format,
     FIELD(ddl.double_format)},
    {'L', "lformat", REQUIRED_VALUE, "FORMAT", "the printf format of long doubles (default: %Lg)", set_format,
     FIELD(ddl.long_double_format)},
    {0, "compat", REQUIRED_VALUE, "RELEASE",
     "spell as h5dump 1.10 or 1.14 does (default: $H5QUILL_COMPAT, or 2.2)", set_spelling, 0},

    {.help = "Where to write it"},
    {'o', "output", OPTIONAL_VALUE, "FILE", "write the values of datasets to FILE, or else nowhere",
     divert_values, 0},
    {'O', "ddl", OPTIONAL_VALUE, "FILE", "write all but the values to FILE, or else nowhere", divert_ddl, 0},
    {'b', "binary", OPTIONAL_VALUE, "FORM", "make -o binary: NATIVE (the default), FILE, LE or BE",
     set_binary, 0},
    {0, "force", NO_VALUE, NULL, "let FILE replace an HDF5 or netCDF file, unless it is an input", set_flag,
     offsetof(dump_settings, force)},

    {.help = "XML"},
    {'x', "xml", NO_VALUE, NULL, "print XML that refers to a schema", set_xml, 0},
    {'u', "use-dtd", NO_VALUE, NULL, "print XML that refers to a DTD", set_xml, 0},
    {'D', "xml-dtd", REQUIRED_VALUE, "URI", "refer to this schema or DTD", set_xml_name,
     FIELD(ddl.xml_schema)},
    {'X', "xml-ns", REQUIRED_VALUE, "PREFIX", "the namespace prefix (default: hdf5:), or : for none",
     set_xml_name, FIELD(ddl.xml_prefix)},

    {.help = "Accepted for h5dump's sake, with no effect"},
    {'E', "enable-error-stack", OPTIONAL_NUMBER, "2", "errors always give their cause", ignore, 0},
    {'K', "page-buffer-size", REQUIRED_VALUE, "N", "caches size themselves", ignore, 0},
    {0},
};

static const example examples[] = {
    {"-H run.h5", "the structure, without values"},
    {"-d /scan/image -s 0,0 -c 4,8 run.h5", "a corner of one dataset"},
    {"-d /scan/image -b LE -o image.bin run.h5", "its values, as little-endian binary"},
    {0},
};

static const command_syntax syntax = {.name = "dump",
                                      .operands = "FILE...",
                                      .summary = "Print HDF5 files as text, byte for byte as h5dump does.",
                                      .options = options,
                                      .examples = examples};

/* Why the options do not make sense together, or NULL. */
static const char *conflict_in(const dump_settings *s) {
    if (!s->file_count) return "no file was named; see 'h5quill dump --help'";
    if (s->ddl.binary && !s->values_to.path) return "--binary needs a file to write to: add -o FILE";
    if (s->ddl.binary && s->ddl.bit_field_count)
        return "--binary writes whole values, so it cannot be used with -M";
    if (s->ddl.is_exact && s->ddl.double_format.text) return "--exact and --format cannot be used together";
    if (!s->is_xml) return NULL;
    if (s->ddl.choice_count)
        return "XML always holds the whole file, so it cannot be used with -a -d -g -l -t -N";
    if (s->ddl.shows_superblock || s->ddl.shows_ids || s->ddl.bytes_are_text || s->values_to.is_given)
        return "XML cannot be used with -B, -i, -r or -o";
    if (s->ddl.xml_uses_dtd && s->ddl.xml_prefix)
        return "--xml-ns cannot follow --use-dtd: a DTD has no namespace";
    return xml_naming_conflict(&s->ddl);
}

/* h5dump applies the options for virtual datasets only when it prints a dataset's values. */
static void drop_unused_virtual_view(dump_settings *s) {
    if (!s->ddl.hides_dataset_values || (!s->open.virtual_first_missing && !s->open.virtual_gap)) return;
    complain("warning: as in h5dump, the --vds options have no effect with -H or -A");
    s->open.virtual_first_missing = false;
    s->open.virtual_gap = 0;
}

parse_result parse_dump_settings(int argc, char **argv, dump_settings *settings) {
    *settings = (dump_settings){.ddl.width = USUAL_WIDTH};
    command_line line = {.open = &settings->open};
    parse_result result = parse_command_line(&syntax, settings, argc, argv, &line);
    settings->files = line.operands;
    settings->file_count = line.operand_count;
    if (result != PARSE_OK) return result;
    if (!settings->ddl.spelling) settings->ddl.spelling = default_spelling();
    if (!settings->ddl.spelling) return PARSE_FAILED;
    const char *conflict = conflict_in(settings);
    if (conflict) {
        complain("%s", conflict);
        return PARSE_FAILED;
    }
    drop_unused_virtual_view(settings);
    return PARSE_OK;
}

void free_dump_settings(dump_settings *settings) {
    for (size_t i = 0; i < settings->ddl.choice_count; i++) {
        free(settings->ddl.choices[i].path);
        free(settings->ddl.choices[i].subset);
    }
    free(settings->ddl.choices);
}
