/* Filters as `ls` spells them and `repack --compress` takes them: "shuffle+gzip:6", or "none". */
#ifndef H5Q_CORE_FILTER_COMPRESSION_H
#define H5Q_CORE_FILTER_COMPRESSION_H

#include "h5quill.h"

enum { H5Q_MOST_SPELLED_FILTERS = 8, H5Q_MOST_SPELLED_VALUES = 8 };

/* It points into itself, so it must not be moved. */
typedef struct {
    size_t count;
    h5q_filter filters[H5Q_MOST_SPELLED_FILTERS + 1]; /* a checksum follows the `count` that were spelled */
    uint32_t values[H5Q_MOST_SPELLED_FILTERS][H5Q_MOST_SPELLED_VALUES];
    const struct h5q_filter_spelling *spellings[H5Q_MOST_SPELLED_FILTERS];
    bool has_level[H5Q_MOST_SPELLED_FILTERS];
} h5q_compression;

/* The error does not quote `spec`. */
bool h5q_parse_compression(h5q_compression *c, const char *spec, h5q_error *err);

/* Give chunked storage these filters in place of its own, unless it has them already at any level that was
 * spelled. Its checksum stays, as the last filter, unless the compression is "none". */
void h5q_apply_compression(const h5q_compression *c, h5q_storage *storage);

#endif
