/* The Arrow stream, read by a small consumer that knows only Arrow's specification. */
#include "testing.h"

#include "h5quill_toolkit.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { TEXT_SIZE = 1024 };

static h5q_file *file;

static int open_tables(void **state __attribute__((unused))) {
    file = open_fixture("tables.h5", NULL);
    return 0;
}

static int close_tables(void **state __attribute__((unused))) {
    h5q_close(file);
    return 0;
}

/* ---- The consumer ---- */

static void print_type(FILE *out, const struct ArrowSchema *schema) {
    fprintf(out, "%s=%s", schema->name, schema->format);
    if (schema->dictionary) fprintf(out, "/%s", schema->dictionary->format);
    for (int64_t i = 0; i < schema->n_children; i++) {
        fputc(i ? ' ' : '(', out);
        print_type(out, schema->children[i]);
    }
    if (schema->n_children) fputc(')', out);
}

static bool bit_at(const void *bits, int64_t index) {
    return ((const uint8_t *)bits)[index / 8] >> index % 8 & 1;
}

static void print_value(FILE *out, const struct ArrowSchema *schema, const struct ArrowArray *array,
                        int64_t row);

static void print_container(FILE *out, const struct ArrowSchema *schema, const struct ArrowArray *array,
                            int64_t row) {
    bool is_struct = schema->format[1] == 's';
    int64_t first = 0, end = schema->n_children, size;
    if (schema->format[1] == 'l') {
        first = ((const int32_t *)array->buffers[1])[row];
        end = ((const int32_t *)array->buffers[1])[row + 1];
    } else if (sscanf(schema->format, "+w:%" SCNd64, &size) == 1) {
        first = row * size;
        end = first + size;
    }
    fputc(is_struct ? '{' : '[', out);
    for (int64_t i = first; i < end; i++) {
        if (i > first) fputc(' ', out);
        int64_t child = is_struct ? i : 0;
        print_value(out, schema->children[child], array->children[child], is_struct ? row : i);
    }
    fputc(is_struct ? '}' : ']', out);
}

static void print_value(FILE *out, const struct ArrowSchema *schema, const struct ArrowArray *array,
                        int64_t row) {
    assert_in_range(row, 0, array->length - 1);
    if (array->null_count && !bit_at(array->buffers[0], row)) {
        fputs("null", out);
        return;
    }
    if (schema->format[0] == '+') {
        print_container(out, schema, array, row);
        return;
    }
    const void *data = array->buffers[1];
    const int32_t *int32 = data;
    int size;
    if (schema->dictionary)
        print_value(out, schema->dictionary, array->dictionary, int32[row]);
    else if (sscanf(schema->format, "w:%d", &size) == 1)
        fprintf(out, "%.*s", size, (const char *)data + row * size);
    else
        switch (schema->format[0]) {
        case 'b': fputs(bit_at(data, row) ? "true" : "false", out); break;
        case 'c': fprintf(out, "%d", ((const int8_t *)data)[row]); break;
        case 'S': fprintf(out, "%d", ((const uint16_t *)data)[row]); break;
        case 'i': fprintf(out, "%d", int32[row]); break;
        case 't':
        case 'l': fprintf(out, "%" PRId64, ((const int64_t *)data)[row]); break;
        case 'f': fprintf(out, "%g", ((const float *)data)[row]); break;
        case 'g': fprintf(out, "%g", ((const double *)data)[row]); break;
        case 'z':
        case 'u':
            fprintf(out, "'%.*s'", int32[row + 1] - int32[row], (const char *)array->buffers[2] + int32[row]);
            break;
        default: fail_msg("format %s", schema->format);
        }
}

typedef struct {
    const h5q_column *inputs;
    size_t input_count;
    bool binary_strings;
    uint64_t batch_bytes;
} table_case;

static bool open_stream(const table_case *table, struct ArrowArrayStream *stream, h5q_error *error) {
    h5q_arrow_options options = {sizeof options, table->binary_strings, table->batch_bytes};
    return h5q_open_arrow_stream(table->inputs, table->input_count, &options, stream, error) == H5Q_OK;
}

/* The schema, then the rows or the error that ended them. */
static void assert_table(const table_case *table, const char *expected) {
    struct ArrowArrayStream stream;
    h5q_error error;
    if (!open_stream(table, &stream, &error)) {
        assert_string_equal(error.what, expected);
        return;
    }
    char text[TEXT_SIZE] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    struct ArrowSchema schema;
    assert_int_equal(stream.get_schema(&stream, &schema), 0);
    print_type(out, &schema);
    struct ArrowArray batch;
    while (stream.get_next(&stream, &batch) == 0 && batch.release) {
        for (int64_t row = 0; row < batch.length; row++) print_value(out, &schema, &batch, row);
        batch.release(&batch);
    }
    if (stream.get_last_error(&stream)) fputs(stream.get_last_error(&stream), out);
    schema.release(&schema);
    stream.release(&stream);
    fclose(out);
    assert_string_equal(text, expected);
}

/* The result must not depend on where the batches end. */
static void assert_dataset(const char *name, const char *expected) {
    h5q_object *dataset = open_object(file, name);
    h5q_column input = {.array = dataset, .name = name, .spreads = true};
    assert_table(&(table_case){.inputs = &input, .input_count = 1}, expected);
    assert_table(&(table_case){.inputs = &input, .input_count = 1, .batch_bytes = 1}, expected);
    h5q_close_object(dataset);
}

/* ---- The tests ---- */

TEST(members_become_columns_of_their_own_types) {
    assert_dataset("rows", "=+s(id=S name=u code=u good=b colour=i/u at=+s(x=f y=g) "
                           "grid=+w:2(item=+w:2(item=c)) hits=+l(item=i))"
                           "{1 'é' 'abc' true 'red' {0.5 2} [[1 2] [3 4]] [7 8]}"
                           "{2 '' 'd' false '9' {1.5 3} [[5 6] [7 8]] []}"
                           "{3 'z' '' true 'green' {2.5 4} [[0 0] [0 1]] [9]}");
    assert_dataset("opaque", "=+s(opaque=w:2){ab}{cd}");
    assert_dataset("times", "=+s(times=tsm:){5}{null}");
    assert_dataset("targets", "=+s(targets=u){'/matrix'}{null}");
}

TEST(a_row_is_a_step_along_the_first_dimension) {
    assert_dataset("matrix", "=+s(matrix=+w:2(item=c)){[0 1]}{[2 3]}{[4 5]}");
    assert_dataset("positions", "=+s(x=+w:2(item=f) y=+w:2(item=g)){[1 3] [2 4]}{[5 7] [6 8]}");
    assert_dataset("scalar", "=+s(scalar=l){5}");
    assert_dataset("null", "=+s(null=i)");
    assert_dataset("hollow", "=+s(hollow=+w:0(item=c)){[]}{[]}");
}

TEST(columns_may_be_datasets_and_members) {
    h5q_object *rows = open_object(file, "rows"), *matrix = open_object(file, "matrix");
    h5q_column inputs[] = {{.array = rows, .name = "a", .member = "at"},
                           {.array = matrix, .name = "b"},
                           {.array = rows, .name = "c", .member = "id"}};
    table_case table = {.inputs = inputs, .input_count = 3};
    assert_table(&table, "=+s(a=+s(x=f y=g) b=+w:2(item=c) c=S)"
                         "{{0.5 2} [0 1] 1}{{1.5 3} [2 3] 2}{{2.5 4} [4 5] 3}");
    inputs[2].member = "absent";
    assert_table(&table, "\"c\": the dataset has no such member");

    h5q_object *count = open_object(file, "count"), *root = open_object(file, "/");
    inputs[1].array = count;
    assert_table(&table, "\"b\": it has 1000 rows, but \"a\" has 3");
    inputs[1].array = root;
    assert_table(&table, "\"b\" is not a dataset");
    h5q_close_object(root);
    h5q_close_object(count);
    h5q_close_object(matrix);
    h5q_close_object(rows);
}

TEST(what_arrow_cannot_hold_is_refused) {
    assert_dataset("regions", "\"regions\": a region reference has no Arrow type");
    assert_dataset("wide", "\"wide\": one row is larger than Arrow allows");

    h5q_object *latin = open_object(file, "latin");
    table_case table = {.inputs = &(h5q_column){.array = latin, .name = "s"}, .input_count = 1};
    assert_table(&table,
                 "=+s(s=u)column \"s\", rows 0 to 1: a string is not UTF-8; ask for binary strings to "
                 "get its bytes");
    table.binary_strings = true;
    assert_table(&table, "=+s(s=z){'ok'}{'\260C'}");
    h5q_close_object(latin);
}

TEST(damage_ends_the_stream_for_good) {
    h5q_object *broken = open_object(file, "broken");
    table_case table = {
        .inputs = &(h5q_column){.array = broken, .name = "b"}, .input_count = 1, .batch_bytes = 8};
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    h5q_error error;
    assert_true(open_stream(&table, &stream, &error));
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    assert_int_equal(batch.length, 2);
    batch.release(&batch);
    assert_int_equal(stream.get_next(&stream, &batch), EIO);
    assert_int_equal(stream.get_next(&stream, &batch), EIO);
    assert_non_null(strstr(stream.get_last_error(&stream), "\"b\": "));
    stream.release(&stream);
    h5q_close_object(broken);
}

TEST(batches_keep_to_their_size_across_unlike_chunks) {
    enum { BATCH_BYTES = 2000 };
    h5q_object *count = open_object(file, "count"), *words = open_object(file, "words");
    h5q_column inputs[] = {{.array = count, .name = "count"}, {.array = words, .name = "words"}};
    table_case table = {.inputs = inputs, .input_count = 2, .batch_bytes = BATCH_BYTES};
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    h5q_error error;
    assert_true(open_stream(&table, &stream, &error));
    int32_t next = 0;
    while (stream.get_next(&stream, &batch) == 0 && batch.release) {
        const int32_t *numbers = batch.children[0]->buffers[1], *offsets = batch.children[1]->buffers[1];
        assert_in_range(8 * batch.length + offsets[batch.length], 1, BATCH_BYTES);
        for (int64_t row = 0; row < batch.length; row++, next++) {
            assert_int_equal(numbers[row], next);
            assert_int_equal(offsets[row + 1] - offsets[row], next % 7);
        }
        batch.release(&batch);
    }
    assert_int_equal(next, 1000);
    stream.release(&stream);
    h5q_close_object(count);
    h5q_close_object(words);
}

TEST(a_column_outlives_its_dataset_its_batch_and_its_stream) {
    h5q_object *rows = open_object(file, "rows");
    table_case table = {.inputs = &(h5q_column){.array = rows, .name = "", .spreads = true},
                        .input_count = 1};
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    h5q_error error;
    assert_true(open_stream(&table, &stream, &error));
    h5q_close_object(rows);
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    stream.release(&stream);

    struct ArrowArray codes = *batch.children[2];
    batch.children[2]->release = NULL;
    batch.release(&batch);
    assert_memory_equal(codes.buffers[2], "abcd", 4);
    codes.release(&codes);
    assert_null(codes.release);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_become_columns_of_their_own_types),
        cmocka_unit_test(a_row_is_a_step_along_the_first_dimension),
        cmocka_unit_test(columns_may_be_datasets_and_members),
        cmocka_unit_test(what_arrow_cannot_hold_is_refused),
        cmocka_unit_test(damage_ends_the_stream_for_good),
        cmocka_unit_test(batches_keep_to_their_size_across_unlike_chunks),
        cmocka_unit_test(a_column_outlives_its_dataset_its_batch_and_its_stream),
    };
    return cmocka_run_group_tests(tests, open_tables, close_tables);
}
