/* The `compile` command: from DDL to a new file. */
#include "cli/ddl/parse/compile.h"

#include "cli/commands/commands.h"
#include "cli/input/open.h"
#include "cli/input/overwrite.h"
#include "cli/report/report.h"
#include "toolkit/copy/target.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

typedef struct {
    h5q_options open;
    bool is_escaped, replaces;
} compile_settings;

static const option options[] = {
    {.help = "Options"},
    {'e', "escape", NO_VALUE, NULL, "the text was dumped with -e, so strings have escapes", set_flag,
     offsetof(compile_settings, is_escaped)},
    {0, "force", NO_VALUE, NULL, "replace all of OUT if it exists, unless the text names it", set_flag,
     offsetof(compile_settings, replaces)},
    {0},
};

static const example examples[] = {
    {"-e run.ddl run.h5", "make a file from the text of 'h5quill dump -p -e --exact'"},
    {"- run.h5", "take the text from standard input"},
    {0},
};

static const command_syntax syntax = {
    .name = "compile",
    .operands = "IN OUT",
    .summary = "Turn DDL, the text that dump and h5dump print, into a new HDF5 file. IN may be '-'.",
    .options = options,
    .examples = examples};

static bool compile(const compile_settings *settings, const char *input, const char *name) {
    if (!spares_standard_input(name, input)) return false;
    bool is_standard_input = strcmp(input, "-") == 0;
    ddl_source source = {.descriptor = is_standard_input ? STDIN_FILENO : open(input, O_RDONLY | O_CLOEXEC),
                         .input = is_standard_input ? "standard input" : input,
                         .output = name,
                         .is_escaped = settings->is_escaped};
    if (source.descriptor < 0) {
        complain("%s: %s", input, strerror(errno));
        return false;
    }
    h5q_target out;
    h5q_error error;
    source.guard = &out.guard;
    bool is_written = h5q_start_target(&out, name, settings->replaces, is_standard_input ? "" : input,
                                       &settings->open, h5q_clear(&error)) &&
                      compile_ddl(&source, out.writer) && h5q_finish_target(&out, &error);
    if (!h5q_ok(&error)) complain("%s", error.what);
    h5q_close_target(&out);
    if (!is_standard_input) close(source.descriptor);
    return is_written;
}

int run_compile(int argc, char **argv) {
    compile_settings settings = {0};
    command_line line = {.open = &settings.open};
    parse_result parsed = parse_command_line(&syntax, &settings, argc, argv, &line);
    if (parsed != PARSE_OK) return parsed != PARSE_DONE;
    if (line.operand_count != 2) {
        complain("name the text to read and the file to write; see 'h5quill compile --help'");
        return 1;
    }
    return !compile(&settings, line.operands[0], line.operands[1]);
}
