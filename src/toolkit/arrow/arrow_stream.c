/* The stream: it reads each dataset in blocks of whole chunks, and cuts the rows into batches by their size.
 *
 * Blocks and batches are apart, since datasets differ in their chunks, and since the size of a row with
 * variable-length values is known only once it is read. */
#include "core/base/checked.h"
#include "core/model/options.h"
#include "core/model/vlen_walk.h"
#include "core/type/variable_bytes.h"
#include "h5quill_edit.h"
#include "toolkit/arrow/arrow_column.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_BATCH_BYTES = 16 << 20,
    MAX_ROWS_AT_ONCE = 4096,    /* so that stored rows stay in the processor's cache for all their columns */
    MAX_BLOCK_BYTES = 256 << 20 /* of all datasets together; beyond it, chunks are decoded more than once */
};

/* A dataset, which any number of columns draw on. */
typedef struct {
    h5q_object *dataset; /* the stream's own handle */
    const h5q_info *info;
    h5q_snapshot opened; /* the stream keeps this shape if an editor resizes the dataset */
    const char *name;    /* of its first input, for messages */
    h5q_compiled_type *type;
    h5q_heap *heap;
    uint64_t row_elements, row_bytes;
    uint64_t block_rows; /* to read at once */
    bool may_be_missing;
    h5q_buffer block, missing;
    uint64_t block_start, block_end; /* the rows that it holds */
} source;

typedef struct {
    h5q_arena arena;
    source *sources;
    size_t source_count;
    arrow_column root;       /* a struct of the columns */
    source **column_sources; /* for each of them */
    uint64_t row_count, next_row;
    uint64_t batch_bytes, batch_rows;
    h5q_error error; /* once it is set, the stream is over */
} table_reader;

/* ---- Planning ---- */

static uint64_t count_rows(const h5q_shape *shape) {
    return shape->rank ? shape->dims[0] : shape->elements;
}

static unsigned row_rank(const h5q_shape *shape) {
    return shape->rank ? shape->rank - 1 : 0;
}

static const uint64_t *row_dims(const h5q_shape *shape) {
    return shape->rank ? shape->dims + 1 : NULL;
}

static source *find_source(table_reader *reader, const h5q_column *input, h5q_error *err) {
    for (size_t i = reader->source_count; i-- > 0;)
        if (reader->sources[i].dataset == input->array) return &reader->sources[i];

    const h5q_info *info = h5q_describe(input->array);
    source *s = &reader->sources[reader->source_count++];
    const h5q_meaning *meaning = h5q_describe_decoded(input->array);
    *s = (source){.dataset = h5q_retain_object(input->array),
                  .info = info,
                  .may_be_missing = meaning && meaning->may_be_missing};
    h5q_take_snapshot(input->array, &s->opened);
    const h5q_shape *shape = &s->opened.shape;
    s->row_elements = h5q_product(row_dims(shape), row_rank(shape));
    s->row_bytes = h5q_mul(s->row_elements, info->type->size);
    if (s == reader->sources) reader->row_count = count_rows(shape);

    if (count_rows(shape) != reader->row_count)
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "it has %" PRIu64 " rows, but \"%s\" has %" PRIu64,
                      count_rows(shape), reader->sources->name, reader->row_count);
    if (s->row_bytes > ARROW_MAX_BYTES)
        h5q_set_error(err, H5Q_LIMIT, H5Q_NO_ADDRESS, "one row is larger than Arrow allows");
    s->name = h5q_arena_copy(&reader->arena, input->name, strlen(input->name), err);
    s->type = h5q_compile_type(info->type, err);
    return h5q_ok(err) ? s : NULL;
}

static bool add_column(table_reader *reader, const arrow_planner *planner, source *s, const char *name,
                       const h5q_part *part, h5q_error *err) {
    size_t index = reader->root.child_count++;
    arrow_column *column = &reader->root.children[index];
    reader->column_sources[index] = s;
    const h5q_shape *shape = &s->opened.shape;
    const char *own_name = h5q_arena_copy(&reader->arena, name, strlen(name), err);
    arrow_stored row = {part, row_rank(shape), row_dims(shape), s->info->type->size};
    column->offset = part->offset;
    return own_name && h5q_arrow_plan_column(planner, column, own_name, row, err);
}

static bool is_spread(const h5q_column *input) {
    return input->spreads && !input->member && h5q_describe(input->array)->type->type_class == H5Q_COMPOUND;
}

static bool add_input(table_reader *reader, const arrow_planner *planner, const h5q_column *input,
                      h5q_error *err) {
    source *s = find_source(reader, input, err);
    if (!s) return false;
    const h5q_part *root = s->type->root;
    if (is_spread(input)) {
        for (size_t i = 0; i < root->child_count; i++)
            if (!add_column(reader, planner, s, root->children[i].name, &root->children[i], err))
                return false;
        return true;
    }
    if (!input->member) return add_column(reader, planner, s, input->name, root, err);

    bool is_compound = root->type->type_class == H5Q_COMPOUND;
    const h5q_part *member = is_compound ? h5q_child_named(root, input->member, 0) : NULL;
    if (!member) return h5q_fail(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "the dataset has no such member");
    return add_column(reader, planner, s, input->name, member, err);
}

static void size_blocks(table_reader *reader) {
    uint64_t row_bytes = 0;
    for (size_t i = 0; i < reader->source_count; i++) row_bytes += h5q_max(reader->sources[i].row_bytes, 1);
    row_bytes = h5q_max(row_bytes, 1);
    reader->batch_rows = h5q_max(reader->batch_bytes / row_bytes, 1);
    uint64_t most_rows = h5q_max(MAX_BLOCK_BYTES / row_bytes, reader->batch_rows);

    for (size_t i = 0; i < reader->source_count; i++) {
        source *s = &reader->sources[i];
        bool is_chunked = s->info->storage->layout == H5Q_CHUNKED && s->info->shape->rank > 0;
        uint64_t chunk_rows = is_chunked ? s->info->storage->chunk_dims[0] : 1;
        s->block_rows = h5q_min(h5q_round_up(reader->batch_rows, chunk_rows), most_rows);
    }
}

static bool plan_table(table_reader *reader, const h5q_column *inputs, size_t count, bool binary_strings,
                       h5q_error *err) {
    size_t column_count = 0;
    for (size_t i = 0; i < count; i++) {
        const h5q_info *info = h5q_describe(inputs[i].array);
        if (!inputs[i].name) return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "column %zu has no name", i);
        if (!info->shape)
            return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "\"%s\" is not a dataset", inputs[i].name);
        column_count += is_spread(&inputs[i]) ? info->type->member_count : 1;
    }
    reader->root = (arrow_column){.layout = ARROW_STRUCT, .name = "", .format = "+s"};
    reader->root.children = h5q_arena_array(&reader->arena, column_count, sizeof(arrow_column), err);
    reader->column_sources = h5q_arena_array(&reader->arena, column_count, sizeof(source *), err);
    reader->sources = h5q_arena_array(&reader->arena, count, sizeof(source), err);
    if (!h5q_ok(err)) return false;

    arrow_planner planner = {&reader->arena, binary_strings};
    for (size_t i = 0; i < count; i++) {
        if (add_input(reader, &planner, &inputs[i], err)) continue;
        h5q_explain(err, "\"%s\"", inputs[i].name);
        return false;
    }
    size_blocks(reader);
    return true;
}

/* ---- Reading ---- */

static bool read_block(source *s, uint64_t first_row, uint64_t row_count, h5q_error *err) {
    const h5q_shape *shape = &s->opened.shape;
    h5q_axis axes[H5Q_MAX_RANK];
    for (unsigned d = 0; d < shape->rank; d++) axes[d] = (h5q_axis){.range = {0, 1, shape->dims[d], 1}};
    uint64_t rows = h5q_min(s->block_rows, row_count - first_row);
    axes[0] = (h5q_axis){.range = {first_row, 1, rows, 1}};
    h5q_selection selection = {.size = sizeof selection, .axes = shape->rank ? axes : NULL};

    h5q_destination to = {.size = sizeof to, .buffer_size = rows * s->row_bytes};
    to.buffer = h5q_buffer_reserve(&s->block, h5q_max(to.buffer_size, 1), err);
    if (s->may_be_missing)
        to.missing = h5q_buffer_reserve(&s->missing, h5q_max(rows * s->row_elements, 1), err);
    if (!h5q_ok(err)) return false;
    if (to.buffer_size && h5q_read_into(s->dataset, &selection, &to, err) != H5Q_OK) return false;
    s->block_start = first_row;
    s->block_end = first_row + rows;
    return true;
}

static const uint8_t *row_at(const source *s, uint64_t row) {
    return s->block.data + (row - s->block_start) * s->row_bytes;
}

/* Lower `*rows` to those from `first_row` whose variable-length values take about `bytes`. */
static bool limit_variable_rows(source *s, uint64_t first_row, uint64_t bytes, uint64_t *rows,
                                h5q_error *err) {
    const h5q_type *type = s->info->type;
    const uint8_t *elements = row_at(s, first_row);
    uint64_t fitting = h5q_count_within(type, elements, *rows * s->row_elements, bytes) / s->row_elements;
    if (fitting == 0 && h5q_count_within(type, elements, s->row_elements, ARROW_MAX_BYTES) < s->row_elements)
        return h5q_fail(err, H5Q_LIMIT, H5Q_NO_ADDRESS, "one row is larger than Arrow allows");
    *rows = h5q_max(fitting, 1);
    if (!s->type->root->can_multiply) return true;

    /* Values within values do not show their size beforehand. */
    *rows = 1;
    for (uint64_t i = 0; i < s->row_elements; i++)
        if (!h5q_check_element_size(s->heap, s->dataset, s->type->root, elements + i * type->size, err))
            return false;
    return true;
}

/* Have the source hold the next row, and lower `*rows` to what it can give at once. */
static bool prepare_rows(const table_reader *reader, source *s, uint64_t *rows, h5q_error *err) {
    if (reader->next_row == s->block_end && !read_block(s, reader->next_row, reader->row_count, err))
        return false;
    *rows = h5q_min(*rows, s->block_end - reader->next_row);
    if (!s->heap) s->heap = h5q_open_heap(s->info->file, err);
    if (!s->heap) return false;
    if (!s->info->type->indirect || s->row_elements == 0) return true;
    return limit_variable_rows(s, reader->next_row, reader->batch_bytes / reader->source_count, rows, err);
}

static bool append_column(arrow_appender *appender, arrow_column *column, const source *s, uint64_t first_row,
                          uint64_t rows, h5q_error *err) {
    if (!h5q_arrow_append(appender, column, (h5q_strided){row_at(s, first_row), s->row_bytes, rows}, err))
        return false;
    if (!s->may_be_missing || !s->row_elements) return true;
    /* It is elements that are missing, and they lie within a list for each further dimension. */
    for (unsigned d = 0; d < row_rank(s->info->shape); d++) column = column->children;
    const uint8_t *missing = s->missing.data + (first_row - s->block_start) * s->row_elements;
    return h5q_arrow_append_nulls(appender, column, missing, rows * s->row_elements, err);
}

/* Add at least one row to the batch. */
static bool append_rows(table_reader *reader, arrow_appender *appender, h5q_error *err) {
    uint64_t rows = h5q_min(reader->batch_rows - reader->root.length, MAX_ROWS_AT_ONCE);
    for (size_t i = 0; i < reader->source_count; i++) {
        if (prepare_rows(reader, &reader->sources[i], &rows, err)) continue;
        h5q_explain(err, "\"%s\"", reader->sources[i].name);
        return false;
    }
    for (size_t i = 0; i < reader->root.child_count; i++) {
        arrow_column *column = &reader->root.children[i];
        const source *s = reader->column_sources[i];
        appender->dataset = s->dataset;
        appender->heap = s->heap;
        if (append_column(appender, column, s, reader->next_row, rows, err)) continue;
        h5q_explain(err, "column \"%s\", rows %" PRIu64 " to %" PRIu64, column->name, reader->next_row,
                    reader->next_row + rows - 1);
        return false;
    }
    reader->next_row += rows;
    reader->root.length += rows;
    return true;
}

/* ---- The stream's calls ---- */

static int error_number(const h5q_error *error) {
    switch (error->code) {
    case H5Q_OK: return 0;
    case H5Q_NOMEM: return ENOMEM;
    case H5Q_INVALID:
    case H5Q_RANGE: return EINVAL;
    default: return EIO;
    }
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    table_reader *reader = stream->private_data;
    if (h5q_ok(&reader->error)) h5q_arrow_export_schema(&reader->root, schema, &reader->error);
    return error_number(&reader->error);
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *batch) {
    table_reader *reader = stream->private_data;
    h5q_error *err = &reader->error;
    arrow_appender appender = {0};
    batch->release = NULL;
    while (h5q_ok(err) && reader->next_row < reader->row_count && reader->root.length < reader->batch_rows &&
           appender.bytes < reader->batch_bytes)
        append_rows(reader, &appender, err);
    if (h5q_ok(err) && reader->root.length > 0) h5q_arrow_export_array(&reader->root, batch, err);
    return error_number(err);
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    const table_reader *reader = stream->private_data;
    return h5q_ok(&reader->error) ? NULL : reader->error.what;
}

static void free_reader(table_reader *reader) {
    h5q_arrow_discard_values(&reader->root);
    for (size_t i = 0; i < reader->source_count; i++) {
        h5q_close_heap(reader->sources[i].heap);
        h5q_buffer_free(&reader->sources[i].block);
        h5q_buffer_free(&reader->sources[i].missing);
        free(reader->sources[i].type);
        h5q_close_object(reader->sources[i].dataset);
    }
    h5q_arena_free(&reader->arena);
    free(reader);
}

static void release_stream(struct ArrowArrayStream *stream) {
    free_reader(stream->private_data);
    stream->release = NULL;
}

h5q_status h5q_open_arrow_stream(const h5q_column *columns, size_t count, const h5q_arrow_options *options,
                                 struct ArrowArrayStream *stream, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_arrow_options full;
    if (!h5q_copy_sized(options, &full, sizeof full, err)) return err->code;
    table_reader *reader = h5q_alloc_zeroed(1, sizeof *reader, err);
    if (!reader) return err->code;
    reader->arena.budget = UINT64_MAX;
    reader->batch_bytes = full.batch_bytes ? full.batch_bytes : DEFAULT_BATCH_BYTES;
    h5q_clear(&reader->error);
    if (plan_table(reader, columns, count, full.binary_strings, err))
        *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, reader};
    else
        free_reader(reader);
    return err->code;
}
