#include "set_attribute.h"

#include "change.h"
#include "new_storage.h"

static bool store(node *owner, PyObject *key, const h5q_type *type, const h5q_shape *shape,
                  const h5q_source *values) {
    const char *name = encode_new_name(key);
    if (!name || !begin_change(owner, PyExc_OSError)) return false;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_status status = h5q_set_attribute(owner->object, name, type, shape, values, &error);
    PyEval_RestoreThread(thread);
    return end_change(owner, name, &error,
                      status == H5Q_UNSUPPORTED ? hooks.ConversionError : PyExc_RuntimeError);
}

/* ---- Plain values ---- */

enum { LONGEST_PLAIN_LIST = 32 };

typedef union {
    int64_t integer;
    double real;
} number;

/* The type that NumPy would give a Python number, or H5Q_RAW if that is not certain. */
static h5q_native take_number(PyObject *value, number *taken) {
    if (PyFloat_CheckExact(value)) {
        taken->real = PyFloat_AsDouble(value);
        return H5Q_FLOAT64;
    }
    if (!PyLong_CheckExact(value)) return H5Q_RAW;
    int overflows;
    taken->integer = PyLong_AsLongLongAndOverflow(value, &overflows);
    return overflows ? H5Q_RAW : H5Q_INT64;
}

/* The same for a short list of numbers that are all of one type. */
static h5q_native take_list(PyObject *list, number *taken, uint64_t *count) {
    *count = (uint64_t)PyList_Size(list);
    if (*count == 0 || *count > LONGEST_PLAIN_LIST) return H5Q_RAW;
    h5q_native native = take_number(PyList_GetItem(list, 0), taken);
    for (size_t i = 1; i < *count; i++)
        if (take_number(PyList_GetItem(list, (Py_ssize_t)i), &taken[i]) != native) return H5Q_RAW;
    return native;
}

static int store_plain(node *owner, PyObject *name, h5q_native native, const h5q_shape *shape,
                       const void *elements, size_t size) {
    h5q_source source = {
        .size = sizeof source, .type = h5q_type_of(native), .buffer = elements, .buffer_size = size};
    return store(owner, name, source.type, shape, &source) ? 1 : -1;
}

int set_plain_attribute(node *owner, PyObject *name, PyObject *value) {
    if (PyUnicode_CheckExact(value)) {
        h5q_text text;
        return gather_text(value, GATHER_UTF8, &text)
                   ? store_plain(owner, name, H5Q_TEXT, NULL, &text, sizeof text)
                   : -1;
    }
    number numbers[LONGEST_PLAIN_LIST];
    uint64_t dims[H5Q_MAX_RANK];
    dims[0] = 1;
    h5q_shape shape = {.rank = PyList_CheckExact(value) != 0, .dims = dims};
    h5q_native native = shape.rank ? take_list(value, numbers, dims) : take_number(value, numbers);
    if (native != H5Q_RAW)
        return store_plain(owner, name, native, &shape, numbers, dims[0] * sizeof *numbers);

    gathered values = {0};
    if (!gather_new_numbers(value, &values, &shape, dims)) return 0;
    bool is_stored = store(owner, name, values.source.type, &shape, &values.source);
    release_gathered(&values);
    return is_stored ? 1 : -1;
}

/* ---- Any others ---- */

PyObject *set_attribute(node *owner, PyObject *arguments) {
    PyObject *name, *given, *dims = Py_None;
    const value_type *type = NULL;
    if (!PyArg_ParseTuple(arguments, "OO|O!O", &name, &given, value_type_type, &type, &dims)) return NULL;
    new_shape shape;
    gathered values = {0};
    bool is_stored =
        parse_shape(dims, Py_None, &shape) && (given == Py_None || gather_values(given, &values)) &&
        store(owner, name, type ? type->type : NULL, &shape.shape, given == Py_None ? NULL : &values.source);
    release_gathered(&values);
    return none_if(is_stored);
}

bool delete_attribute(node *owner, PyObject *key) {
    const char *name = encode_new_name(key);
    if (!name || !begin_change(owner, PyExc_KeyError)) return false;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_delete_attribute(owner->object, name, &error);
    PyEval_RestoreThread(thread);
    return end_change(owner, name, &error, PyExc_KeyError);
}

PyObject *rename_attribute(node *owner, PyObject *arguments) {
    PyObject *key, *new_key;
    if (!PyArg_ParseTuple(arguments, "OO", &key, &new_key)) return NULL;
    const char *name = encode_new_name(key), *new_name = name ? encode_new_name(new_key) : NULL;
    if (!new_name || !begin_change(owner, PyExc_OSError)) return NULL;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_rename_attribute(owner->object, name, new_name, &error);
    PyEval_RestoreThread(thread);
    return none_if(end_change(owner, name, &error, PyExc_OSError));
}
