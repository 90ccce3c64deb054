/* What the bytes of a whole file are used for, as `ls --storage` tells it. */
#ifndef H5Q_CLI_COMMANDS_LS_USAGE_H
#define H5Q_CLI_COMMANDS_LS_USAGE_H

#include "cli/report/terminal.h"
#include "core/base/map.h"
#include "h5quill.h"
#include "toolkit/text/json/writer.h"

enum { MOST_LARGE_DATASETS = 5 };

typedef struct {
    h5q_textbuf path; /* ends in a NUL */
    uint64_t bytes;   /* of its values as stored, with the heap collections that it is the first to use */
    uint64_t saving;  /* that compression promises, by a sample of the values */
} large_dataset;

typedef struct file_usage {
    uint64_t size; /* the sum of the next five */
    uint64_t user_block, values, heaps, metadata;
    uint64_t unreached; /* dead space, if `is_whole` */
    bool is_whole;      /* no damage hid a structure or a chunk */

    uint64_t metadata_places; /* stretches too far apart to be fetched together */

    h5q_map group_totals; /* from a group's address to the bytes of all datasets below it */
    large_dataset largest[MOST_LARGE_DATASETS]; /* in falling order; one that has no bytes ends them */

    uint64_t tiny_datasets;
    struct {
        h5q_textbuf path, better_chunks; /* both end in a NUL */
        uint64_t chunks, chunk_bytes;
    } tiniest; /* the one of these datasets that has the most chunks */
} file_usage;

/* This reads all metadata, and the values that point into heaps. */
file_usage measure_usage(h5q_file *file);
void free_usage(file_usage *usage);

/* compressibility.c. The bytes that shuffle and gzip would save of a dataset that stores this many; 0 if the
 * gain is small. */
uint64_t estimate_saving(const h5q_object *dataset, uint64_t stored);

/* usage_report.c. `name` is the file's, for the commands that are advised. */
void append_usage(h5q_textbuf *t, const terminal *to, const file_usage *usage, const char *name);
void write_json_usage(h5q_json *j, const file_usage *usage, const char *name);

#endif
