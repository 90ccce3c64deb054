/* Assembling a dataset from its header messages. */
#ifndef H5Q_CORE_MODEL_DATASET_H
#define H5Q_CORE_MODEL_DATASET_H

#include "core/model/object.h"

/* Fill in object->array, whose type is known. */
bool h5q_load_dataset(h5q_object *object, h5q_error *err);

#endif
