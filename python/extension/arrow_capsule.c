/* The stream of src/toolkit/arrow, inside one that keeps its datasets pinned and passes on Python's warnings
 * and exceptions. A consumer calls it on any thread, with or without the GIL. */
#include "arrow_capsule.h"

#include "node.h"
#include "toolkit/arrow/arrow.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const char capsule_name[] = "arrow_array_stream";

typedef struct {
    struct ArrowArrayStream inner;
    char
        exception[sizeof(h5q_error)]; /* the text of the Python exception that ended the stream, if one did */
    size_t node_count;
    node *nodes[]; /* each is pinned, and has a reference */
} pinned_stream;

/* ---- The stream's calls ---- */

/* An exception comes from a file-like object, a signal, or a warning that the user has made an error. It
 * cannot pass through the consumer, so its text does. */
static void keep_exception(pinned_stream *self) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    PyObject *description = PyObject_Repr(value);
    const char *text = description ? PyUnicode_AsUTF8AndSize(description, NULL) : NULL;
    snprintf(self->exception, sizeof self->exception, "%s", text ? text : "an exception in Python");
    Py_XDECREF(description);
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);
    PyErr_Clear();
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    pinned_stream *self = stream->private_data;
    return self->inner.get_schema(&self->inner, schema);
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *batch) {
    pinned_stream *self = stream->private_data;
    if (*self->exception || !Py_IsInitialized()) return EIO;

    /* This also gives a consumer's own thread a state in Python, where an exception can wait. */
    PyGILState_STATE gil = PyGILState_Ensure();
    PyThreadState *thread = PyEval_SaveThread();
    int failure = self->inner.get_next(&self->inner, batch);
    PyEval_RestoreThread(thread);
    for (size_t i = 0; i < self->node_count; i++)
        issue_warnings(self->nodes[i]->file, self->node_count == 1 ? self->nodes[i]->path : NULL);
    if (PyErr_Occurred() || PyErr_CheckSignals() < 0) keep_exception(self);
    PyGILState_Release(gil);

    if (!*self->exception) return failure;
    if (!failure && batch->release) batch->release(batch);
    return EIO;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    pinned_stream *self = stream->private_data;
    return *self->exception ? self->exception : self->inner.get_last_error(&self->inner);
}

/* Unlike unpin_node this issues no warnings, as nobody could be told if one raised an exception. */
static void free_stream(pinned_stream *self) {
    for (size_t i = 0; i < self->node_count; i++) {
        node *n = self->nodes[i];
        n->pins--;
        unpin_file(n->file);
        Py_DECREF((PyObject *)n);
    }
    free(self);
}

static void release_stream(struct ArrowArrayStream *stream) {
    pinned_stream *self = stream->private_data;
    stream->release = NULL;
    self->inner.release(&self->inner);
    /* A consumer's own clean-up may come after Python's, when the GIL can no longer be had. */
    if (!Py_IsInitialized()) return;
    PyGILState_STATE gil = PyGILState_Ensure();
    free_stream(self);
    PyGILState_Release(gil);
}

/* ---- The capsule ---- */

static void destroy_capsule(PyObject *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, capsule_name);
    if (stream->release) stream->release(stream);
    free(stream);
}

/* The strings of `input` last as long as `item`. */
static bool pin_input(pinned_stream *self, PyObject *item, arrow_input *input) {
    node *n;
    int spreads;
    if (!PyArg_ParseTuple(item, "O!szp", node_type, &n, &input->name, &input->member, &spreads)) return false;
    if (!pin_node(n, PyExc_ValueError)) return false;
    self->nodes[self->node_count++] = (node *)Py_NewRef((PyObject *)n);
    input->dataset = n->object;
    input->spreads = spreads;
    return true;
}

static bool open_inner(pinned_stream *self, PyObject *items, bool binary_strings) {
    size_t count = (size_t)PyTuple_Size(items);
    arrow_input *inputs = calloc(count + 1, sizeof *inputs);
    if (!inputs) return PyErr_NoMemory();
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = pin_input(self, PyTuple_GetItem(items, (Py_ssize_t)i), &inputs[i]);

    arrow_table table = {.inputs = inputs, .input_count = count, .binary_strings = binary_strings};
    h5q_error error;
    if (ok && !arrow_open_stream(&table, &self->inner, &error)) {
        PyObject *kind = error.code == H5Q_NOMEM         ? PyExc_MemoryError
                         : error.code == H5Q_NOT_FOUND   ? PyExc_KeyError
                         : error.code == H5Q_UNSUPPORTED ? PyExc_TypeError
                                                         : PyExc_ValueError;
        ok = PyErr_Format(kind, "%s", error.what);
    }
    free(inputs);
    return ok;
}

static PyObject *arrow_stream(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *items;
    int binary_strings;
    if (!PyArg_ParseTuple(arguments, "O!p", &PyTuple_Type, &items, &binary_strings)) return NULL;
    struct ArrowArrayStream *stream = calloc(1, sizeof *stream);
    if (!stream) return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(stream, capsule_name, destroy_capsule);
    if (!capsule) {
        free(stream);
        return NULL;
    }
    pinned_stream *self = calloc(1, sizeof *self + (size_t)PyTuple_Size(items) * sizeof(node *));
    if (self && open_inner(self, items, binary_strings)) {
        *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, self};
        return capsule;
    }
    Py_DECREF(capsule);
    if (!self) return PyErr_NoMemory();
    free_stream(self);
    return NULL;
}

bool add_arrow_functions(PyObject *module) {
    static PyMethodDef functions[] = {{"arrow_stream", arrow_stream, METH_VARARGS, NULL}, {0}};
    return PyModule_AddFunctions(module, functions) == 0;
}
