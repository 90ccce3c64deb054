/* The caller's option structs, which may be older and shorter than ours. */
#ifndef H5Q_CORE_MODEL_OPTIONS_H
#define H5Q_CORE_MODEL_OPTIONS_H

#include "core/base/error.h"

/* Copy a struct that starts with its own size into a zeroed one of `full_size`. */
bool h5q_copy_sized(const void *given, void *full, size_t full_size, h5q_error *err);

/* `given` may be NULL. */
bool h5q_complete_options(const h5q_options *given, h5q_options *full, h5q_error *err);

#endif
