/* Streaming an array's values as bytes. Nothing marks where one ends: members follow each other with no
 * padding, and a sequence or a variable string is just its items. */
#ifndef H5Q_CLI_DDL_DATA_BINARY_H
#define H5Q_CLI_DDL_DATA_BINARY_H

#include "cli/ddl/data/value_writer.h"

typedef enum {
    NOT_BINARY,
    BINARY_NATIVE, /* each number as the C type that holds it */
    BINARY_FILE,   /* as stored */
    BINARY_LE,     /* as a standard type of the stored size, in this byte order */
    BINARY_BE
} binary_form;

/* The job's settings for text are ignored. Bytes cannot show a gap, so the first lost
 * value ends them with an error. A failed write gives H5Q_STOPPED. */
h5q_status write_binary(const value_job *job, binary_form form, output *out, h5q_error *error);

#endif
