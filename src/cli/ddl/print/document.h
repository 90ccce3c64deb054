/* A file as a DDL document, as h5dump prints it. */
#ifndef H5Q_CLI_DDL_PRINT_DOCUMENT_H
#define H5Q_CLI_DDL_PRINT_DOCUMENT_H

#include "cli/ddl/settings.h"
#include "cli/text/output.h"
#include "cli/text/report.h"

/* Where the parts of a document go. They may be the same output. */
typedef struct {
    output *ddl, *dataset_values, *attribute_values;
} ddl_streams;

/* Flush those that are full enough. False once any has failed. */
static inline bool poll_streams(const ddl_streams *streams) {
    return output_poll(streams->ddl) && output_poll(streams->dataset_values) &&
           output_poll(streams->attribute_values);
}

/* The document is headed with the reporter's name for the file. Faults are reported, and the rest printed. */
void print_ddl(const ddl_settings *settings, h5q_file *file, reporter *r, const ddl_streams *streams);

#endif
