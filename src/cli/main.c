#include "cli/args/guess.h"
#include "cli/args/help.h"
#include "cli/commands/commands.h"
#include "cli/report/report.h"
#include "cli/tools/tools.h"
#include "core/base/system.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} command;

static const command commands[] = {
    {"ls", "show what a file holds", run_ls},
    {"find", "search files for objects by name or attribute", run_find},
    {"show", "draw a dataset in the terminal", run_show},
    {"export", "write datasets as CSV, TSV, JSON, NumPy arrays or PNG", run_export},
    {"dump", "print a file as h5dump does", run_dump},
    {"check", "verify every structure, checksum and chunk", run_check},
    {"stats", "sum up the numbers of each dataset", run_stats},
    {"diff", "show what differs between two files or folders", run_diff},
    {"cp", "copy an object into a new or an existing file", run_cp},
    {"mv", "move or rename an object in a file", run_mv},
    {"rm", "remove objects or attributes from a file, and erase their bytes", run_rm},
    {"set", "set an attribute", run_set},
    {"repack", "copy a file without dead space, or with other chunks and filters", run_repack},
    {"recover", "write all that is intact in a damaged file as a sound one", run_recover},
    {"compile", "turn the text of a dump back into a file", run_compile},
};

enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static const struct {
    const char *command;
    example example;
} examples[] = {
    {"ls", {"run.h5 --attrs", "see what a file holds"}},
    {"export", {"run.h5 events -o events.csv", "take a dataset out of it"}},
    {"diff", {"old.h5 new.h5", "see what has changed"}},
};

static bool print_usage(int descriptor) {
    output out = {.descriptor = descriptor};
    h5q_text_add(
        &out.buffer,
        "usage: h5quill COMMAND [OPTIONS] FILE...\n"
        "       h5quill FILE [PATH]    (the same as ls)\n\nRead and change HDF5 files.\n\nExamples:\n");
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++)
        append_example(&out.buffer, examples[i].command, &examples[i].example);
    h5q_text_add(&out.buffer, "\nCommands:\n");
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        h5q_text_printf(&out.buffer, "  %-9s%s\n", commands[i].name, commands[i].summary);
    h5q_text_add(&out.buffer, "\nThese commands behave as the HDF5 tools of the same names:\n   ");
    append_tool_names(&out.buffer);
    h5q_text_add(&out.buffer, "\n\n'h5quill help COMMAND' gives the examples and options of a command.\n");
    return finish_output(&out, "standard output");
}

static const command *command_named(const char *name) {
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        if (strcmp(name, commands[i].name) == 0) return &commands[i];
    return NULL;
}

/* NULL if no command is near. */
static const char *guess_command(const char *word) {
    guess g = {.typed = word, .length = strlen(word)};
    for (size_t i = 0; i < COMMAND_COUNT; i++) consider_name(&g, commands[i].name);
    return g.best;
}

/* `topic` is NULL for the list of commands. */
static int run_help(char *topic) {
    if (!topic || topic[0] == '-' || strcmp(topic, "help") == 0) return !print_usage(STDOUT_FILENO);
    if (strcmp(topic, "drivers") == 0) return !print_driver_help();
    const command *named = command_named(topic);
    if (named) return named->run(2, (char *[]){topic, (char[]){"--help"}, NULL});
    const hdf5_tool *tool = tool_named(topic);
    if (tool) return run_tool(tool, 2, (char *[]){topic, (char[]){"--help"}, NULL});
    const char *meant = guess_command(topic);
    if (meant)
        complain("there is no command '%s'; did you mean '%s'?", topic, meant);
    else
        complain("there is no command '%s'; 'h5quill help' lists them", topic);
    return 1;
}

static const char *last_component(const char *program) {
    const char *slash = strrchr(program, '/');
    return slash ? slash + 1 : program;
}

/* A bare word that names no file is more likely a mistyped command. A URL or a pattern has punctuation. */
static bool starts_listing(const char *word) {
    return word[0] == '-' || strpbrk(word, "./%") || access(word, F_OK) == 0;
}

int main(int argc, char **argv) {
    h5q_grow_heaps_in_large_steps();
    const hdf5_tool *tool = argc > 0 ? tool_named(last_component(argv[0])) : NULL;
    if (tool) return run_tool(tool, argc, argv);
    if (argc < 2) {
        print_usage(STDERR_FILENO);
        return 1;
    }
    const command *named = command_named(argv[1]);
    if (named) return named->run(argc - 1, argv + 1);
    tool = tool_named(argv[1]);
    if (tool) return run_tool(tool, argc - 1, argv + 1);
    if (strcmp(argv[1], "help") == 0) return run_help(argv[2]);
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) return !print_usage(STDOUT_FILENO);
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0) return !print_version();
    if (starts_listing(argv[1])) return run_ls(argc, argv);
    const char *meant = guess_command(argv[1]);
    if (meant)
        complain("unknown command '%s'; did you mean '%s'?", argv[1], meant);
    else
        complain("unknown command '%s', and no file has that name; see 'h5quill --help'", argv[1]);
    return 1;
}
