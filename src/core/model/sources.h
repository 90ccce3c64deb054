/* Opening the datasets and raw files that a dataset's values come from, on behalf of the read layer. */
#ifndef H5Q_CORE_MODEL_SOURCES_H
#define H5Q_CORE_MODEL_SOURCES_H

#include "core/model/object.h"

extern const h5q_external_files h5q_model_external_files;

/* Fail if a virtual dataset is among its own sources, or lies under too many others. */
bool h5q_check_source_chain(const h5q_object *dataset, h5q_error *err);

#endif
