/* The editing jobs of `make bench`, through libhdf5. parts/edit.py compiles it. */
#include "edit_jobs.h"

#include <hdf5.h>

static hid_t must(hid_t result) {
    if (result < 0) exit(EXIT_FAILURE);
    return result;
}

static hid_t create(const char *name) {
    return must(H5Fcreate(name, H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT));
}

/* `chunk` has the width of the dataset, which is given one row at a time. */
static void append(const char *name, long count, int rank, const hsize_t *chunk, bool flushes) {
    hsize_t dims[] = {0, chunk[1], SIDE}, most[] = {H5S_UNLIMITED, chunk[1], SIDE},
            row[] = {1, chunk[1], SIDE};
    hid_t file = create(name), settings = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(settings, rank, chunk);
    if (rank == 3) H5Pset_shuffle(settings), H5Pset_deflate(settings, 4);
    hid_t in_memory = H5Screate_simple(rank, row, NULL), in_file = H5Screate_simple(rank, dims, most);
    hid_t dataset =
        must(H5Dcreate2(file, "d", H5T_NATIVE_FLOAT, in_file, H5P_DEFAULT, settings, H5P_DEFAULT));
    for (long i = 0; i < count; i++) {
        hsize_t start[] = {dims[0]++, 0, 0};
        must(H5Dset_extent(dataset, dims));
        H5Sset_extent_simple(in_file, rank, dims, most);
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, row, NULL);
        must(H5Dwrite(dataset, H5T_NATIVE_FLOAT, in_memory, in_file, H5P_DEFAULT,
                      rank == 3 ? frames[i % DISTINCT_FRAMES][0] : frames[0][i % SIDE]));
        if (flushes) must(H5Fflush(file, H5F_SCOPE_LOCAL));
    }
    H5Dclose(dataset);
    must(H5Fclose(file));
}

static void append_frames(const char *name, long count) {
    append(name, count, 3, (hsize_t[]){1, SIDE, SIDE}, false);
}

static void append_rows(const char *name, long count) {
    append(name, count, 2, (hsize_t[]){CHUNK_ROWS, ROW}, false);
}

static void flush_rows(const char *name, long count) {
    append(name, count, 2, (hsize_t[]){CHUNK_ROWS, ROW}, true);
}

static void set_attribute(hid_t owner, const char *name, hid_t type, hid_t space, const void *value) {
    hid_t attribute = must(H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    must(H5Awrite(attribute, type, value));
    H5Aclose(attribute);
}

static void small_datasets(const char *name, long count) {
    hid_t file = create(name), linking = H5Pcreate(H5P_LINK_CREATE), text = H5Tcopy(H5T_C_S1);
    hid_t shape = H5Screate_simple(1, (hsize_t[]){SMALL}, NULL),
          pair = H5Screate_simple(1, (hsize_t[]){2}, NULL);
    hid_t scalar = H5Screate(H5S_SCALAR);
    H5Pset_create_intermediate_group(linking, 1);
    H5Tset_size(text, H5T_VARIABLE);
    H5Tset_cset(text, H5T_CSET_UTF8);
    for (int64_t i = 0; i < count; i++) {
        char path[32];
        snprintf(path, sizeof path, "g%03d/d%03d", (int)(i / GROUP_SIZE), (int)(i % GROUP_SIZE));
        hid_t dataset =
            must(H5Dcreate2(file, path, H5T_NATIVE_FLOAT, shape, linking, H5P_DEFAULT, H5P_DEFAULT));
        must(H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, frames[0][i % SIDE]));
        set_attribute(dataset, "units", text, scalar, &(const char *){"metres"});
        set_attribute(dataset, "n", H5T_NATIVE_INT64, scalar, &i);
        set_attribute(dataset, "range", H5T_NATIVE_FLOAT, pair, (float[]){0, 1});
        H5Dclose(dataset);
    }
    must(H5Fclose(file));
}

int main(int argc, char **argv) {
    const job jobs[] = {
        {"frames", append_frames}, {"rows", append_rows}, {"flushes", flush_rows}, {"small", small_datasets}};
    return run_job(jobs, sizeof jobs / sizeof *jobs, argc, argv);
}
