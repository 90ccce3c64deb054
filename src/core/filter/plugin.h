/* Filters from the folders of HDF5_PLUGIN_PATH, through HDF5's plugin interface. The folders are read once
 * in a process, on the first call of any of these. */
#ifndef H5Q_CORE_FILTER_PLUGIN_H
#define H5Q_CORE_FILTER_PLUGIN_H

#include "core/filter/filter.h"

bool h5q_has_plugin(unsigned id);
/* Why the first library that failed to load did so, or "". */
const char *h5q_plugin_failure(void);
/* For a filter that h5q_has_plugin. */
h5q_filter_fn h5q_decode_with_plugin;

/* Where h5dump looks if HDF5_PLUGIN_PATH is not set. The library never looks there unasked. */
extern const char h5q_usual_plugin_path[];
/* The first of those folders that exists and is not in HDF5_PLUGIN_PATH, or "". */
void h5q_find_unsearched_folder(char *found, size_t size);

#endif
