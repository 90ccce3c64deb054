/* What the bytes of a whole file are used for, as `ls --storage` tells it. */
#ifndef H5Q_CLI_COMMANDS_LS_USAGE_H
#define H5Q_CLI_COMMANDS_LS_USAGE_H

#include "cli/report/terminal.h"
#include "h5quill.h"
#include "toolkit/text/json/writer.h"

typedef struct file_usage {
    uint64_t size; /* the sum of the next five */
    uint64_t user_block, values, heaps, metadata;
    uint64_t unreached; /* dead space, if `is_whole` */
    bool is_whole;      /* no damage hid a structure or a chunk */

    uint64_t metadata_places; /* stretches too far apart to be fetched together */

    uint64_t tiny_datasets;
    struct {
        h5q_textbuf path, better_chunks; /* both end in a NUL */
        uint64_t chunks, chunk_bytes;
    } tiniest; /* the one of these datasets that has the most chunks */
} file_usage;

/* This reads all metadata, and the values that point into heaps. */
file_usage measure_usage(h5q_file *file);
void free_usage(file_usage *usage);

/* usage_report.c. `name` is the file's, for the commands that are advised. */
void append_usage(h5q_textbuf *t, const terminal *to, const file_usage *usage, const char *name);
void write_json_usage(h5q_json *j, const file_usage *usage, const char *name);

#endif
