/* The editing jobs of `make bench`, through h5quill_edit.h. edit_peer.c does the same with libhdf5. */
#include "edit_jobs.h"

#include <h5quill_edit.h>

#define DIMS(...) ((const uint64_t[]){__VA_ARGS__})

static h5q_error error;

static void must(bool succeeded) {
    if (succeeded) return;
    fprintf(stderr, "%s\n", error.what);
    exit(EXIT_FAILURE);
}

static h5q_file *edit(const char *name, h5q_edit_mode mode) {
    h5q_file *file =
        h5q_edit(name, mode, &(h5q_edit_options){sizeof(h5q_edit_options), .no_sync = !syncs}, &error);
    must(file);
    return file;
}

static h5q_source floats(const void *values, size_t size) {
    return (h5q_source){sizeof(h5q_source), h5q_type_of(H5Q_FLOAT32), values, size, false};
}

static void append(const char *name, long count, const h5q_shape *shape, const h5q_storage *storage,
                   bool flushes) {
    h5q_file *file = edit(name, H5Q_CREATE_NEW);
    h5q_new_object given = {sizeof given, .kind = H5Q_DATASET, .type = h5q_type_of(H5Q_FLOAT32),
                            .shape = shape, .storage = storage};
    h5q_object *dataset = h5q_make_object(h5q_root(file), "d", &given, &error);
    must(dataset);
    for (long i = 0; i < count; i++) {
        h5q_source source = shape->rank == 3 ? floats(frames[i % DISTINCT_FRAMES], sizeof frames[0])
                                             : floats(frames[0][i % SIDE], ROW * sizeof(float));
        must(h5q_append(dataset, &source, &error) == H5Q_OK &&
             (!flushes || h5q_flush(file, &error) == H5Q_OK));
    }
    h5q_close_object(dataset);
    must(h5q_commit_and_close(file, &error) == H5Q_OK);
}

static void append_frames(const char *name, long count) {
    const h5q_filter filters[] = {{.id = 2}, {.id = 1, .value_count = 1, .values = (uint32_t[]){4}}};
    append(
        name, count,
        &(h5q_shape){.rank = 3, .dims = DIMS(0, SIDE, SIDE), .max_dims = DIMS(H5Q_UNLIMITED, SIDE, SIDE)},
        &(h5q_storage){
            .layout = H5Q_CHUNKED, .chunk_dims = DIMS(1, SIDE, SIDE), .filters = filters, .filter_count = 2},
        false);
}

static void append_plain(const char *name, long count, bool flushes) {
    append(name, count, &(h5q_shape){.rank = 2, .dims = DIMS(0, ROW), .max_dims = DIMS(H5Q_UNLIMITED, ROW)},
           &(h5q_storage){.layout = H5Q_CHUNKED, .chunk_dims = DIMS(CHUNK_ROWS, ROW)}, flushes);
}

static void append_rows(const char *name, long count) {
    append_plain(name, count, false);
}

static void flush_rows(const char *name, long count) {
    append_plain(name, count, true);
}

static void small_datasets(const char *name, long count) {
    h5q_file *file = edit(name, H5Q_CREATE_NEW);
    const h5q_shape shape = {.rank = 1, .dims = DIMS(SMALL)}, pair = {.rank = 1, .dims = DIMS(2)};
    const h5q_source range = floats((float[]){0, 1}, 2 * sizeof(float));
    for (int64_t i = 0; i < count; i++) {
        char path[32];
        snprintf(path, sizeof path, "g%03d/d%03d", (int)(i / GROUP_SIZE), (int)(i % GROUP_SIZE));
        h5q_object *dataset = h5q_make_dataset(h5q_root(file), path, range.type, &shape, NULL, &error);
        must(dataset &&
             h5q_write(dataset, NULL, H5Q_FLOAT32, frames[0][i % SIDE], SMALL * sizeof(float), &error) ==
                 H5Q_OK &&
             h5q_set_string_attribute(dataset, "units", "metres", &error) == H5Q_OK &&
             h5q_set_number_attribute(dataset, "n", H5Q_INT64, &i, &error) == H5Q_OK &&
             h5q_set_attribute(dataset, "range", range.type, &pair, &range, &error) == H5Q_OK);
        h5q_close_object(dataset);
    }
    must(h5q_commit_and_close(file, &error) == H5Q_OK);
}

static void many_groups(const char *name, long count) {
    h5q_file *file = edit(name, H5Q_CREATE_NEW);
    for (long i = 0; i < count; i++) {
        char path[32];
        snprintf(path, sizeof path, "g%ld", i);
        h5q_object *group = h5q_make_group(h5q_root(file), path, &error);
        must(group);
        h5q_close_object(group);
    }
    must(h5q_commit_and_close(file, &error) == H5Q_OK);
}

static void many_attributes(const char *name, long count) {
    h5q_file *file = edit(name, H5Q_CREATE_NEW);
    for (int64_t i = 0; i < count; i++) {
        char key[32];
        snprintf(key, sizeof key, "a%ld", (long)i);
        must(h5q_set_number_attribute(h5q_root(file), key, H5Q_INT64, &i, &error) == H5Q_OK);
    }
    must(h5q_commit_and_close(file, &error) == H5Q_OK);
}

static void add_one_group(const char *name, long number) {
    char path[32];
    snprintf(path, sizeof path, "added%ld", number);
    h5q_file *file = edit(name, H5Q_EDIT_EXISTING);
    h5q_object *group = h5q_make_group(h5q_root(file), path, &error);
    must(group);
    h5q_close_object(group);
    must(h5q_commit_and_close(file, &error) == H5Q_OK);
}

int main(int argc, char **argv) {
    const job jobs[] = {{"frames", append_frames}, {"rows", append_rows},  {"flushes", flush_rows},
                        {"small", small_datasets}, {"links", many_groups}, {"attributes", many_attributes},
                        {"add", add_one_group}};
    return run_job(jobs, sizeof jobs / sizeof *jobs, argc, argv);
}
