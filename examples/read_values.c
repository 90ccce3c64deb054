/* Print a dataset of numbers, one to a line.
 *
 *     read_values FILE DATASET */
#include <h5quill.h>

#include <stdio.h>
#include <stdlib.h>

static bool print_values(const h5q_object *dataset, h5q_error *error) {
    const h5q_shape *shape = h5q_describe(dataset)->shape; /* NULL for a group, which h5q_read refuses */
    size_t count = shape ? shape->elements : 0;
    double *values = calloc(count + 1, sizeof *values);
    if (!values) {
        snprintf(error->what, sizeof error->what, "%zu values do not fit in memory", count);
        return false;
    }
    bool is_read = h5q_read(dataset, NULL, H5Q_FLOAT64, values, count * sizeof *values, error) == H5Q_OK;
    for (size_t i = 0; is_read && i < count; i++) printf("%.17g\n", values[i]);
    free(values);
    return is_read;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: read_values FILE DATASET\n", stderr);
        return EXIT_FAILURE;
    }
    h5q_error error;
    h5q_file *file = h5q_open(argv[1], NULL, &error);
    h5q_object *dataset = file ? h5q_open_object(file, argv[2], &error) : NULL;
    bool printed = dataset && print_values(dataset, &error);
    if (!printed) fprintf(stderr, "%s: %s\n", argv[1], error.what);
    h5q_close_object(dataset);
    h5q_close(file);
    return printed ? EXIT_SUCCESS : EXIT_FAILURE;
}
