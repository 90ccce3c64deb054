/* Floats of any layout, from FP4 to 128 bits, by way of long double. */
#ifndef H5Q_CORE_TYPE_ANY_FLOAT_H
#define H5Q_CORE_TYPE_ANY_FLOAT_H

#include "h5quill.h"

long double h5q_load_float(const h5q_type *t, const uint8_t *element);
/* Rounds to nearest. False if a finite value became infinite. */
bool h5q_store_float(const h5q_type *t, long double value, uint8_t *element);

#endif
