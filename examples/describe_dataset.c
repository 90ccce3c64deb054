/* Print NumPy's name for a dataset's type, and the size of each file that holds its values:
 *     describe_dataset FILE PATH */
#include <h5quill_toolkit.h>

#include <inttypes.h>
#include <stdio.h>

static bool print_file(void *context, const h5q_holding_file *file) {
    (void)context;
    printf("in a file of %" PRIu64 " bytes\n", file->size);
    return true;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: describe_dataset FILE PATH\n");
        return 2;
    }
    h5q_error error;
    h5q_file *file = h5q_open(argv[1], NULL, &error);
    h5q_object *dataset = file ? h5q_open_object(file, argv[2], &error) : NULL;
    if (dataset && h5q_describe(dataset)->type) {
        h5q_numpy_type number = h5q_numpy_type_of(h5q_describe(dataset)->type);
        if (number.size) printf("%c%zu\n", number.kind, number.size);
    }
    bool is_done = dataset && h5q_each_holding_file(dataset, print_file, NULL, &error) == H5Q_OK;
    if (!is_done) {
        h5q_hide_secrets(argv[1]);
        fprintf(stderr, "%s: %s\n", argv[1], error.what);
    }
    h5q_close_object(dataset);
    h5q_close(file);
    return is_done ? 0 : 1;
}
