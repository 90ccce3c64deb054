#include "gather.h"

#include "reference.h"
#include "region.h"

#include <string.h>

void release_gathered(gathered *values) {
    if (values->view.obj) PyBuffer_Release(&values->view);
    Py_CLEAR(values->kept);
}

static void point_at(gathered *values, const h5q_type *type, const void *elements, size_t size) {
    values->source =
        (h5q_source){.size = sizeof values->source, .type = type, .buffer = elements, .buffer_size = size};
}

/* ---- Numbers ---- */

/* `format` is as in Python's struct module. */
static h5q_native native_of(const char *format, size_t size) {
    const char host_order = PY_LITTLE_ENDIAN ? '<' : '>';
    format += format[0] == host_order;
    if (!format[0] || format[1]) return H5Q_RAW;
    if (format[0] == 'f') return H5Q_FLOAT32;
    if (format[0] == 'd') return H5Q_FLOAT64;
    if (!strchr("bhilqBHILQ", format[0])) return H5Q_RAW;
    h5q_native native = format[0] >= 'a' ? H5Q_INT8 : H5Q_UINT8;
    for (size_t narrower = 1; narrower < size; narrower *= 2) native++;
    return native;
}

bool gather_numbers(PyObject *array, gathered *values) {
    if (!PyObject_TypeCheck(array, (PyTypeObject *)hooks.ndarray)) return false;
    Py_buffer *view = &values->view;
    if (PyObject_GetBuffer(array, view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) < 0) {
        PyErr_Clear();
        view->obj = NULL;
        return false;
    }
    const h5q_type *type = h5q_type_of(native_of(view->format, (size_t)view->itemsize));
    if (!type || view->ndim > H5Q_MAX_RANK) {
        PyBuffer_Release(view);
        return false;
    }
    point_at(values, type, view->buf, (size_t)view->len);
    return true;
}

static bool has_metadata(PyObject *array) {
    PyObject *dtype = PyObject_GetAttr(array, interned.dtype);
    PyObject *metadata = dtype ? PyObject_GetAttr(dtype, interned.metadata) : NULL;
    bool has_any = metadata != Py_None;
    if (!metadata) PyErr_Clear();
    Py_XDECREF(metadata);
    Py_XDECREF(dtype);
    return has_any;
}

bool gather_new_numbers(PyObject *array, gathered *values, h5q_shape *shape, uint64_t *dims) {
    if (!gather_numbers(array, values)) return false;
    if (has_metadata(array)) {
        release_gathered(values);
        return false;
    }
    *shape = (h5q_shape){.rank = (unsigned)values->view.ndim, .dims = dims};
    for (unsigned d = 0; d < shape->rank; d++) dims[d] = (uint64_t)values->view.shape[d];
    return true;
}

/* ---- Python objects ---- */

bool gather_text(PyObject *string, gathering encoding, h5q_text *text) {
    Py_ssize_t length;
    if (PyUnicode_CheckExact(string) || PyUnicode_Check(string)) {
        text->bytes = PyUnicode_AsUTF8AndSize(string, &length);
        if (!text->bytes) return false;
        if (encoding == GATHER_ASCII && length != PyUnicode_GetLength(string)) {
            Py_XDECREF(PyUnicode_AsASCIIString(string)); /* which raises the error */
            return false;
        }
    } else if (PyBytes_Check(string)) {
        text->bytes = PyBytes_AsString(string);
        length = PyBytes_Size(string);
    } else {
        PyErr_Format(PyExc_TypeError, "Only str and bytes can be stored as strings, and not %R",
                     Py_TYPE(string));
        return false;
    }
    text->length = (size_t)length;
    if (strlen(text->bytes) == text->length) return true;
    PyErr_SetString(PyExc_ValueError, "A variable-length string cannot hold embedded NULLs");
    return false;
}

static bool gather_reference(PyObject *kept, PyObject *given, gathering kind, const h5q_reference **result) {
    *result = NULL;
    if (given == Py_None) return true;
    bool is_region = PyObject_TypeCheck(given, (PyTypeObject *)hooks.RegionReference);
    if (!PyObject_TypeCheck(given, (PyTypeObject *)hooks.Reference) || is_region != (kind == GATHER_REGION)) {
        PyErr_Format(PyExc_TypeError, "%R does not convert to a reference to %s", Py_TYPE(given),
                     kind == GATHER_REGION ? "a region" : "an object");
        return false;
    }
    uint64_t address;
    PyObject *file, *region;
    if (!take_reference_apart(given, &address, &file, &region)) return true;
    /* Another thread could give the reference other parts. */
    if ((file != Py_None && PyList_Append(kept, file) < 0) ||
        (region != Py_None && PyList_Append(kept, region) < 0))
        return false;

    struct {
        h5q_reference reference;
        h5q_region region;
    } *made = keep_memory(kept, 1, sizeof *made);
    if (!made || (region != Py_None && !parse_region(region, &made->region))) return false;
    made->reference = (h5q_reference){.address = address,
                                      .file = file == Py_None ? NULL : PyBytes_AsString(file),
                                      .region = region == Py_None ? NULL : &made->region};
    *result = &made->reference;
    return !PyErr_Occurred();
}

static bool gather_array(PyObject *kept, PyObject *array, const value_type *type, h5q_sequence *elements);

/* Whether it is an ndarray of one dimension that has the very dtype of the items, which hold no objects. */
static bool is_array_of_items(PyObject *given, const gather_step *step) {
    if (step->item->step_count || Py_TYPE(given) != (PyTypeObject *)hooks.ndarray) return false;
    PyObject *dtype = PyObject_GetAttr(given, interned.dtype), *rank = PyObject_GetAttr(given, interned.ndim);
    bool is_such = dtype == step->item_dtype && rank && PyLong_AsLong(rank) == 1;
    Py_XDECREF(dtype);
    Py_XDECREF(rank);
    return is_such;
}

static bool gather_sequence(PyObject *kept, PyObject *given, const gather_step *step,
                            h5q_sequence *sequence) {
    *sequence = (h5q_sequence){0};
    if (given == Py_None) return true;
    if (is_array_of_items(given, step)) return gather_array(kept, given, step->item, sequence);
    PyObject *items = PyObject_CallFunctionObjArgs(hooks.sequence_items, given, step->item_dtype, NULL);
    bool is_gathered = items && gather_array(kept, items, step->item, sequence);
    Py_XDECREF(items);
    return is_gathered;
}

static bool take_step(PyObject *kept, const gather_step *step, const uint8_t *item, uint8_t *element) {
    if (step->kind == GATHER_BYTES) return memcpy(element + step->to, item + step->from, step->size);
    PyObject *given;
    memcpy(&given, item + step->from, sizeof(PyObject *));
    if (!given) given = Py_None;
    if (step->kind == GATHER_SEQUENCE) {
        h5q_sequence sequence;
        return gather_sequence(kept, given, step, &sequence) &&
               memcpy(element + step->to, &sequence, sizeof sequence);
    }
    if (step->kind == GATHER_REFERENCE || step->kind == GATHER_REGION) {
        const h5q_reference *reference;
        return gather_reference(kept, given, step->kind, &reference) &&
               memcpy(element + step->to, &reference, sizeof(const h5q_reference *));
    }
    h5q_text text;
    return gather_text(given, step->kind, &text) && memcpy(element + step->to, &text, sizeof text);
}

/* The elements point into a copy of the array, since another thread could take objects out of the caller's.
 */
static bool gather_array(PyObject *kept, PyObject *array, const value_type *type, h5q_sequence *elements) {
    PyObject *copy = PyObject_CallMethodObjArgs(array, interned.copy, NULL);
    Py_buffer view;
    if (!append_new(kept, copy) || PyObject_GetBuffer(copy, &view, PyBUF_SIMPLE) < 0) return false;
    const uint8_t *items = view.buf;
    size_t size = (size_t)view.len;
    PyBuffer_Release(&view);
    if (!type->step_count) {
        *elements = (h5q_sequence){items, size / type->type->size};
        return true;
    }

    size_t count = size / type->item_size;
    uint8_t *out = keep_memory(kept, count, type->type->size);
    *elements = (h5q_sequence){out, count};
    for (size_t i = 0; out && i < count; i++)
        for (const gather_step *step = type->steps; step < type->steps + type->step_count; step++)
            if (!take_step(kept, step, items + i * type->item_size, out + i * type->type->size)) return false;
    return out;
}

bool gather_values(PyObject *given, gathered *values) {
    PyObject *array;
    const value_type *type;
    if (!PyArg_ParseTuple(given, "OO!", &array, value_type_type, &type)) return false;
    if (!type->step_count) {
        if (type->type->indirect) {
            PyErr_SetString(PyExc_TypeError, "Values of this type must be given as Python objects");
            return false;
        }
        /* Without a request for its format, NumPy lends the memory of any dtype. */
        if (PyObject_GetBuffer(array, &values->view, PyBUF_SIMPLE) < 0) return false;
        point_at(values, type->type, values->view.buf, (size_t)values->view.len);
        return true;
    }
    h5q_sequence elements;
    values->kept = PyList_New(0);
    if (!values->kept || !gather_array(values->kept, array, type, &elements)) return false;
    point_at(values, type->type, elements.items, elements.count * type->type->size);
    return true;
}
