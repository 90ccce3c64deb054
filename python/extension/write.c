#include "write.h"

#include "change.h"
#include "conversion.h"
#include "gather.h"
#include "index.h"

#include <string.h>

static void write_selection(const node *n, const parsed_index *index, gathered *values, h5q_error *error) {
    values->source.repeats = true;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_write_from(n->object, &index->selection, &values->source, error);
    PyEval_RestoreThread(thread);
}

/* Whether the array ends as these dimensions do, after any leading ones. To broadcast such an array
 * is to repeat it. */
static bool ends_like(const Py_buffer *array, const uint64_t *dims, unsigned rank) {
    int first = 0;
    while (first < array->ndim && array->shape[first] == 1) first++;
    unsigned count = (unsigned)(array->ndim - first);
    if (count > rank) return false;
    for (unsigned d = 0; d < count; d++)
        if ((uint64_t)array->shape[(unsigned)first + d] != dims[rank - count + d]) return false;
    return true;
}

/* Gather what is given for a dataset of plain numbers. As in h5py, the library converts an array, and NumPy
 * anything else. False, perhaps with no exception, if the package must see to it. */
static bool gather_for_numbers(node *n, PyObject *value, gathered *values) {
    const h5q_info *info = h5q_describe(n->object);
    if (!is_numpy_number(info->type) || info->shape->is_null) return false;
    if (PyObject_TypeCheck(value, (PyTypeObject *)hooks.ndarray)) return gather_numbers(value, values);
    PyObject *dtype = dtype_of_node(n);
    PyObject *array = dtype ? PyObject_CallFunctionObjArgs(hooks.asarray, value, dtype, NULL) : NULL;
    bool is_gathered = array && gather_numbers(array, values);
    Py_XDECREF(array);
    return is_gathered;
}

static int assign_in_python(node *n, PyObject *key, PyObject *value) {
    PyObject *result = PyObject_CallMethod((PyObject *)n, "_write_any", "OO", key, value);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

int assign_to_dataset(node *n, PyObject *key, PyObject *value) {
    if (!value) {
        PyErr_SetString(PyExc_TypeError, "The elements of a dataset cannot be deleted");
        return -1;
    }
    if (!is_basic_key(key)) return assign_in_python(n, key, value);
    if (!begin_change(n, PyExc_OSError)) return -1;
    h5q_error error;
    error.code = H5Q_OK;
    gathered values = {0};
    parsed_index index;
    bool is_plain = gather_for_numbers(n, value, &values);
    if (is_plain) {
        h5q_snapshot now;
        is_plain = parse_index(shape_of_node(n, &now), key, &index) &&
                   ends_like(&values.view, index.dims, index.rank);
        if (is_plain) write_selection(n, &index, &values, &error);
        release_index(&index);
    }
    release_gathered(&values);
    if (!end_change(n, NULL, &error, PyExc_OSError)) return -1;
    return is_plain ? 0 : assign_in_python(n, key, value);
}

/* The key is the coordinates of points if it is bytes. */
PyObject *write_to_dataset(node *n, PyObject *arguments) {
    PyObject *key, *given;
    if (!PyArg_ParseTuple(arguments, "OO", &key, &given) || !begin_change(n, PyExc_OSError)) return NULL;
    h5q_snapshot now;
    const h5q_shape *shape = shape_of_node(n, &now);
    h5q_error error = {.code = H5Q_OK};
    gathered values = {0};
    parsed_index index;
    bool is_parsed = PyBytes_Check(key) ? parse_points(shape, key, &index) : parse_index(shape, key, &index);
    if (is_parsed && index.elements && gather_values(given, &values))
        write_selection(n, &index, &values, &error);
    release_gathered(&values);
    release_index(&index);
    return none_if(end_change(n, NULL, &error, PyExc_OSError));
}

/* Whether the array is one row of the dataset, or any number of them. */
static bool is_rows(const Py_buffer *array, const h5q_shape *shape) {
    unsigned row_rank = shape->rank - 1;
    if (shape->rank == 0 || array->ndim < (int)row_rank || array->ndim > (int)shape->rank) return false;
    for (unsigned d = 1; d <= row_rank; d++)
        if ((uint64_t)array->shape[array->ndim - (int)d] != shape->dims[shape->rank - d]) return false;
    return true;
}

PyObject *append_to_dataset(node *n, PyObject *rows) {
    if (!begin_change(n, PyExc_OSError)) return NULL;
    const h5q_info *info = h5q_describe(n->object);
    h5q_error error;
    error.code = H5Q_OK;
    gathered values = {0};
    PyObject *prepared = NULL;
    h5q_snapshot now;
    bool is_gathered = info->storage->layout == H5Q_CHUNKED && gather_for_numbers(n, rows, &values) &&
                       is_rows(&values.view, shape_of_node(n, &now));
    if (!is_gathered && !PyErr_Occurred()) {
        release_gathered(&values);
        prepared = PyObject_CallMethod((PyObject *)n, "_prepare_rows", "(O)", rows);
        is_gathered = prepared && gather_values(prepared, &values);
    }
    if (is_gathered && values.source.buffer_size) {
        PyThreadState *thread = PyEval_SaveThread();
        h5q_append(n->object, &values.source, &error);
        PyEval_RestoreThread(thread);
    }
    release_gathered(&values);
    Py_XDECREF(prepared);
    return none_if(end_change(n, NULL, &error, PyExc_ValueError));
}

/* ---- Resizing ---- */

static bool parse_new_shape(const h5q_info *info, PyObject *size, PyObject *axis, uint64_t *dims) {
    unsigned rank = info->shape->rank;
    if (info->storage->layout != H5Q_CHUNKED) {
        PyErr_SetString(PyExc_TypeError, "A dataset needs chunks to be resized; create it with maxshape");
        return false;
    }
    if (axis == Py_None) {
        unsigned given_rank;
        if (parse_numbers(size, dims, &given_rank) && given_rank != rank)
            PyErr_Format(PyExc_TypeError, "The new shape has %u dimensions, and the dataset %u", given_rank,
                         rank);
        return !PyErr_Occurred();
    }

    Py_ssize_t d = PyNumber_AsSsize_t(axis, NULL);
    if (PyErr_Occurred()) return false;
    if (d < 0 || d >= (Py_ssize_t)rank) {
        PyErr_Format(PyExc_ValueError, "The axis must be from 0 to %u", rank - 1);
        return false;
    }
    for (unsigned other = 0; other < rank; other++) dims[other] = H5Q_SAME_LENGTH;
    return parse_number(size, &dims[d]);
}

PyObject *resize_dataset(node *n, PyObject *arguments, PyObject *keywords) {
    static const char *const names[] = {"size", "axis", NULL};
    PyObject *size, *axis = Py_None;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O|O:resize", (char **)names, &size, &axis) ||
        !begin_change(n, PyExc_RuntimeError))
        return NULL;
    h5q_error error;
    error.code = H5Q_OK;
    uint64_t dims[H5Q_MAX_RANK];
    if (parse_new_shape(h5q_describe(n->object), size, axis, dims)) {
        PyThreadState *thread = PyEval_SaveThread();
        h5q_resize(n->object, dims, &error);
        PyEval_RestoreThread(thread);
    }
    return none_if(end_change(n, NULL, &error, PyExc_RuntimeError));
}

/* ---- Stored chunks ---- */

PyObject *store_chunk(node *n, PyObject *arguments) {
    PyObject *offsets;
    Py_buffer bytes;
    uint64_t start[H5Q_MAX_RANK] = {0};
    unsigned rank;
    h5q_chunk chunk = {.start = start};
    if (!PyArg_ParseTuple(arguments, "Oy*I", &offsets, &bytes, &chunk.skipped)) return NULL;
    chunk.size = (uint64_t)bytes.len;
    if (parse_numbers(offsets, start, &rank) && begin_change(n, PyExc_OSError)) {
        h5q_error error;
        PyThreadState *thread = PyEval_SaveThread();
        h5q_store_chunk(n->object, &chunk, bytes.buf, &error);
        PyEval_RestoreThread(thread);
        end_change(n, NULL, &error, PyExc_OSError);
    }
    PyBuffer_Release(&bytes);
    return none_if(!PyErr_Occurred());
}
