/* The commands `cp`, `mv`, `rm` and `set`. Each makes one commit, or leaves the file as it was. */
#include "toolkit/change/change.h"

#include "cli/commands/commands.h"
#include "cli/input/open.h"
#include "cli/input/overwrite.h"
#include "cli/report/job_meter.h"
#include "cli/text/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* What is removed or replaced is always erased, since a file is often changed just before it is shared. */
static h5q_file *open_to_change(reporter *r, const change_settings *settings, h5q_edit_mode mode,
                                h5q_edit_options options) {
    const char *name = r->file;
    if (strcmp(name, "-") == 0) {
        complain("standard input cannot be changed; name a file");
        return NULL;
    }
    job_input input;
    if (!prepare_input(r, &settings->open, &input)) return NULL;
    options.size = sizeof options;
    options.reading = &input.options;
    options.erases = true;
    h5q_error error;
    h5q_file *file = h5q_edit(name, mode, &options, &error);
    if (!file) report_error(r, NULL, &error);
    return file;
}

static bool commit_or_abandon(reporter *r, h5q_file *file, h5q_error *error) {
    if (h5q_ok(error)) {
        h5q_commit_and_close(file, error);
    } else {
        h5q_abandon(file, NULL);
        h5q_commit_and_close(file, NULL);
    }
    if (!h5q_ok(error)) report_error(r, NULL, error);
    return h5q_ok(error);
}

static int change_file(parse_result parsed, const change_settings *settings, change_fn *change) {
    if (parsed != PARSE_OK) return parsed == PARSE_DONE ? EXIT_SUCCESS : EXIT_FAILURE;
    reporter r = {.file = settings->operands[0]};
    h5q_file *file = open_to_change(&r, settings, H5Q_EDIT_EXISTING, (h5q_edit_options){0});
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

/* A new file is open to no more users than the input is. netCDF can append only to a file that tracks the
 * order of its links and attributes. */
static h5q_file *open_output(reporter *r, const change_settings *settings, bool is_new) {
    if (!is_new) return open_to_change(r, settings, H5Q_EDIT_OR_CREATE, (h5q_edit_options){0});
    struct stat input;
    mode_t mask = umask(0);
    umask(stat(settings->operands[0], &input) == 0 ? mask | (~input.st_mode & (S_IRWXG | S_IRWXO)) : mask);
    h5q_list_settings ordered = {.tracks_order = true, .indexes_order = true};
    return open_to_change(r, settings, H5Q_CREATE_NEW,
                          (h5q_edit_options){.root_links = ordered, .root_attributes = ordered});
}

int run_cp(int argc, char **argv) {
    change_settings settings = {0};
    parse_result parsed = parse(&cp_syntax, 3, 4, argc, argv, &settings);
    if (parsed != PARSE_OK) return parsed == PARSE_DONE ? EXIT_SUCCESS : EXIT_FAILURE;
    char **operands = settings.operands;
    reporter in = {.file = operands[0]}, out = {.file = operands[2]};
    bool is_one_file = would_overwrite_input(operands[2], operands[0]),
         is_new = access(operands[2], F_OK) != 0;
    h5q_file *source = is_one_file ? NULL : open_input(&in, &settings.open);
    h5q_file *target = is_one_file || source ? open_output(&out, &settings, is_new) : NULL;
    bool is_done = false;
    if (target) {
        job_meter meter = {.label = in.file};
        h5q_copy_options options = {.size = sizeof options, .progress = show_job_progress, .context = &meter};
        h5q_error error;
        h5q_copy_path(source ? source : target, operands[1], target,
                      settings.operand_count > 3 ? operands[3] : NULL, settings.force, &options,
                      h5q_clear(&error));
        end_progress();
        bool is_about_input = error.code != H5Q_OK && error.code != H5Q_INVALID && error.code != H5Q_IO;
        is_done = commit_or_abandon(is_about_input ? &in : &out, target, &error);
        if (!is_done && is_new) unlink(operands[2]);
    }
    close_input(&in, source);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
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
