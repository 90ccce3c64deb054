/* What serves a filter. A decoder is built in or else a plugin; an encoder is always built in. */
#ifndef H5Q_CORE_FILTER_REGISTRY_H
#define H5Q_CORE_FILTER_REGISTRY_H

#include "core/filter/filter.h"

typedef struct {
    const char *name;
    h5q_filter_fn *decode;
} h5q_named_decoder;

/* Without one, `decode` is NULL and the H5Q_NO_FILTER error says how to get it. */
h5q_named_decoder h5q_find_decoder(const h5q_filter *filter, h5q_error *err);
h5q_filter_fn *h5q_find_encoder(const h5q_filter *filter, h5q_error *err);
/* NULL if no value follows from the data. */
h5q_fit_fn *h5q_find_fitter(unsigned id);
/* Ours for a filter that we know, else the file's. Never NULL. */
const char *h5q_filter_name(const h5q_filter *filter);

#endif
