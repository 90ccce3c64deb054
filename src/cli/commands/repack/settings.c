#include "cli/commands/repack/settings.h"

#include "cli/text/memory.h"

#include <stdlib.h>

#define FIELD(name) offsetof(repack_settings, name)

static bool set_compression(void *settings, const option *o, const char *value) {
    return parse_compression(&((repack_settings *)settings)->compression, o, value);
}

static bool add_chunks(void *settings, const option *o, const char *value) {
    return add_chunk_rule(&((repack_settings *)settings)->chunks, o, value);
}

static bool add_path(void *settings, const option *o, const char *value) {
    if (!value[0]) return reject_value(o, value, "the path of an object");
    path_list *list = (path_list *)((char *)settings + o->field);
    list->paths = must_reallocate(list->paths, list->count + 1, sizeof value);
    list->paths[list->count++] = value;
    return true;
}

static const option options[] = {
    {.help = "Options"},
    {0, "compress", REQUIRED_VALUE, "SPEC",
     "give every dataset these filters, such as shuffle+gzip:6, zstd, lz4, lzf, fletcher32 or none",
     set_compression, 0},
    {0, "chunks", REQUIRED_VALUE, "[PATH=]SHAPE",
     "give one dataset, or all of that rank, chunks such as 100x100 or 1xall; may be repeated", add_chunks,
     0},
    {0, "only", REQUIRED_VALUE, "PATH", "copy only this object and what is under it; may be repeated",
     add_path, FIELD(only)},
    {0, "exclude", REQUIRED_VALUE, "PATH", "leave this object out; may be repeated", add_path,
     FIELD(excluded)},
    {0, "inline", NO_VALUE, NULL,
     "turn virtual datasets, external raw data and external links into plain contents", set_flag,
     FIELD(inlines)},
    {0, "force", NO_VALUE, NULL, "replace OUT if it exists, unless it is an input", set_flag, FIELD(force)},
    {0},
};

static const example examples[] = {
    {"run.h5 small.h5 --compress shuffle+gzip:6", "compress it on all cores"},
    {"run.h5 series.h5 --chunks /u=allx16x16", "make the history of one point quick to read"},
    {"master.h5 whole.h5 --inline", "gather a file and those that it names into one"},
    {0},
};

static const command_syntax syntax = {
    .name = "repack",
    .operands = "IN OUT",
    .summary = "Copy a file without its dead space and with its metadata first. OUT appears only once it is "
               "complete. Damage, or anything that cannot be carried over, is an error.",
    .options = options,
    .examples = examples};

parse_result parse_repack_settings(int argc, char **argv, repack_settings *settings) {
    command_line line = {.open = &settings->open};
    parse_result result = parse_command_line(&syntax, settings, argc, argv, &line);
    if (result != PARSE_OK) return result;
    if (line.operand_count != 2) {
        complain("repack takes one file to read and one to write; see 'h5quill repack --help'");
        return PARSE_FAILED;
    }
    settings->input = line.operands[0];
    settings->output = line.operands[1];
    return PARSE_OK;
}

void free_repack_settings(repack_settings *settings) {
    free_chunk_rules(&settings->chunks);
    free(settings->only.paths);
    free(settings->excluded.paths);
}
