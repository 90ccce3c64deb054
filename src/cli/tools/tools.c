#include "cli/tools/tools.h"

#include "cli/commands/commands.h"
#include "core/filter/plugin.h"

#include <stdlib.h>

static const hdf5_tool tools[] = {
    {"h5dump", run_dump},       {"h5ls", run_h5ls},     {"h5diff", run_h5diff},
    {"h5repack", run_h5repack}, {"h5copy", run_h5copy}, {"h5clear", run_h5clear},
};

enum { TOOL_COUNT = sizeof tools / sizeof *tools };

static const hdf5_tool *running;

const hdf5_tool *tool_named(const char *name) {
    for (size_t i = 0; i < TOOL_COUNT; i++)
        if (strcmp(name, tools[i].name) == 0) return &tools[i];
    return NULL;
}

int run_tool(const hdf5_tool *tool, int argc, char **argv) {
    /* The HDF5 tools load plugins unasked, and whoever runs us under their names expects that. */
    setenv("HDF5_PLUGIN_PATH", h5q_usual_plugin_path, false);
    running = tool;
    return tool->run(argc, argv);
}

const char *running_tool(void) {
    return running ? running->name : NULL;
}

void append_tool_names(h5q_textbuf *t) {
    for (size_t i = 0; i < TOOL_COUNT; i++) h5q_text_printf(t, " %s", tools[i].name);
}
