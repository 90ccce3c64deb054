/* The attributes in which netCDF-4 and HDF5's dimension scales keep their own records. */
#ifndef H5Q_CONVENTION_NETCDF_ATTRIBUTES_H
#define H5Q_CONVENTION_NETCDF_ATTRIBUTES_H

#include <stdbool.h>

/* Whether netCDF keeps an attribute of this name from its users. */
bool netcdf_hides_attribute(const char *name);

#endif
