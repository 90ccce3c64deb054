#include "region.h"

PyObject *describe_region(const h5q_region *region) {
    const void *numbers = region->coordinates;
    size_t size = 0;
    if (region->kind == H5Q_REGION_POINTS) size = region->count * region->rank * sizeof(uint64_t);
    if (region->kind == H5Q_REGION_BLOCKS) size = region->count * region->rank * 2 * sizeof(uint64_t);
    if (region->kind == H5Q_REGION_REGULAR) {
        numbers = region->ranges;
        size = region->rank * sizeof(h5q_range);
    }
    return Py_BuildValue("iIN", (int)region->kind, region->rank,
                         PyBytes_FromStringAndSize(size ? numbers : "", (Py_ssize_t)size));
}
