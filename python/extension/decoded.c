#include "decoded.h"

#include "dtype.h"
#include "h5quill_toolkit.h"
#include "read.h"

#include <string.h>

/* ---- Opening ---- */

/* None for NULL. */
static PyObject *text_or_none(const char *text) {
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape")
                : Py_NewRef(Py_None);
}

static PyObject *list_texts(const char *const *texts, size_t count) {
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && texts && i < count; i++)
        if (!append_new(list, text_or_none(texts[i]))) Py_CLEAR(list);
    return list;
}

static PyObject *list_labels(const h5q_meaning *meaning) {
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < meaning->label_count; i++) {
        const h5q_labels *labels = &meaning->labels[i];
        uint64_t dimensions[H5Q_MAX_RANK];
        for (unsigned d = 0; d < labels->rank; d++) dimensions[d] = labels->dimensions[d];
        PyObject *pair =
            Py_BuildValue("NN", text_or_none(labels->name), tuple_of_numbers(dimensions, labels->rank));
        if (!append_new(list, pair)) Py_CLEAR(list);
    }
    return list;
}

/* What breaks its convention or leads nowhere is told apart from damage, which is an OSError. */
static PyObject *raise_for_opening(const node *origin, const h5q_error *error) {
    if (PyErr_Occurred() || (error->code != H5Q_INVALID && error->code != H5Q_NOT_FOUND))
        return raise_about(origin, error);
    PyObject *message = describe_error(origin->file, origin->path, error);
    if (message) PyErr_SetObject(error->code == H5Q_INVALID ? PyExc_ValueError : PyExc_KeyError, message);
    Py_XDECREF(message);
    return NULL;
}

/* The fields of the package's Meaning, for an object that came from a pinned node. Takes the object. */
static PyObject *describe_decoded(const node *origin, h5q_object *object, const h5q_error *error) {
    if (!object) return raise_for_opening(origin, error);
    const h5q_meaning *m = h5q_describe_decoded(object);
    PyObject *made = new_node(origin->file, object, strdup(m->path));
    if (!made) return NULL;
    bool has_shape = m->shape && !m->shape->is_null;
    unsigned rank = has_shape ? m->shape->rank : 0;
    return Py_BuildValue("NiNNNNNNNNNnNNNNNi", made, (int)m->form, text_or_none(m->path),
                         text_or_none(m->convention), text_or_none(m->class_name), text_or_none(m->note),
                         text_or_none(m->warning), PyBool_FromLong(m->is_internal),
                         has_shape ? tuple_of_numbers(m->shape->dims, rank) : Py_NewRef(Py_None),
                         list_texts(m->dimension_names, rank), list_labels(m), (Py_ssize_t)m->member_count,
                         list_texts(m->member_names, m->member_count),
                         text_or_none(m->member_loss ? m->member_loss->what : NULL),
                         PyBool_FromLong(m->may_be_missing), text_or_none(m->units),
                         text_or_none(m->calendar), m->sparse_pointers ? (int)m->sparse_dimension : -1);
}

static PyObject *decode(PyObject *Py_UNUSED(module), PyObject *arguments) {
    node *n;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "O!y", node_type, &n, &path) || !pin_node(n, PyExc_ValueError))
        return NULL;
    h5q_decode_options options = {.size = sizeof options, .times = H5Q_TIMES_AS_DATETIME64};
    h5q_file *file = h5q_describe(n->object)->file;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_object *object = h5q_open_decoded(file, path, &options, &error);
    PyEval_RestoreThread(thread);
    return unpin_node(n, describe_decoded(n, object, &error));
}

static PyObject *open_part(PyObject *arguments,
                           h5q_object *(*open)(const h5q_object *, size_t, h5q_error *)) {
    node *n;
    Py_ssize_t index;
    if (!PyArg_ParseTuple(arguments, "O!n", node_type, &n, &index) || !pin_node(n, PyExc_ValueError))
        return NULL;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_object *object = open(n->object, (size_t)index, &error);
    PyEval_RestoreThread(thread);
    return unpin_node(n, describe_decoded(n, object, &error));
}

static PyObject *decode_member(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return open_part(arguments, h5q_open_decoded_member);
}

static PyObject *decode_labels(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return open_part(arguments, h5q_open_decoded_labels);
}

static PyObject *index_of_axis(const h5q_axis *axis, bool drops) {
    if (axis->indices) return tuple_of_numbers(axis->indices, axis->index_count);
    unsigned long long start = axis->range.start, stop = start + axis->range.count;
    return drops ? PyLong_FromUnsignedLongLong(start)
                 : PyObject_CallFunction((PyObject *)&PySlice_Type, "KK", start, stop);
}

static PyObject *match_coordinates(PyObject *Py_UNUSED(module), PyObject *arguments) {
    node *n;
    const char *terms;
    if (!PyArg_ParseTuple(arguments, "O!y", node_type, &n, &terms) || !pin_node(n, PyExc_ValueError))
        return NULL;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_match *match = h5q_match_coordinates(n->object, terms, &error);
    PyEval_RestoreThread(thread);
    if (!match) return unpin_node(n, raise_for_opening(n, &error));
    PyObject *items = PyList_New(0);
    for (unsigned d = 0; items && d < h5q_describe_decoded(n->object)->shape->rank; d++)
        if (!append_new(items, index_of_axis(&match->selection.axes[d], match->drops[d]))) Py_CLEAR(items);
    h5q_free_match(match);
    return unpin_node(n, items);
}

/* ---- Reading ---- */

/* Read with strings of variable length as str. `missing` is NULL, or has room for the flags. */
static PyObject *read_array(const node *owner, const h5q_object *array, const parsed_index *index,
                            uint8_t *missing) {
    const h5q_type *type = h5q_describe(array)->type;
    reader r = {.owner = owner, .array = array, .dtype = dtype_of(type), .missing = missing};
    if (!r.dtype) return NULL;
    conversion *own = is_numpy_number(type) ? NULL : make_conversion(type, r.dtype, true);
    r.conversion = own;
    PyObject *values = PyErr_Occurred() ? NULL : read_values(&r, index);
    free_conversion(own);
    Py_DECREF(r.dtype);
    return values;
}

static void reverse_index(parsed_index *index, unsigned array_rank) {
    for (unsigned d = 0; d < array_rank / 2; d++) {
        h5q_axis first = index->axes[d];
        index->axes[d] = index->axes[array_rank - 1 - d];
        index->axes[array_rank - 1 - d] = first;
    }
    for (unsigned d = 0; d < index->rank / 2; d++) {
        uint64_t first = index->dims[d];
        index->dims[d] = index->dims[index->rank - 1 - d];
        index->dims[index->rank - 1 - d] = first;
    }
}

static PyObject *read_selection(const node *n, const h5q_meaning *meaning, parsed_index *index) {
    if (meaning->transpose && !meaning->may_be_missing && !index->selection.points) {
        reverse_index(index, meaning->shape->rank);
        PyObject *stored = read_array(n, meaning->transpose, index, NULL);
        PyObject *values = stored ? PyObject_GetAttrString(stored, "T") : NULL;
        Py_XDECREF(stored);
        return Py_BuildValue("NO", values, Py_None);
    }
    if (!meaning->may_be_missing) return Py_BuildValue("NO", read_array(n, n->object, index, NULL), Py_None);

    PyObject *mask =
        PyObject_CallFunction(hooks.zeros, "Ns", tuple_of_numbers(index->dims, index->rank), "bool");
    PyObject *result = NULL;
    Py_buffer flags;
    if (mask && PyObject_GetBuffer(mask, &flags, PyBUF_WRITABLE) == 0) {
        result = Py_BuildValue("NO", read_array(n, n->object, index, flags.buf), mask);
        PyBuffer_Release(&flags);
    }
    Py_XDECREF(mask);
    return result;
}

/* Pin a node that must be a decoded array. */
static const h5q_meaning *pin_decoded_array(node *n) {
    if (!pin_node(n, PyExc_OSError)) return NULL;
    const h5q_meaning *meaning = h5q_describe_decoded(n->object);
    if (meaning && meaning->form == H5Q_FORM_ARRAY) return meaning;
    unpin_node(n, PyErr_Format(PyExc_TypeError, "Not a decoded array"));
    return NULL;
}

static PyObject *read_decoded(PyObject *Py_UNUSED(module), PyObject *arguments) {
    node *n;
    PyObject *key;
    int has_points = 0;
    if (!PyArg_ParseTuple(arguments, "O!O|p", node_type, &n, &key, &has_points)) return NULL;
    const h5q_meaning *meaning = pin_decoded_array(n);
    if (!meaning) return NULL;
    parsed_index index;
    bool is_parsed =
        has_points ? parse_points(meaning->shape, key, &index) : parse_index(meaning->shape, key, &index);
    PyObject *result = is_parsed ? read_selection(n, meaning, &index) : NULL;
    release_index(&index);
    return unpin_node(n, result);
}

static PyObject *read_sparse_parts(PyObject *Py_UNUSED(module), PyObject *matrix) {
    node *n = as_node(matrix);
    const h5q_meaning *meaning = n ? pin_decoded_array(n) : NULL;
    if (!meaning) return NULL;
    const h5q_object *parts[] = {meaning->sparse_values, meaning->sparse_indices, meaning->sparse_pointers};
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < sizeof parts / sizeof(void *); i++) {
        parsed_index all;
        if (parts[i]) select_all(h5q_describe(parts[i])->shape, &all);
        if (!append_new(list, parts[i] ? read_array(n, parts[i], &all, NULL) : Py_NewRef(Py_None)))
            Py_CLEAR(list);
    }
    return unpin_node(n, list);
}

bool add_decoding_functions(PyObject *module) {
    static PyMethodDef functions[] = {{"decode", decode, METH_VARARGS, NULL},
                                      {"decode_member", decode_member, METH_VARARGS, NULL},
                                      {"decode_labels", decode_labels, METH_VARARGS, NULL},
                                      {"match_coordinates", match_coordinates, METH_VARARGS, NULL},
                                      {"read_decoded", read_decoded, METH_VARARGS, NULL},
                                      {"read_sparse_parts", read_sparse_parts, METH_O, NULL},
                                      {0}};
    return PyModule_AddFunctions(module, functions) == 0;
}
