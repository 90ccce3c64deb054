/* Print the references with which Zarr and xarray read a file in place, once it is at a URL.
 *
 *     zarr_references FILE URL */
#include <h5quill_toolkit.h>

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: zarr_references FILE URL\n", stderr);
        return EXIT_FAILURE;
    }
    h5q_zarr_options options = {.size = sizeof options, .url = argv[2]};
    h5q_error error;
    h5q_file *file = h5q_open(argv[1], NULL, &error);
    h5q_object *root = file ? h5q_open_object(file, "/", &error) : NULL;
    char *json = root ? h5q_zarr_references(root, &options, &error) : NULL;
    bool is_printed = json && fputs(json, stdout) != EOF;
    if (!json) fprintf(stderr, "%s: %s\n", argv[1], error.what);
    free(json);
    h5q_close_object(root);
    h5q_close(file);
    return is_printed ? EXIT_SUCCESS : EXIT_FAILURE;
}
