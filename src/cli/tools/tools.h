/* The HDF5 tools that the program stands in for, when it is run under a tool's name or as `h5quill NAME`.
 * A tool is a folder here and a row in tools.c. The build makes a link for each folder. */
#ifndef H5Q_CLI_TOOLS_TOOLS_H
#define H5Q_CLI_TOOLS_TOOLS_H

#include "toolkit/text/text.h"

typedef struct {
    const char *name;
    int (*run)(int argc, char **argv); /* as for a command: argv[0] is the name, and it returns the status */
} hdf5_tool;

int run_h5ls(int argc, char **argv);
int run_h5diff(int argc, char **argv);
int run_h5repack(int argc, char **argv);
int run_h5copy(int argc, char **argv);
int run_h5clear(int argc, char **argv);

/* NULL if no tool has that name. */
const hdf5_tool *tool_named(const char *name);
int run_tool(const hdf5_tool *tool, int argc, char **argv);
/* The name of the tool that is running, or NULL in one of h5quill's own commands. */
const char *running_tool(void);
/* The names of all tools, each after a space. */
void append_tool_names(h5q_textbuf *t);

#endif
