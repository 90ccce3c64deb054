#include "core/format/foreign.h"

#include "core/base/checked.h"

#include <string.h>

static const struct {
    const char *magic, *verdict;
} formats[] = {
    {"\x0e\x03\x13\x01", "is an HDF4 file, not HDF5; h4toh5 converts it"},
    {"CDF\x01", "is a classic netCDF file, not HDF5; 'nccopy -k nc4' converts it"},
    {"CDF\x02", "is a classic netCDF file (64-bit offset), not HDF5; 'nccopy -k nc4' converts it"},
    {"CDF\x05", "is a classic netCDF file (CDF-5), not HDF5; 'nccopy -k nc4' converts it"},
    {"MATLAB 5.0", "is a MATLAB file from before version 7.3, not HDF5; save it with -v7.3"},
    {"MATLAB 7.3", "is a MATLAB 7.3 file whose HDF5 part is missing or damaged"},
    {"\x1f\x8b", "is a gzip file; unpack it with gunzip first"},
    {"version https://git-lfs", "is a Git LFS pointer, not the file itself; fetch it with 'git lfs pull'"},
    {"\x89HDF", "has a damaged HDF5 signature: it is truncated, or was transferred as text"},
};

const char *h5q_describe_foreign(const char start[H5Q_FOREIGN_MAGIC_SIZE]) {
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (strncmp(start, formats[i].magic, strlen(formats[i].magic)) == 0) return formats[i].verdict;
    return NULL;
}

void h5q_reject_foreign(h5q_store *store, h5q_error *err) {
    char start[H5Q_FOREIGN_MAGIC_SIZE] = {0};
    if (store->size && !store->read(store, 0, start, h5q_min(store->size, sizeof start), err)) return;
    if (store->size > sizeof start && memcmp(start, (char[sizeof start]){0}, sizeof start) == 0)
        h5q_fail_because(err, H5Q_NOT_HDF5, H5Q_CAUSE_START_WIPED,
                         "is not an HDF5 file, or its start has been wiped");
    const char *verdict = h5q_describe_foreign(start);
    if (!verdict) verdict = store->size ? "is not an HDF5 file" : "is empty";
    h5q_set_error(err, H5Q_NOT_HDF5, H5Q_NO_ADDRESS, "%s", verdict);
}
