/* Print the values of a one-dimensional dataset and then, at each line of input, those that a writer has
 * added.
 *
 *     while sleep 1; do echo; done | follow_writer FILE DATASET */
#include <h5quill.h>

#include <stdio.h>
#include <stdlib.h>

static bool print_new_values(const h5q_object *dataset, uint64_t *printed, h5q_error *error) {
    enum { STEP = 1024 };
    double values[STEP];
    for (uint64_t length = h5q_describe(dataset)->shape->elements; *printed < length;) {
        h5q_range range = {*printed, 1, length - *printed < STEP ? length - *printed : STEP, 1};
        if (h5q_read(dataset, &range, H5Q_FLOAT64, values, sizeof values, error) != H5Q_OK) return false;
        for (uint64_t i = 0; i < range.count; i++) printf("%g ", values[i]);
        *printed += range.count;
    }
    putchar('\n');
    return fflush(stdout) == 0;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: follow_writer FILE DATASET\n", stderr);
        return EXIT_FAILURE;
    }
    h5q_error error;
    h5q_options options = {.size = sizeof options, .follow_writer = true};
    h5q_file *file = h5q_open(argv[1], &options, &error);
    h5q_object *dataset = file ? h5q_open_object(file, argv[2], &error) : NULL;
    const h5q_shape *shape = dataset ? h5q_describe(dataset)->shape : NULL;
    bool fits = shape && shape->rank == 1;
    if (dataset && !fits) fprintf(stderr, "%s is not a dataset of one dimension\n", argv[2]);

    char line[100];
    uint64_t printed = 0;
    while (fits && dataset && print_new_values(dataset, &printed, &error) &&
           fgets(line, sizeof line, stdin)) {
        h5q_object *fresh = h5q_refresh(dataset, &error);
        h5q_close_object(dataset);
        dataset = fresh;
    }
    if (error.cause == H5Q_CAUSE_FILE_CHANGED)
        fprintf(stderr, "%s is gone\n", argv[2]);
    else if (error.code != H5Q_OK)
        fprintf(stderr, "%s: %s\n", argv[1], error.what);
    h5q_close_object(dataset);
    h5q_close(file);
    return fits && error.code == H5Q_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
