/* h5clear, which is h5q_clear_file. */
#include "cli/args/options.h"
#include "cli/report/report.h"
#include "cli/text/output.h"
#include "cli/tools/tools.h"
#include "core/edit/clear.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    h5q_clearing clearing;
    bool prints_sizes;
} h5clear_command;

#define FIELD(name) offsetof(h5clear_command, name)

static bool set_increment(void *settings, const option *o, const char *value) {
    enum { USUAL_INCREMENT = 1 << 20 };
    h5q_clearing *clearing = &((h5clear_command *)settings)->clearing;
    clearing->moves_end = true;
    clearing->increment = USUAL_INCREMENT;
    return !value || parse_count(o, value, 0, INT64_MAX, &clearing->increment);
}

static const option options[] = {
    {.help = "Options"},
    {'s', "status", NO_VALUE, NULL, "remove the mark that says that a writer has the file open", set_flag,
     FIELD(clearing.clears_status)},
    {'m', "image", NO_VALUE, NULL, "remove the image of the metadata cache", set_flag,
     FIELD(clearing.removes_image)},
    {0, "filesize", NO_VALUE, NULL, "print the recorded end (EOA) and the real one (EOF)", set_flag,
     FIELD(prints_sizes)},
    {0, "increment", ATTACHED_VALUE, "N",
     "move both ends to N bytes past the later one; N is 1 MiB by default", set_increment, 0},
    {'z', NULL, NO_VALUE, NULL, NULL, set_flag, FIELD(prints_sizes)},
    {'i', NULL, OPTIONAL_VALUE, "N", NULL, set_increment, 0},
    {0},
};

static const example examples[] = {
    {"-s run.h5", "let libhdf5 open a file whose writer was killed"},
    {"-s --increment=0 run.h5", "also take in what a SWMR writer put past the recorded end"},
    {0},
};

static const command_syntax syntax = {
    "h5clear", "FILE",   "Change a file's superblock as h5clear of HDF5 2.2.0 does. It repairs nothing else.",
    options,   examples, true};

static bool print_sizes(const char *name, h5q_error *error) {
    h5q_file *file = h5q_open(name, NULL, error);
    if (!file) return false;
    const h5q_file_info *info = h5q_describe_file(file);
    struct stat status;
    uint64_t size = stat(name, &status) == 0 ? (uint64_t)status.st_size : info->size;
    output out = {.descriptor = STDOUT_FILENO};
    h5q_text_printf(&out.buffer, "EOA is %" PRIu64 "; EOF is %" PRIu64 " \n", info->expected_size, size);
    h5q_close(file);
    return finish_output(&out, "standard output");
}

int run_h5clear(int argc, char **argv) {
    h5clear_command command = {0};
    const h5q_clearing *clearing = &command.clearing;
    command_line line = {.open = &(h5q_options){0}};
    parse_result parsed = parse_command_line(&syntax, &command, argc, argv, &line);
    if (parsed != PARSE_OK) return parsed == PARSE_FAILED;
    bool changes = clearing->clears_status || clearing->removes_image || clearing->moves_end;
    const char *mistake = NULL;
    if (!changes && !command.prints_sizes)
        mistake = "h5clear needs one of -s, -m, --filesize and --increment";
    if (changes && command.prints_sizes)
        mistake = "--filesize cannot be used with an option that changes the file";
    if (!line.operand_count) mistake = "h5clear needs a file; see 'h5quill h5clear --help'";
    if (mistake) {
        complain("%s", mistake);
        return 1;
    }
    reporter r = {.file = line.operands[0]};
    h5q_error error;
    h5q_clear(&error);
    bool is_done = changes ? h5q_clear_file(r.file, clearing, &error) : print_sizes(r.file, &error);
    if (!h5q_ok(&error)) report_error(&r, NULL, &error);
    return !is_done;
}
