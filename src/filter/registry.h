/* Which decoder serves a filter: one that is built in, or else a plugin. */
#ifndef H5Q_FILTER_REGISTRY_H
#define H5Q_FILTER_REGISTRY_H

#include "filter/filter.h"

typedef struct {
    const char *name;
    h5q_filter_fn *decode;
} h5q_named_decoder;

/* Without one, `decode` is NULL and the H5Q_NO_FILTER error says how to get it. */
h5q_named_decoder h5q_find_decoder(const h5q_filter *filter, h5q_error *err);

#endif
