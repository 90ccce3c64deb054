/* The commands `cp`, `mv`, `rm` and `set`. Each makes one commit, or leaves the file as it was. */
#include "toolkit/change/change.h"

#include "cli/args/options.h"
#include "cli/commands/commands.h"
#include "cli/input/editing.h"
#include "cli/text/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    h5q_options open;
    bool force;
    char **operands;
    int operand_count;
} change_settings;

/* Its operands are in the settings. */
typedef bool change_fn(h5q_file *file, const change_settings *settings, h5q_error *err);

#define FORCE_OPTION(effect)                                                                                 \
    (const option[]) {                                                                                       \
        {.help = "Options"},                                                                                 \
            {0, "force", NO_VALUE, NULL, effect, set_flag, offsetof(change_settings, force)}, {              \
            0                                                                                                \
        }                                                                                                    \
    }

/* ---- What the four share ---- */

static parse_result parse(const command_syntax *syntax, int fewest, int most, int argc, char **argv,
                          change_settings *settings) {
    command_line line = {.open = &settings->open};
    parse_result parsed = parse_command_line(syntax, settings, argc, argv, &line);
    settings->operands = line.operands;
    settings->operand_count = line.operand_count;
    if (parsed != PARSE_OK || (line.operand_count >= fewest && line.operand_count <= most)) return parsed;
    complain("%s takes %s; see 'h5quill %s --help'", syntax->name, syntax->operands, syntax->name);
    return PARSE_FAILED;
}

static int change_file(parse_result parsed, const change_settings *settings, change_fn *change) {
    if (parsed != PARSE_OK) return parsed == PARSE_DONE ? EXIT_SUCCESS : EXIT_FAILURE;
    reporter r = {.file = settings->operands[0]};
    h5q_file *file = open_to_change(&r, &settings->open, H5Q_EDIT_EXISTING, (h5q_edit_options){0});
    if (!file) return EXIT_FAILURE;
    h5q_error error;
    change(file, settings, h5q_clear(&error));
    return commit_or_abandon(&r, file, &error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* ---- cp ---- */

static const command_syntax cp_syntax = {
    .name = "cp",
    .operands = "IN PATH OUT [NEW]",
    .summary =
        "Copy an object and all under it into a new or an existing file, at the same path or at NEW. If NEW "
        "ends with a slash, it is the group to put the copy in. The PATH / merges the two files.",
    .options = FORCE_OPTION("replace what has that name in OUT"),
    .examples =
        (const example[]){{"run.h5 /scan results.h5", "copy a group to another file"},
                          {"run.h5 /scan/image results.h5 /images/first", "give the copy another path"},
                          {"wind.nc / weather.nc", "add all the variables of one file to another"},
                          {0}}};

static bool copy(void *context, h5q_file *source, h5q_file *target, h5q_copy_options *options,
                 h5q_error *err) {
    const change_settings *settings = context;
    return h5q_copy_path(source, settings->operands[1], target,
                         settings->operand_count > 3 ? settings->operands[3] : NULL, settings->force, options,
                         err);
}

int run_cp(int argc, char **argv) {
    change_settings settings = {0};
    parse_result parsed = parse(&cp_syntax, 3, 4, argc, argv, &settings);
    if (parsed != PARSE_OK) return parsed == PARSE_DONE ? EXIT_SUCCESS : EXIT_FAILURE;
    /* netCDF can append only to a file that tracks the order of its links and attributes. */
    h5q_list_settings ordered = {.tracks_order = true, .indexes_order = true};
    copy_between_files job = {.input = settings.operands[0],
                              .output = settings.operands[2],
                              .settings = &settings.open,
                              .if_new = {.root_links = ordered, .root_attributes = ordered},
                              .copy = copy,
                              .context = &settings};
    return run_copy(&job) ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* ---- mv ---- */

static const command_syntax mv_syntax = {
    .name = "mv",
    .operands = "FILE PATH NEW",
    .summary =
        "Move or rename an object, or rename the attribute PATH@NAME. If NEW ends with a slash, it is the "
        "group to put the object in.",
    .options = FORCE_OPTION("replace what has the new name"),
    .examples = (const example[]){{"run.h5 /scan/image /scan/raw", "rename a dataset"},
                                  {"saved.h5 /lost+found/run/x /run/", "put back what recover found"},
                                  {"run.h5 scan@unit scan@units", "rename an attribute"},
                                  {0}}};

static bool move(h5q_file *file, const change_settings *settings, h5q_error *err) {
    return h5q_move_path(file, settings->operands[1], settings->operands[2], settings->force, err);
}

int run_mv(int argc, char **argv) {
    change_settings settings = {0};
    return change_file(parse(&mv_syntax, 3, 3, argc, argv, &settings), &settings, move);
}

/* ---- rm ---- */

static const command_syntax rm_syntax = {
    .name = "rm",
    .operands = "FILE PATH...",
    .summary =
        "Remove objects with all under them, or attributes given as PATH@NAME. Their bytes are overwritten "
        "with zeros, unless another link still leads to them.",
    .options =
        FORCE_OPTION("pass over what does not exist, and remove even an attribute that others depend on"),
    .examples = (const example[]){{"run.h5 /scan/dark /scan/flat", "remove two datasets"},
                                  {"run.h5 @operator", "remove an attribute of the root group"},
                                  {0}}};

static bool remove_paths(h5q_file *file, const change_settings *settings, h5q_error *err) {
    size_t count = (size_t)settings->operand_count - 1;
    const char **paths = must_allocate(count + 1, sizeof *paths);
    for (size_t i = 0; i < count; i++) paths[i] = settings->operands[i + 1];
    paths[count] = NULL;
    h5q_remove_paths(file, paths, settings->force, err);
    free((void *)paths);
    return h5q_ok(err);
}

int run_rm(int argc, char **argv) {
    change_settings settings = {0};
    return change_file(parse(&rm_syntax, 2, argc, argc, argv, &settings), &settings, remove_paths);
}

/* ---- set ---- */

static const command_syntax set_syntax = {
    .name = "set",
    .operands = "FILE PATH@NAME VALUE",
    .summary =
        "Set an attribute to a text, a number or a JSON list. One that exists keeps its type if the value "
        "fits that.",
    .options = FORCE_OPTION("change even an attribute that dimensions or columns depend on"),
    .examples = (const example[]){{"run.h5 scan/image@units counts", "set a text"},
                                  {"run.h5 scan@origin '[0.5, -2]'", "set a list of numbers"},
                                  {"run.h5 @serial '\"0042\"'", "set a text that looks like a number"},
                                  {0}}};

static bool set(h5q_file *file, const change_settings *settings, h5q_error *err) {
    return h5q_set_from_text(file, settings->operands[1], settings->operands[2], settings->force, err);
}

/* A negative VALUE would be taken for an option, so it is hidden while the options are parsed. */
int run_set(int argc, char **argv) {
    char *negative = NULL, stand_in[] = "";
    for (int i = 2; i < argc && !negative; i++)
        if (argv[i][0] == '-' && argv[i][1] != '-' && strchr(argv[i - 1], '@')) {
            negative = argv[i];
            argv[i] = stand_in;
        }
    change_settings settings = {0};
    parse_result parsed = parse(&set_syntax, 3, 3, argc, argv, &settings);
    for (int i = 0; parsed == PARSE_OK && i < settings.operand_count; i++)
        if (settings.operands[i] == stand_in) settings.operands[i] = negative;
    return change_file(parsed, &settings, set);
}
