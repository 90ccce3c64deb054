/* Save a compressed dataset with a units attribute, in a new file or in one that exists.
 *
 *     save_dataset FILE PATH */
#include <h5quill_edit.h>

#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 200, COLUMNS = 300 };

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: save_dataset FILE PATH\n", stderr);
        return EXIT_FAILURE;
    }
    static float depth[ROWS][COLUMNS];
    for (int y = 0; y < ROWS; y++)
        for (int x = 0; x < COLUMNS; x++) depth[y][x] = (float)(x + y) / 2;
    const h5q_shape shape = {.rank = 2, .dims = (uint64_t[]){ROWS, COLUMNS}};

    h5q_error error;
    h5q_file *file = h5q_edit(argv[1], H5Q_EDIT_OR_CREATE, NULL, &error);
    h5q_object *dataset =
        file ? h5q_make_dataset(h5q_root(file), argv[2], h5q_type_of(H5Q_FLOAT32), &shape, "gzip", &error)
             : NULL;
    bool is_written = dataset &&
                      h5q_write(dataset, NULL, H5Q_FLOAT32, depth, sizeof depth, &error) == H5Q_OK &&
                      h5q_set_string_attribute(dataset, "units", "m", &error) == H5Q_OK;
    h5q_close_object(dataset);
    if (is_written && h5q_commit_and_close(file, &error) == H5Q_OK) return EXIT_SUCCESS;

    fprintf(stderr, "%s: %s\n", argv[1], error.what);
    if (file && !is_written) {
        h5q_abandon(file, NULL);
        h5q_close(file);
    }
    return EXIT_FAILURE;
}
