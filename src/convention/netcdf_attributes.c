#include "convention/netcdf_attributes.h"

#include <string.h>

static const char *const hidden_names[] = {
    "CLASS",         "DIMENSION_LIST",      "NAME",          "REFERENCE_LIST",
    "_NCProperties", "_Netcdf4Coordinates", "_Netcdf4Dimid", "_nc3_strict",
};

bool netcdf_hides_attribute(const char *name) {
    for (size_t i = 0; i < sizeof hidden_names / sizeof *hidden_names; i++)
        if (strcmp(name, hidden_names[i]) == 0) return true;
    return false;
}
