/* The names that HDF5 gives to its predefined number types. */
#ifndef H5Q_DDL_TYPE_NAMES_H
#define H5Q_DDL_TYPE_NAMES_H

#include "h5quill.h"
#include "text/text.h"

/* Append a name such as H5T_STD_I32LE. False if the type is not predefined. */
bool append_standard_name(text *out, const h5q_type *type);

/* Whether the type is or contains a time, whose values h5dump does not print. */
bool holds_time(const h5q_type *type);

#endif
