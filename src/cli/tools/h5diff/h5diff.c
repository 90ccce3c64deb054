/* h5diff: its options, its operands and its last lines. */
#include "cli/args/drivers.h"
#include "cli/input/open.h"
#include "cli/text/memory.h"
#include "cli/tools/h5diff/differ.h"
#include "cli/tools/tools.h"

#include <stdlib.h>
#include <unistd.h>

enum { EXIT_SAME, EXIT_DIFFERENT, EXIT_TROUBLE };

typedef struct {
    h5diff_settings diff;
    h5q_options shared, sides[2]; /* of the latter, only the driver and the revision are set */
    unsigned tests;               /* a bit for each number_test that was asked for */
    bool has_no_subsets;
} h5diff_command;

#define FIELD(name) offsetof(h5diff_command, diff.name)

static bool set_verbose(void *settings, const option *o, const char *value) {
    (void)o;
    h5diff_settings *diff = &((h5diff_command *)settings)->diff;
    /* h5diff takes the level from the first -v, however many follow. */
    if (!diff->is_verbose) diff->verbose_level = value ? (unsigned)strtoul(value, NULL, 10) : 0;
    diff->is_verbose = true;
    return true;
}

/* As in h5diff, what is no number counts as 0. */
static bool set_test(void *settings, const option *o, const char *value) {
    h5diff_command *command = settings;
    command->tests |= 1U << o->field;
    command->diff.test = (number_test)o->field;
    if (!value) return true;
    char *end;
    command->diff.tolerance = strtod(value, &end);
    if (!(command->diff.tolerance >= 0) || strncmp(value, "0x", 2) == 0)
        return reject_value(o, value, "a decimal number that is not negative");
    if (o->field == BY_RELATIVE && command->diff.tolerance == 0) command->diff.test = BY_BITS;
    if (*end) complain("warning: as in h5diff, '%s' counts as %g", value, command->diff.tolerance);
    return true;
}

static bool set_count(void *settings, const option *o, const char *value) {
    return parse_count(o, value, 1, UINT64_MAX, &((h5diff_command *)settings)->diff.most_differences);
}

/* The option's name ends in the number of its side. */
static h5q_options *side_of(void *settings, const option *o) {
    return &((h5diff_command *)settings)->sides[o->name[strlen(o->name) - 1] == '2'];
}

static bool set_side_driver(void *settings, const option *o, const char *value) {
    return choose_driver(side_of(settings, o), o, value);
}

static bool set_side_info(void *settings, const option *o, const char *value) {
    return set_driver_info(side_of(settings, o), o, value);
}

static const option options[] = {
    {.help = "What counts as a difference"},
    {'d', "delta", REQUIRED_VALUE, "D", "numbers differ if |a-b| > D", set_test, BY_DELTA},
    {'p', "relative", REQUIRED_VALUE, "R", "numbers differ if |(a-b)/a| > R", set_test, BY_RELATIVE},
    {0, "use-system-epsilon", NO_VALUE, NULL, "floats differ if |a-b| is at least their type's epsilon",
     set_test, BY_EPSILON},
    {'N', "nan", NO_VALUE, NULL, "compare a NaN like any other number", set_flag, FIELD(ignores_nans)},
    {0, "follow-symlinks", NO_VALUE, NULL, "compare what soft and external links lead to", set_flag,
     FIELD(follows_links)},
    {0, "no-dangling-links", NO_VALUE, NULL, "with --follow-symlinks, fail if a link leads nowhere", set_flag,
     FIELD(refuses_dangling_links)},
    {0, "exclude-path", REQUIRED_VALUE, "PATH", "skip this object and all below it; may be repeated",
     add_string, FIELD(excluded_paths)},
    {0, "exclude-attribute", REQUIRED_VALUE, "PATH", "skip the attributes of this object; may be repeated",
     add_string, FIELD(excluded_attributes)},
    {0, "no-compact-subset", NO_VALUE, NULL,
     "take '[' as part of a name, not of OBJECT[START;STRIDE;COUNT;BLOCK]", set_flag,
     offsetof(h5diff_command, has_no_subsets)},
    {.help = "What to print"},
    {'r', "report", NO_VALUE, NULL, "the values that differ", set_flag, FIELD(reports_values)},
    {'v', "verbose", ATTACHED_VALUE, "N",
     "those and all objects; 1 counts attributes, 2 lists them, 3 names the files", set_verbose, 0},
    {'q', "quiet", NO_VALUE, NULL, "nothing", set_flag, FIELD(is_quiet)},
    {'c', "compare", NO_VALUE, NULL, "why objects are not comparable", set_flag, FIELD(lists_incomparable)},
    {'n', "count", REQUIRED_VALUE, "N", "at most N differences of each dataset or attribute", set_count, 0},
    {.help = "File drivers; the same options with 2 are for the second file"},
    {0, "vfd-name-1", REQUIRED_VALUE, "DRIVER", "as --vfd-name, for the first file", set_side_driver,
     TAKES_NAME},
    {0, "vfd-value-1", REQUIRED_VALUE, "N", "as --vfd-value", set_side_driver, TAKES_NUMBER},
    {0, "vfd-info-1", REQUIRED_VALUE, "N", "as --vfd-info", set_side_info, 0},
    {0, "vfd-name-2", REQUIRED_VALUE, "DRIVER", NULL, set_side_driver, TAKES_NAME},
    {0, "vfd-value-2", REQUIRED_VALUE, "N", NULL, set_side_driver, TAKES_NUMBER},
    {0, "vfd-info-2", REQUIRED_VALUE, "N", NULL, set_side_info, 0},
    {0, "vol-name-1", REQUIRED_VALUE, "NAME", NULL, choose_connector, TAKES_NAME},
    {0, "vol-name-2", REQUIRED_VALUE, "NAME", NULL, choose_connector, TAKES_NAME},
    {0, "vol-value-1", REQUIRED_VALUE, "N", NULL, choose_connector, TAKES_NUMBER},
    {0, "vol-value-2", REQUIRED_VALUE, "N", NULL, choose_connector, TAKES_NUMBER},
    {0, "vol-info-1", REQUIRED_VALUE, "TEXT", NULL, ignore_option, 0},
    {0, "vol-info-2", REQUIRED_VALUE, "TEXT", NULL, ignore_option, 0},
    {'S', "enable-error-stack", ATTACHED_VALUE, "N", NULL, ignore_option, 0},
    {0, "page-buffer-size", REQUIRED_VALUE, "N", NULL, ignore_option, 0},
    {0},
};

static const example examples[] = {
    {"old.h5 new.h5", "count the differences of each object"},
    {"-r -d 1e-6 old.h5 new.h5 /grid", "print those of one dataset that are above a tolerance"},
    {0},
};

static const command_syntax syntax = {"h5diff",
                                      "FILE1 FILE2 [OBJECT1 [OBJECT2]]",
                                      "Compare two files as h5diff of HDF5 2.2.0 does. The exit status is 0 "
                                      "if they are the same, 1 if they differ,\nand 2 after an error.",
                                      options,
                                      examples,
                                      true};

/* Make the operand an absolute path, and take any subset off its end. False after complaining. */
static bool parse_object(const h5diff_command *command, const char *word, h5q_textbuf *path, subset *part,
                         bool *has_subset) {
    const char *bracket = command->has_no_subsets ? NULL : strrchr(word, '[');
    *has_subset = bracket;
    if (*word != '/') h5q_text_char(path, '/');
    h5q_text_append(path, word, bracket ? (size_t)(bracket - word) : strlen(word));
    if (!bracket || parse_compact_subset(bracket + 1, part)) return true;
    complain("'%s' is not OBJECT[START;STRIDE;COUNT;BLOCK]; --no-compact-subset takes it as a name", word);
    return false;
}

static void say_last_lines(const differ *d) {
    const h5diff_settings *settings = d->settings;
    h5q_textbuf *t = diff_text(d);
    if (settings->is_quiet || d->verdict.has_failed) return;
    if (d->verdict.has_incomparable && !settings->lists_incomparable) {
        h5q_text_add(t, "--------------------------------\nSome objects are not "
                        "comparable\n--------------------------------\n");
        h5q_text_add(t, settings->is_verbose
                            ? "Use -c for a list of objects without details of differences.\n"
                            : "Use -c for a list of objects.\n");
    }
    if (d->verdict.has_unmatched && !settings->is_verbose)
        h5q_text_add(t, "Files do not have the same set of objects.\nUse -v for a list of objects.\n");
}

static int diff_files(h5diff_command *command, char **names, const char *const paths[2], output *out) {
    reporter reporters[2] = {{.file = names[0]}, {.file = names[1]}};
    differ d = {.settings = &command->diff, .reporters = {&reporters[0], &reporters[1]}, .out = out};
    command->diff.opens_alike = command->sides[0].driver == command->sides[1].driver &&
                                command->sides[0].revision == command->sides[1].revision;
    for (int side = 0; side < 2 && !d.verdict.has_failed; side++) {
        h5q_options open = command->shared;
        if (command->sides[side].driver) open.driver = command->sides[side].driver;
        if (command->sides[side].revision) open.revision = command->sides[side].revision;
        d.files[side] = open_input(&reporters[side], &open);
        if (d.files[side]) continue;
        d.verdict.has_failed = true;
        h5q_text_add(&out->buffer, "h5diff: <");
        append_diff_name(&d, reporters[side].file);
        h5q_text_add(&out->buffer, ">: unable to open file\n");
    }
    if (!d.verdict.has_failed) diff_paths(&d, paths);
    d.verdict.has_failed |= reporters[0].failed || reporters[1].failed;
    say_last_lines(&d);
    for (int side = 0; side < 2; side++) close_input(&reporters[side], d.files[side]);
    if (d.verdict.has_failed) return EXIT_TROUBLE;
    return d.verdict.differs ? EXIT_DIFFERENT : EXIT_SAME;
}

static int diff_operands(h5diff_command *command, const command_line *line, output *out) {
    h5q_textbuf paths[2] = {{0}};
    subset subsets[2] = {0};
    bool has_subset[2], is_valid = true;
    for (int side = 0; side < 2 && is_valid; side++) {
        int index = line->operand_count > 2 + side ? 2 + side : 2;
        is_valid = parse_object(command, line->operand_count > 2 ? line->operands[index] : "/", &paths[side],
                                &subsets[side], &has_subset[side]);
    }
    for (int side = 0; is_valid && (has_subset[0] || has_subset[1]) && side < 2; side++)
        command->diff.subsets[side] = &subsets[has_subset[side] ? side : !side];
    int status = EXIT_TROUBLE;
    if (is_valid)
        status = diff_files(command, line->operands,
                            (const char *[]){h5q_text_string(&paths[0]), h5q_text_string(&paths[1])}, out);
    for (int side = 0; side < 2; side++) h5q_text_free(&paths[side]);
    return status;
}

/* h5diff words these mistakes on standard output. Like any other in the options, the first exits with 1. */
static int check_and_diff(h5diff_command *command, const command_line *line, output *out) {
    const h5diff_settings *settings = &command->diff;
    if (command->tests & (command->tests - 1)) {
        h5q_text_add(&out->buffer, "h5diff error: -d, -p and --use-system-epsilon options are "
                                   "mutually-exclusive;\nuse no more than one.\n"
                                   "Try '-h' or '--help' option for more information or see the h5diff entry "
                                   "in the 'HDF5 Reference Manual'.\n");
        return EXIT_FAILURE;
    }
    if (line->operand_count < 2) {
        complain("h5diff needs two files; see 'h5quill h5diff --help'");
        return EXIT_FAILURE;
    }
    if (settings->is_quiet && prints_values(settings))
        h5q_text_add(&out->buffer, "Error: -q (quiet mode) cannot be added to verbose or report modes\n");
    else if (settings->refuses_dangling_links && !settings->follows_links)
        h5q_text_add(&out->buffer,
                     "Error: --no-dangling-links must be used along with --follow-symlinks option.\n");
    else
        return diff_operands(command, line, out);
    return EXIT_TROUBLE;
}

int run_h5diff(int argc, char **argv) {
    h5diff_command command = {0};
    command_line line = {.open = &command.shared};
    output out = {.descriptor = STDOUT_FILENO, .is_terminal = isatty(STDOUT_FILENO)};
    parse_result parsed = parse_command_line(&syntax, &command, argc, argv, &line);
    int status = parsed == PARSE_OK ? check_and_diff(&command, &line, &out) : parsed == PARSE_FAILED;
    h5q_vector_free(&command.diff.excluded_paths);
    h5q_vector_free(&command.diff.excluded_attributes);
    return finish_output(&out, "standard output") ? status : EXIT_TROUBLE;
}
