/* Append the numbers on standard input to /readings, three to a row. Each row is committed as it comes, so a
 * kill loses none that was read before it.
 *
 *     append_rows FILE */
#include <h5quill_edit.h>

#include <stdio.h>
#include <stdlib.h>

enum { COLUMNS = 3 };

static h5q_object *open_or_make(h5q_file *file, const char *path, h5q_error *error) {
    h5q_object *dataset = h5q_open_object(file, path, error);
    if (dataset || error->code != H5Q_NOT_FOUND) return dataset;
    const h5q_shape no_rows_yet = {
        .rank = 2, .dims = (uint64_t[]){0, COLUMNS}, .max_dims = (uint64_t[]){H5Q_UNLIMITED, COLUMNS}};
    return h5q_make_dataset(h5q_root(file), path, h5q_type_of(H5Q_FLOAT64), &no_rows_yet, NULL, error);
}

static bool read_row(double *row) {
    char line[256], *next = fgets(line, sizeof line, stdin);
    for (int i = 0; next && i < COLUMNS; i++) row[i] = strtod(next, &next);
    return next;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: append_rows FILE\n", stderr);
        return EXIT_FAILURE;
    }
    h5q_error error;
    h5q_file *file = h5q_edit(argv[1], H5Q_EDIT_OR_CREATE, NULL, &error);
    h5q_object *readings = file ? open_or_make(file, "/readings", &error) : NULL;

    double row[COLUMNS];
    const h5q_source source = {
        .size = sizeof source, .type = h5q_type_of(H5Q_FLOAT64), .buffer = row, .buffer_size = sizeof row};
    bool is_saved = readings;
    while (is_saved && read_row(row))
        is_saved = h5q_append(readings, &source, &error) == H5Q_OK && h5q_flush(file, &error) == H5Q_OK;

    if (!is_saved) fprintf(stderr, "%s: %s\n", argv[1], error.what);
    h5q_close_object(readings);
    h5q_close(file);
    return is_saved ? EXIT_SUCCESS : EXIT_FAILURE;
}
