/* Handing a column's type and values to an Arrow consumer.
 *
 * A consumer may move a child out of its parent and release the two apart, so each node owns its memory. */
#include "toolkit/arrow/arrow_column.h"

#include <stdlib.h>
#include <string.h>

/* ---- Schemas ---- */

typedef struct {
    char *format, *name;
    struct ArrowSchema **pointers;
    struct ArrowSchema nodes[]; /* the children, then the dictionary */
} schema_memory;

static void release_schema(struct ArrowSchema *schema) {
    schema_memory *memory = schema->private_data;
    for (int64_t i = 0; i <= schema->n_children; i++)
        if (memory->nodes[i].release) memory->nodes[i].release(&memory->nodes[i]);
    free(memory->format);
    free(memory->name);
    free(memory->pointers);
    free(memory);
    schema->release = NULL;
}

bool h5q_arrow_export_schema(const arrow_column *column, struct ArrowSchema *schema, h5q_error *err) {
    size_t count = column->child_count;
    schema_memory *memory = h5q_alloc_zeroed(1, sizeof *memory + (count + 1) * sizeof *schema, err);
    if (!memory) return false;
    memory->format = h5q_format(err, "%s", column->format);
    memory->name = h5q_format(err, "%s", column->name);
    memory->pointers = h5q_alloc_zeroed(count, sizeof(struct ArrowSchema *), err);
    *schema = (struct ArrowSchema){.format = memory->format,
                                   .name = memory->name,
                                   .flags = ARROW_FLAG_NULLABLE,
                                   .n_children = (int64_t)count,
                                   .children = memory->pointers,
                                   .dictionary = column->dictionary ? &memory->nodes[count] : NULL,
                                   .release = release_schema,
                                   .private_data = memory};

    bool ok = memory->format && memory->name && memory->pointers;
    for (size_t i = 0; ok && i < count; i++) {
        memory->pointers[i] = &memory->nodes[i];
        ok = h5q_arrow_export_schema(&column->children[i], &memory->nodes[i], err);
    }
    if (ok && column->dictionary) ok = h5q_arrow_export_schema(column->dictionary, schema->dictionary, err);
    if (!ok) release_schema(schema);
    return ok;
}

/* ---- Arrays ---- */

typedef struct {
    void *validity, *offsets, *data;
    const void *buffers[3];
    struct ArrowArray **pointers;
    struct ArrowArray nodes[]; /* the children, then the dictionary */
} array_memory;

static void release_array(struct ArrowArray *array) {
    array_memory *memory = array->private_data;
    for (int64_t i = 0; i <= array->n_children; i++)
        if (memory->nodes[i].release) memory->nodes[i].release(&memory->nodes[i]);
    free(memory->validity);
    free(memory->offsets);
    free(memory->data);
    free(memory->pointers);
    free(memory);
    array->release = NULL;
}

static void *take(arrow_buffer *buffer) {
    void *bytes = buffer->bytes;
    *buffer = (arrow_buffer){0};
    return bytes;
}

/* List the buffers that the layout has, in Arrow's order, and return their number. */
static int64_t list_buffers(arrow_layout layout, array_memory *memory) {
    /* A column without values still needs its first offset. */
    static const int64_t zero = 0;
    bool is_text = layout == ARROW_STRING || layout == ARROW_PATH;
    bool is_container = layout == ARROW_STRUCT || layout == ARROW_FIXED_LIST || layout == ARROW_LIST;
    int64_t count = 0;
    memory->buffers[count++] = memory->validity;
    if (is_text || layout == ARROW_LIST) memory->buffers[count++] = memory->offsets ? memory->offsets : &zero;
    if (!is_container) memory->buffers[count++] = memory->data ? memory->data : &zero;
    return count;
}

bool h5q_arrow_export_array(arrow_column *column, struct ArrowArray *array, h5q_error *err) {
    size_t count = column->child_count;
    array_memory *memory = h5q_alloc_zeroed(1, sizeof *memory + (count + 1) * sizeof *array, err);
    if (!memory) return false;
    memory->validity = take(&column->validity);
    memory->offsets = take(&column->offsets);
    memory->data = take(&column->data);
    memory->pointers = h5q_alloc_zeroed(count, sizeof(struct ArrowArray *), err);
    *array = (struct ArrowArray){.length = (int64_t)column->length,
                                 .null_count = (int64_t)column->null_count,
                                 .n_buffers = list_buffers(column->layout, memory),
                                 .n_children = (int64_t)count,
                                 .buffers = memory->buffers,
                                 .children = memory->pointers,
                                 .dictionary = column->dictionary ? &memory->nodes[count] : NULL,
                                 .release = release_array,
                                 .private_data = memory};
    column->length = 0;
    column->null_count = 0;
    h5q_map_free(&column->unnamed);

    bool ok = memory->pointers != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        memory->pointers[i] = &memory->nodes[i];
        ok = h5q_arrow_export_array(&column->children[i], &memory->nodes[i], err);
    }
    if (ok && column->dictionary) ok = h5q_arrow_export_array(column->dictionary, &memory->nodes[count], err);
    if (!ok) release_array(array);
    return ok;
}

void h5q_arrow_discard_values(arrow_column *column) {
    free(take(&column->validity));
    free(take(&column->offsets));
    free(take(&column->data));
    h5q_map_free(&column->unnamed);
    for (size_t i = 0; i < column->child_count; i++) h5q_arrow_discard_values(&column->children[i]);
    if (column->dictionary) h5q_arrow_discard_values(column->dictionary);
}
