/* Compare two files or folders, allowing for rounding, and count the values that differ.
 *
 *     compare_files A B [PATH [PATH_IN_B]] */
#include <h5quill_toolkit.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc < 3 || argc > 5) {
        fputs("usage: compare_files A B [PATH [PATH_IN_B]]\n", stderr);
        return EXIT_FAILURE;
    }
    h5q_compare_options options = {.size = sizeof options,
                                   .relative = 1e-6,
                                   .ignore_attributes = (const char *[]){"date", NULL},
                                   .path = argc > 3 ? argv[3] : NULL,
                                   .path_in_b = argc > 4 ? argv[4] : NULL};
    h5q_error error;
    h5q_comparison *result = h5q_compare_files(argv[1], argv[2], &options, &error);
    if (!result) {
        fprintf(stderr, "%s\n", error.what);
        return EXIT_FAILURE;
    }
    fputs(result->messages, stderr);
    uint64_t values = 0;
    for (size_t i = 0; i < result->difference_count; i++) values += result->differences[i]->count;
    if (result->equal)
        puts("equal");
    else
        printf("%s%" PRIu64 " values differ\n", result->text, values);
    int status = result->equal ? EXIT_SUCCESS : EXIT_FAILURE;
    h5q_free_comparison(result);
    return status;
}
