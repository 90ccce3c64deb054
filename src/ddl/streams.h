/* Where the parts of a dump go: to standard output, or where -o and -O send them. */
#ifndef H5Q_DDL_STREAMS_H
#define H5Q_DDL_STREAMS_H

#include "cli/dump/settings.h"
#include "text/output.h"

typedef struct {
    output *ddl, *dataset_values, *attribute_values; /* each is one of those below */
    output standard, ddl_file, values_file;
} dump_streams;

/* False after complaining. The caller closes the streams whatever the result, and must not move them. */
bool open_streams(dump_streams *streams, const dump_settings *settings);
/* False if anything could not be written. */
bool close_streams(dump_streams *streams, const dump_settings *settings);

/* Flush those that are full enough. False once any has failed. */
static inline bool poll_streams(dump_streams *streams) {
    return output_poll(&streams->standard) && output_poll(&streams->ddl_file) &&
           output_poll(&streams->values_file);
}

#endif
