/* Write a new file with a compressed dataset, a row at a time, and give the dataset an attribute.
 *
 *     write_file FILE */
#include <h5quill_write.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROOT = 1, DEPTH }; /* the ids of the objects */
enum { ROWS = 200, COLUMNS = 300 };
enum { GZIP = 1, SHUFFLE = 2 };

static bool add_objects(h5q_writer *writer, h5q_error *error) {
    const h5q_filter filters[] = {{.id = SHUFFLE}, {.id = GZIP, .value_count = 1, .values = (uint32_t[]){6}}};
    const h5q_storage storage = {
        .layout = H5Q_CHUNKED, .chunk_dims = (uint64_t[]){100, 100}, .filter_count = 2, .filters = filters};
    const h5q_shape shape = {.rank = 2, .dims = (uint64_t[]){ROWS, COLUMNS}};

    h5q_new_object root = {.size = sizeof root, .id = ROOT, .kind = H5Q_GROUP};
    h5q_new_object depth = {.size = sizeof depth,
                            .id = DEPTH,
                            .kind = H5Q_DATASET,
                            .type = h5q_type_of(H5Q_FLOAT32),
                            .shape = &shape,
                            .storage = &storage};
    h5q_new_link link = {.size = sizeof link, .entry = &(h5q_entry){.name = "depth", .address = DEPTH}};
    return h5q_add_object(writer, &root, error) == H5Q_OK &&
           h5q_add_object(writer, &depth, error) == H5Q_OK &&
           h5q_add_link(writer, ROOT, &link, error) == H5Q_OK;
}

static bool add_units(h5q_writer *writer, const char *units, h5q_error *error) {
    const h5q_type *text = h5q_type_of(H5Q_TEXT);
    char element[H5Q_VARIABLE_SIZE];
    h5q_new_attribute attribute = {
        .size = sizeof attribute, .name = "units", .type = text, .values = element};
    return h5q_make_variable(writer, text, units, strlen(units), element, error) == H5Q_OK &&
           h5q_add_attribute(writer, DEPTH, &attribute, error) == H5Q_OK;
}

static bool write_rows(h5q_writer *writer, h5q_error *error) {
    for (uint64_t y = 0; y < ROWS; y++) {
        float row[COLUMNS];
        for (uint64_t x = 0; x < COLUMNS; x++) row[x] = (float)(x + y) / 2;
        if (h5q_write_run(writer, DEPTH, y * COLUMNS, COLUMNS, row, error) != H5Q_OK) return false;
    }
    return true;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: write_file FILE\n", stderr);
        return EXIT_FAILURE;
    }
    h5q_error error;
    h5q_writer *writer = h5q_create(argv[1], NULL, &error);
    bool is_written = writer && add_objects(writer, &error) && add_units(writer, "m", &error) &&
                      write_rows(writer, &error) && h5q_finish(writer, &error) == H5Q_OK;
    if (!is_written) fprintf(stderr, "%s: %s\n", argv[1], error.what);
    h5q_close_writer(writer);
    return is_written ? EXIT_SUCCESS : EXIT_FAILURE;
}
