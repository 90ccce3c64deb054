#include "storage.h"

#include "core/base/memory.h"
#include "region.h"

#include <string.h>

PyObject *describe_filter(const h5q_filter *filter) {
    PyObject *values = PyList_New(0);
    for (size_t i = 0; values && i < filter->value_count; i++)
        if (!append_new(values, PyLong_FromUnsignedLong(filter->values[i]))) Py_CLEAR(values);
    return Py_BuildValue("IiNy", filter->id, filter->optional, values, filter->name ? filter->name : "");
}

static PyObject *list_filters(const h5q_storage *storage) {
    PyObject *filters = PyList_New(0);
    for (size_t i = 0; filters && i < storage->filter_count; i++)
        if (!append_new(filters, describe_filter(&storage->filters[i]))) Py_CLEAR(filters);
    return filters;
}

static PyObject *list_externals(const h5q_storage *storage) {
    PyObject *externals = PyList_New(0);
    for (size_t i = 0; externals && i < storage->external_count; i++) {
        const h5q_external *external = &storage->externals[i];
        PyObject *item =
            Py_BuildValue("NKK", PyUnicode_DecodeFSDefault(external->name),
                          (unsigned long long)external->offset, (unsigned long long)external->size);
        if (!append_new(externals, item)) Py_CLEAR(externals);
    }
    return externals;
}

PyObject *describe_storage(node *n, PyObject *Py_UNUSED(no_arguments)) {
    if (!pin_node(n, PyExc_ValueError)) return NULL;
    const h5q_shape *shape = h5q_describe(n->object)->shape;
    const h5q_storage *storage = h5q_describe(n->object)->storage;
    PyObject *chunks = storage->layout == H5Q_CHUNKED ? tuple_of_numbers(storage->chunk_dims, shape->rank)
                                                      : Py_NewRef(Py_None);
    h5q_snapshot now;
    h5q_take_snapshot(n->object, &now);
    PyObject *offset = now.storage_offset == H5Q_NO_ADDRESS ? Py_NewRef(Py_None)
                                                            : PyLong_FromUnsignedLongLong(now.storage_offset);
    return unpin_node(n, Py_BuildValue("iNKNNNN", (int)storage->layout, offset,
                                       (unsigned long long)now.storage_size, chunks,
                                       tuple_of_numbers(shape->max_dims, shape->rank), list_filters(storage),
                                       list_externals(storage)));
}

PyObject *list_mappings(node *n, PyObject *Py_UNUSED(no_arguments)) {
    if (!pin_node(n, PyExc_ValueError)) return NULL;
    const h5q_storage *storage = h5q_describe(n->object)->storage;
    PyObject *mappings = PyList_New(0);
    for (size_t i = 0; mappings && i < storage->mapping_count; i++) {
        const h5q_mapping *m = &storage->mappings[i];
        PyObject *item =
            Py_BuildValue("NNNN", describe_region(&m->target), PyUnicode_DecodeFSDefault(m->file),
                          decode_name(m->dataset), describe_region(&m->source));
        if (!append_new(mappings, item)) Py_CLEAR(mappings);
    }
    return unpin_node(n, mappings);
}

/* ---- Chunks ---- */

/* A row for each chunk: its filter mask, offset and size, and then its first coordinates. */
enum { FIELDS_BEFORE_START = 3 };

typedef struct {
    size_t rank;
    h5q_vector rows;
    h5q_error error;
} chunk_table;

static size_t row_size(const chunk_table *table) {
    return (FIELDS_BEFORE_START + table->rank) * sizeof(uint64_t);
}

static bool add_chunk(void *context, const h5q_chunk *chunk) {
    chunk_table *table = context;
    uint64_t *row = h5q_vector_push(&table->rows, row_size(table), &table->error);
    if (!row) return false;
    row[0] = chunk->skipped;
    row[1] = chunk->offset;
    row[2] = chunk->size;
    memcpy(row + FIELDS_BEFORE_START, chunk->start, table->rank * sizeof *row);
    return true;
}

PyObject *list_chunks(node *n, PyObject *Py_UNUSED(no_arguments)) {
    if (!pin_node(n, PyExc_ValueError)) return NULL;
    chunk_table table = {.rank = h5q_describe(n->object)->shape->rank};
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_status status = h5q_each_chunk(n->object, add_chunk, &table, &error);
    PyEval_RestoreThread(thread);
    PyObject *rows = NULL;
    if (status == H5Q_OK)
        rows = PyBytes_FromStringAndSize(table.rows.items, (Py_ssize_t)(table.rows.count * row_size(&table)));
    else
        raise_about(n, status == H5Q_STOPPED ? &table.error : &error);
    h5q_vector_free(&table.rows);
    return unpin_node(n, rows);
}

static h5q_status read_chunk(const node *n, const uint64_t *start, h5q_chunk *chunk, PyObject *bytes,
                             h5q_error *error) {
    char *buffer = bytes ? PyBytes_AsString(bytes) : NULL;
    size_t size = bytes ? (size_t)PyBytes_Size(bytes) : 0;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_status status = h5q_read_chunk(n->object, start, chunk, buffer, size, error);
    PyEval_RestoreThread(thread);
    return status;
}

/* Another thread may store the chunk anew between the call that gives its size and the one that reads it. */
static PyObject *describe_chunk(const node *n, const uint64_t *start, bool wants_bytes) {
    h5q_chunk chunk = {0};
    h5q_error error;
    PyObject *bytes = NULL;
    h5q_status status = read_chunk(n, start, &chunk, NULL, &error);
    while (status == H5Q_OK && !bytes) {
        uint64_t size = chunk.size;
        bytes = PyBytes_FromStringAndSize(NULL, wants_bytes ? (Py_ssize_t)size : 0);
        if (!bytes) return NULL;
        if (wants_bytes) status = read_chunk(n, start, &chunk, bytes, &error);
        if (chunk.size != size) status = H5Q_OK;
        if (chunk.size != size || status != H5Q_OK) Py_CLEAR(bytes);
    }
    if (status == H5Q_NOT_FOUND) return Py_NewRef(Py_None);
    if (status != H5Q_OK) return raise_about(n, &error);
    return Py_BuildValue("IKKN", chunk.skipped, (unsigned long long)chunk.offset,
                         (unsigned long long)chunk.size, bytes);
}

static bool parse_start(PyObject *given, unsigned rank, uint64_t *start) {
    Py_ssize_t count = PyTuple_Size(given);
    if (count != (Py_ssize_t)rank)
        PyErr_Format(PyExc_TypeError, "offsets length (%zd) must match dataset rank (%u)", count, rank);
    for (unsigned d = 0; d < rank && !PyErr_Occurred(); d++)
        start[d] = PyLong_AsUnsignedLongLong(PyTuple_GetItem(given, d));
    return !PyErr_Occurred();
}

PyObject *find_chunk(node *n, PyObject *arguments) {
    PyObject *given;
    int wants_bytes;
    if (!PyArg_ParseTuple(arguments, "O!p", &PyTuple_Type, &given, &wants_bytes)) return NULL;
    if (!pin_node(n, PyExc_ValueError)) return NULL;
    uint64_t start[H5Q_MAX_RANK];
    bool is_parsed = parse_start(given, h5q_describe(n->object)->shape->rank, start);
    return unpin_node(n, is_parsed ? describe_chunk(n, start, wants_bytes) : NULL);
}
