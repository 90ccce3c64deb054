/* Print two members of a table, the first a string of any kind and the second a number.
 *
 *     read_table FILE DATASET TEXT_MEMBER NUMBER_MEMBER */
#include <h5quill.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    h5q_text text;
    double number;
} row;

/* The heap holds the strings until its next use. */
static bool print_table(const h5q_object *table, char **members, h5q_heap *heap, h5q_error *error) {
    const h5q_shape *shape = h5q_describe(table)->shape; /* NULL for a group, which h5q_read_into refuses */
    size_t count = shape ? shape->elements : 0;
    row *rows = calloc(count + 1, sizeof *rows);
    const h5q_field fields[] = {{members[0], H5Q_TEXT, offsetof(row, text)},
                                {members[1], H5Q_FLOAT64, offsetof(row, number)}};
    h5q_destination to = {.size = sizeof to,
                          .buffer = rows,
                          .buffer_size = rows ? count * sizeof *rows : 0,
                          .fields = fields,
                          .field_count = 2,
                          .record_size = sizeof *rows,
                          .heap = heap};
    bool is_read = h5q_read_into(table, NULL, &to, error) == H5Q_OK;
    for (size_t i = 0; is_read && rows && i < count; i++)
        printf("%s %g\n", rows[i].text.bytes, rows[i].number);
    free(rows);
    return is_read;
}

int main(int argc, char **argv) {
    if (argc != 5) {
        fputs("usage: read_table FILE DATASET TEXT_MEMBER NUMBER_MEMBER\n", stderr);
        return EXIT_FAILURE;
    }
    h5q_error error;
    h5q_file *file = h5q_open(argv[1], NULL, &error);
    h5q_object *table = file ? h5q_open_object(file, argv[2], &error) : NULL;
    h5q_heap *heap = table ? h5q_open_heap(file, &error) : NULL;
    bool printed = heap && print_table(table, argv + 3, heap, &error);
    if (!printed) fprintf(stderr, "%s: %s\n", argv[1], error.what);
    h5q_close_heap(heap);
    h5q_close_object(table);
    h5q_close(file);
    return printed ? EXIT_SUCCESS : EXIT_FAILURE;
}
