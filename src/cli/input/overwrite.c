#include "cli/input/overwrite.h"

#include "cli/report/report.h"
#include "toolkit/copy/named_files.h"

#include <stdio.h>
#include <unistd.h>

static bool is_regular_file(const char *path, struct stat *status) {
    return stat(path, status) == 0 && S_ISREG(status->st_mode);
}

bool would_overwrite_input(const char *name, const char *input) {
    struct stat file, standard;
    if (!is_regular_file(name, &file)) return false;
    if (strcmp(input, "-") == 0)
        return fstat(STDIN_FILENO, &standard) == 0 && h5q_is_same_file(&file, &standard);
    h5q_error ignored;
    return h5q_is_part_of(&file, input, h5q_clear(&ignored));
}

bool spares_standard_input(const char *name, const char *input) {
    if (strcmp(input, "-") != 0 || !would_overwrite_input(name, input)) return true;
    complain("cannot write %s: it is the input", name);
    return false;
}

/* The three classic formats of netCDF start with "CDF" and their number. */
static bool is_classic_netcdf(const char *path) {
    char start[4] = {0};
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    bool is_long_enough = fread(start, sizeof start, 1, file) == 1;
    fclose(file);
    return is_long_enough && memcmp(start, "CDF", 3) == 0 &&
           (start[3] == 1 || start[3] == 2 || start[3] == 5);
}

bool would_overwrite_hdf5(const char *name) {
    struct stat status;
    if (!is_regular_file(name, &status)) return false;
    h5q_error error;
    h5q_close(h5q_open(name, NULL, &error));
    if (error.code == H5Q_NOT_HDF5) return is_classic_netcdf(name);
    return error.code != H5Q_IO;
}
