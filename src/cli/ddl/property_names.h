/* The words and numbers of a dataset's properties, for printing and for parsing. */
#ifndef H5Q_CLI_DDL_PROPERTY_NAMES_H
#define H5Q_CLI_DDL_PROPERTY_NAMES_H

#include "core/filter/ids.h"
#include "h5quill.h"

/* The options in the first value of the szip filter. */
enum {
    SZIP_K13 = 1,
    SZIP_CHIP = 2,
    SZIP_ENTROPY = 4,
    SZIP_LSB = 8,
    SZIP_MSB = 16,
    SZIP_NEAREST_NEIGHBOUR = 32,
    SZIP_RAW = 128
};

extern const char *const fill_time_names[H5Q_FILL_IF_SET + 1];
extern const char *const allocation_names[H5Q_ALLOCATE_BY_CHUNK + 1];

#endif
