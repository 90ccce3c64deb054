/* Stream a decoded array through Arrow's C interface, and print its columns and the size of each batch. A
 * real program would hand the stream to DuckDB, nanoarrow or Arrow C++.
 *
 *     arrow_stream FILE PATH */
#include <h5quill_toolkit.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool consume(struct ArrowArrayStream *stream) {
    struct ArrowSchema schema;
    if (stream->get_schema(stream, &schema) != 0) return false;
    for (int64_t i = 0; i < schema.n_children; i++)
        printf("%s: %s\n", schema.children[i]->name, schema.children[i]->format);
    schema.release(&schema);

    struct ArrowArray batch;
    while (stream->get_next(stream, &batch) == 0) {
        if (!batch.release) return true;
        int64_t nulls = 0;
        for (int64_t i = 0; i < batch.n_children; i++) nulls += batch.children[i]->null_count;
        printf("%" PRId64 " rows, %" PRId64 " null\n", batch.length, nulls);
        batch.release(&batch);
    }
    return false;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: arrow_stream FILE PATH\n", stderr);
        return EXIT_FAILURE;
    }
    h5q_error error;
    h5q_file *file = h5q_open(argv[1], NULL, &error);
    h5q_object *array = file ? h5q_open_decoded(file, argv[2], NULL, &error) : NULL;
    h5q_column column = {.array = array, .name = "values", .spreads = true};
    struct ArrowArrayStream stream;
    bool is_open = array && h5q_open_arrow_stream(&column, 1, NULL, &stream, &error) == H5Q_OK;
    h5q_close_object(array);

    bool is_consumed = is_open && consume(&stream);
    if (!is_consumed)
        fprintf(stderr, "%s: %s\n", argv[1], is_open ? stream.get_last_error(&stream) : error.what);
    if (is_open) stream.release(&stream);
    h5q_close(file);
    return is_consumed ? EXIT_SUCCESS : EXIT_FAILURE;
}
