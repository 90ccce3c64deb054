/* Make a compressed copy of a file, without the objects that fit some globs.
 *
 *     compress_file IN OUT [GLOB...] */
#include <h5quill_toolkit.h>

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: compress_file IN OUT [GLOB...]\n", stderr);
        return EXIT_FAILURE;
    }
    /* NULL ends a list, as it ends argv. */
    h5q_repack_options options = {
        .size = sizeof options, .compress = "shuffle+gzip", .exclude = (const char *const *)argv + 3};
    h5q_error error;
    h5q_file *file = h5q_open(argv[1], NULL, &error);
    bool is_copied = file && h5q_repack(file, argv[2], &options, &error) == H5Q_OK;
    if (!is_copied) fprintf(stderr, "%s: %s\n", argv[1], error.what);
    h5q_close(file);
    return is_copied ? EXIT_SUCCESS : EXIT_FAILURE;
}
