/* CF's missing data (section 2.5.1) and packed data (section 8.1), and netCDF's _Unsigned. */
#ifndef H5Q_TOOLKIT_DECODE_CF_PACKING_H
#define H5Q_TOOLKIT_DECODE_CF_PACKING_H

#include "toolkit/decode/convention.h"

/* Add the steps that the attributes of a view of integers or floats call for. With `has_default_fill`,
 * the value with which netCDF fills what was never written is missing too. */
bool h5q_cf_unpack(data_view *view, bool has_default_fill, h5q_error *err);

/* Flag the missing values of a view of an enum, which keeps its type. */
bool h5q_cf_mask_enum(data_view *view, h5q_error *err);

/* Flag the NaNs of a view of floats as missing. */
void h5q_cf_flag_nans(data_view *view);

#endif
