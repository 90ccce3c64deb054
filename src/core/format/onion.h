/* The history of an onion file: for each revision, the pages in which it differs from the original. */
#ifndef H5Q_CORE_FORMAT_ONION_H
#define H5Q_CORE_FORMAT_ONION_H

#include "core/io/store.h"

/* The file as of options->revision. Takes both stores on success. */
h5q_store *h5q_onion_store(h5q_store *original, h5q_store *history, const h5q_options *options,
                           uint64_t *revisions, h5q_error *err);

#endif
