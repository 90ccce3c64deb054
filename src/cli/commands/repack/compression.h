/* The filters of --compress, in the spelling of `ls`: "shuffle+gzip:6", or "none". */
#ifndef H5Q_CLI_COMMANDS_REPACK_COMPRESSION_H
#define H5Q_CLI_COMMANDS_REPACK_COMPRESSION_H

#include "cli/args/options.h"
#include "h5quill.h"

enum { MOST_FILTERS = 8, MOST_FILTER_VALUES = 8 };

/* It points into itself, so it must not be moved. */
typedef struct {
    bool is_given;
    size_t count;
    h5q_filter filters[MOST_FILTERS];
    uint32_t values[MOST_FILTERS][MOST_FILTER_VALUES];
    const struct filter_spelling *spellings[MOST_FILTERS];
    bool has_level[MOST_FILTERS];
} compression;

/* False after complaining. */
bool parse_compression(compression *c, const option *o, const char *spec);

/* Whether a dataset has these filters already, at any level that was given. */
bool has_compression(const h5q_storage *storage, const compression *c);

#endif
