/* From DDL to a new file. */
#ifndef H5Q_CLI_DDL_PARSE_COMPILE_H
#define H5Q_CLI_DDL_PARSE_COMPILE_H

#include "h5quill_write.h"
#include "toolkit/copy/guard.h"

typedef struct {
    int descriptor;             /* of the text, which is read once from start to end */
    const char *input, *output; /* their names, for messages */
    bool is_escaped;            /* the text was dumped with -e */
    h5q_guard *guard;           /* told of the files that the text names; may be NULL */
} ddl_source;

/* Give the writer all that the text describes; h5q_finish may follow. False after printing the reason. */
bool compile_ddl(const ddl_source *source, h5q_writer *writer);

#endif
