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

bool parse_region(PyObject *given, h5q_region *region) {
    int kind;
    unsigned rank;
    PyObject *bytes;
    if (!PyArg_ParseTuple(given, "iIS", &kind, &rank, &bytes)) return false;
    const void *numbers = PyBytes_AsString(bytes);
    size_t per_dimension = rank ? (size_t)PyBytes_Size(bytes) / sizeof(uint64_t) / rank : 0;
    *region = (h5q_region){.kind = (h5q_region_kind)kind, .rank = rank};
    if (kind == H5Q_REGION_REGULAR) {
        region->ranges = numbers;
        if (per_dimension == sizeof(h5q_range) / sizeof(uint64_t)) return true;
        PyErr_SetString(PyExc_ValueError, "A regular region needs a range for each dimension");
        return false;
    }
    region->coordinates = numbers;
    region->count = kind == H5Q_REGION_BLOCKS ? per_dimension / 2 : per_dimension;
    return true;
}
