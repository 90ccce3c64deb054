/* Datasets as a table, through Arrow's C stream interface. docs/tables.md gives the type of each column.
 *
 * A row is one step along a dataset's first dimension, and a scalar is one row. Further dimensions become
 * lists of fixed size. */
#ifndef H5Q_TOOLKIT_ARROW_ARROW_H
#define H5Q_TOOLKIT_ARROW_ARROW_H

#include "h5quill.h"
#include "toolkit/arrow/arrow_abi.h"

typedef struct {
    const h5q_object *dataset;
    const char *name;   /* of the column */
    const char *member; /* NULL, or the one member of the dataset's compound type that is the column */
    bool spreads;       /* if the type is a compound, make each member a column under its own name */
} arrow_input;

typedef struct {
    const arrow_input *inputs; /* their datasets have the same number of rows */
    size_t input_count;
    bool binary_strings;  /* give strings as bytes; otherwise one that is not UTF-8 fails the stream */
    uint64_t batch_bytes; /* about the size of a batch; 0 for the default */

    /* May be NULL. Called when the stream is released, on any thread. The datasets must last until then. */
    void (*release)(void *context);
    void *context;
} arrow_table;

/* Fill in `stream`, which reads nothing before it is asked for a batch. Schemas and batches own their memory,
 * and may outlive it. After a failure `table->release` is not called. */
bool arrow_open_stream(const arrow_table *table, struct ArrowArrayStream *stream, h5q_error *err);

#endif
