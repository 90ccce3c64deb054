"""Make a program of the C in the manual's pages: manual_fragments.py OUT PAGE...

The program takes the name of a page, and runs that page's fragments in a folder that has the sample files."""
import re
import sys
from pathlib import Path

START = r"""
#include <h5quill_edit.h>
#include <h5quill_toolkit.h>
#include <stdio.h>
#include <string.h>

static void reopen_and_retry(void) {}
static void consume(struct ArrowArrayStream *stream) { stream->release(stream); }
"""

# A fragment may use these names without declaring them. It fails if it leaves an error in `error`.
FRAGMENT = r"""
static void fragment_%(number)d(void) {
    h5q_error error = {0};
    h5q_file *file = h5q_open("gauge.nc", NULL, NULL), *weather = h5q_open("weather.h5", NULL, NULL);
    h5q_object *dataset = h5q_open_object(weather, "forecast/temperature", NULL);
    h5q_object *table = h5q_open_object(weather, "network/stations", NULL);
    h5q_object *time = h5q_open_decoded(file, "time", NULL, NULL);
    h5q_object *level = h5q_open_decoded(file, "level", NULL, NULL);
    h5q_heap *heap = h5q_open_heap(weather, NULL);
    const h5q_shape shape = {.rank = 2, .dims = (uint64_t[]){2, 8}};
    double values[2][4] = {{0}};
    {
%(code)s
    }
    if (error.code != H5Q_OK) fprintf(stderr, "%%s\n", error.what);
    h5q_close_heap(heap);
    h5q_object *objects[] = {dataset, table, time, level};
    for (int i = 0; i < 4; i++) h5q_close_object(objects[i]);
    h5q_close(weather);
    h5q_close(file);
}
"""

program, calls = [START], []
for page in map(Path, sys.argv[2:]):
    for code in re.findall(r"(?ms)^```c\n(.*?)^```", page.read_text(encoding="utf-8")):
        program.append(FRAGMENT % {"number": len(calls), "code": code})
        calls.append(f'    if (strcmp(argv[1], "{page.stem}") == 0) fragment_{len(calls)}();\n')
program.append(f"int main(int argc, char **argv) {{\n{''.join(calls)}    puts(\"end\");\n    return 0;\n}}\n")
Path(sys.argv[1]).write_text("".join(program), encoding="utf-8")
