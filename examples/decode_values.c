/* Print a list of numbers as its writer meant it, each after its label if it has one.
 *
 *     decode_values FILE PATH */
#include <h5quill_toolkit.h>

#include <stdio.h>
#include <stdlib.h>

enum { MOST = 1000 };

static bool print_values(const h5q_object *array, h5q_heap *heap, h5q_error *error) {
    const h5q_meaning *meaning = h5q_describe_decoded(array);
    double values[MOST];
    uint8_t missing[MOST];
    h5q_destination numbers = {.size = sizeof numbers,
                               .buffer = values,
                               .buffer_size = sizeof values,
                               .as = H5Q_FLOAT64,
                               .missing = missing};
    if (h5q_read_into(array, NULL, &numbers, error) != H5Q_OK) return false;

    /* Times are strings by default, as names are. */
    h5q_text texts[MOST];
    h5q_destination strings = {
        .size = sizeof strings, .buffer = texts, .buffer_size = sizeof texts, .as = H5Q_TEXT, .heap = heap};
    h5q_object *labels = meaning->shape->rank == 1 ? h5q_open_decoded_labels(array, 0, NULL) : NULL;
    bool has_labels =
        labels && meaning->labels->rank == 1 && h5q_read_into(labels, NULL, &strings, NULL) == H5Q_OK;
    h5q_close_object(labels);

    for (size_t i = 0; i < meaning->shape->elements; i++) {
        if (has_labels) printf("%s ", texts[i].bytes);
        if (missing[i])
            puts("missing");
        else
            printf("%g %s\n", values[i], meaning->units ? meaning->units : "");
    }
    return true;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: decode_values FILE PATH\n", stderr);
        return EXIT_FAILURE;
    }
    h5q_error error;
    h5q_file *file = h5q_open(argv[1], NULL, &error);
    h5q_heap *heap = file ? h5q_open_heap(file, &error) : NULL;
    h5q_object *array = heap ? h5q_open_decoded(file, argv[2], NULL, &error) : NULL;
    bool printed = array && print_values(array, heap, &error);
    if (!printed) fprintf(stderr, "%s: %s\n", argv[1], error.what);
    h5q_close_object(array);
    h5q_close_heap(heap);
    h5q_close(file);
    return printed ? EXIT_SUCCESS : EXIT_FAILURE;
}
