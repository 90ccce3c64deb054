#include "cli/args/foreign.h"

#include "cli/report/report.h"

#include <string.h>

static const struct {
    const char *command, *tool;
    char letter;
    const char *name, *ours;
} flags[] = {
    {"ls", "h5ls", 'r', "recursive", "ls lists all levels unless --depth limits it"},
    {"ls", "h5ls", 'v', "verbose", "use --attrs and --storage"},
    {"ls", "h5ls", 'd', "data", "use 'h5quill export' or 'h5quill dump -d PATH'"},
    {"ls", "h5ls", 'g', "group", "use --depth 0"},
    {"ls", "h5ls", 'f', "full", "use --json for full paths"},
    {"ls", "h5ls", 'a', "address", "use --storage"},
    {"diff", "h5diff", 'd', "delta", "use --abs"},
    {"diff", "h5diff", 'p', "relative", "use --rel"},
    {"diff", "h5diff", 'r', "report", "diff reports the differences unless --quiet is given"},
    {"diff", "h5diff", 'v', "verbose", "diff reports the differences unless --quiet is given"},
    {"diff", "h5diff", 'l', "follow-symlinks", "use --follow-links"},
    {"diff", "h5diff", 'E', "exclude-path", "use --exclude"},
    {"diff", "h5diff", 'A', "exclude-attribute", "use --ignore-attr"},
    {"repack", "h5repack", 'f', "filter", "use --compress, as in --compress shuffle+gzip:4"},
    {"repack", "h5repack", 'l', "layout", "use --chunks, as in --chunks /images=100x100"},
    {"repack", "h5repack", 'L', "latest", "use --swmr"},
    {"repack", "h5repack", 'j', "low", "use --swmr"},
    {"repack", "h5repack", 'S', "fs_strategy", "use --page-size"},
    {"repack", "h5repack", 'G', "fs_pagesize", "use --page-size"},
    {"repack", "h5repack", 'X', "merge", "use --inline"},
    {"repack", "h5repack", 'i', "infile", "write 'h5quill repack IN OUT'"},
    {"repack", "h5repack", 'o', "outfile", "write 'h5quill repack IN OUT'"},
    {"cp", "h5copy", 'i', "input", "write 'h5quill cp IN PATH OUT [NEW]'"},
    {"cp", "h5copy", 'o', "output", "write 'h5quill cp IN PATH OUT [NEW]'"},
    {"cp", "h5copy", 's', "source", "write 'h5quill cp IN PATH OUT [NEW]'"},
    {"cp", "h5copy", 'd', "destination", "write 'h5quill cp IN PATH OUT [NEW]'"},
    {"cp", "h5copy", 'p', "parents", "cp makes the groups that it needs"},
};

bool complain_of_foreign_flag(const char *command, const char *word, int length) {
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        size_t name_length = strlen(flags[i].name);
        bool is_it = word[1] == '-' ? (size_t)length == name_length + 2 &&
                                          strncmp(word + 2, flags[i].name, name_length) == 0
                                    : word[1] == flags[i].letter;
        if (!is_it || strcmp(command, flags[i].command) != 0) continue;
        complain("'%.*s' is an option of %s; here, %s. 'h5quill %s' takes that tool's options", length, word,
                 flags[i].tool, flags[i].ours, flags[i].tool);
        return true;
    }
    return false;
}
