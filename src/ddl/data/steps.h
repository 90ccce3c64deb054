/* The spelling of each class of value: the functions that a print plan is made of. */
#ifndef H5Q_DDL_DATA_STEPS_H
#define H5Q_DDL_DATA_STEPS_H

#include "ddl/data/plan.h"

/* For any type but a compound. */
step_fn *step_for(const h5q_type *type, const value_style *style);

/* The table in which an enum's step looks up names. The caller frees it. */
struct enum_name *sort_enum_names(const h5q_type *type);

/* Nested sequences may share their items, so that a tiny file holds a value of exponential size. False if
 * one such sequence has grown too large. */
bool check_nested_size(uint64_t bytes, h5q_error *error);

#endif
