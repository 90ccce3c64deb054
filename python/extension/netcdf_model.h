/* The netCDF model of src/toolkit/decode, as the tuples of _netcdf.py. */
#ifndef H5Q_PYTHON_NETCDF_MODEL_H
#define H5Q_PYTHON_NETCDF_MODEL_H

#include "module.h"

bool add_netcdf_functions(PyObject *module);

#endif
