/* The library's Arrow stream, inside one that keeps its files open and passes on Python's warnings and
 * exceptions.
 *
 * A consumer calls a stream on any thread, and its own threads may go on while Python exits. A thread that
 * asks for the GIL then never returns, and the consumer waits for it for ever. So such a thread does not ask:
 * it reads without Python, and leaves a released stream for Python to free. Only a file-like object has to be
 * read through Python, and Python waits for those reads before it exits. */
#include "arrow_capsule.h"

#include "arrow_column.h"
#include "h5quill_toolkit.h"
#include "node.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char capsule_name[] = "arrow_array_stream";

typedef struct pinned_stream {
    struct ArrowArrayStream inner;
    struct pinned_stream *next_released;
    bool reads_through_python;
    char
        exception[sizeof(h5q_error)]; /* the text of the Python exception that ended the stream, if one did */
    char *path;                       /* of the only dataset, for warnings; or NULL */
    size_t file_count;
    open_file *files[]; /* each is pinned, and has a reference */
} pinned_stream;

/* ---- Python's exit ---- */

static atomic_bool is_exiting;
static atomic_size_t visitors; /* threads that Python does not know, and that are calling it */

/* False if Python may no longer be called. */
static bool begin_visit(void) {
    visitors++;
    if (!is_exiting) return true;
    visitors--;
    return false;
}

static void end_visit(void) {
    visitors--;
}

static void forget_visitors(void) {
    visitors = 0;
}

/* Whether the calling thread is one of Python's own. */
static bool is_python_thread(void) {
    return Py_IsInitialized() && PyGILState_GetThisThreadState();
}

static PyObject *wait_for_visitors(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    static const struct timespec millisecond = {.tv_nsec = 1000000};
    is_exiting = true;
    while (visitors) {
        PyThreadState *thread = PyEval_SaveThread();
        nanosleep(&millisecond, NULL);
        PyEval_RestoreThread(thread);
        if (PyErr_CheckSignals() < 0) return NULL;
    }
    return Py_NewRef(Py_None);
}

/* ---- Releasing ---- */

static pinned_stream *_Atomic released_streams;

/* An exception that is on its way stays as it is, and one from a warning has nobody to go to. */
static void free_stream(pinned_stream *self) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    for (size_t i = 0; i < self->file_count; i++) {
        if (!issue_warnings(self->files[i], self->path)) PyErr_WriteUnraisable(NULL);
        unpin_file(self->files[i]);
        Py_DECREF((PyObject *)self->files[i]);
    }
    free(self->path);
    free(self);
    PyErr_Restore(type, value, traceback);
}

static int free_released_streams(void *unused) {
    (void)unused;
    for (pinned_stream *self = atomic_exchange(&released_streams, NULL), *next; self; self = next) {
        next = self->next_released;
        free_stream(self);
    }
    return 0;
}

static void release_stream(struct ArrowArrayStream *stream) {
    pinned_stream *self = stream->private_data;
    stream->release = NULL;
    self->inner.release(&self->inner);
    if (is_python_thread() && !is_exiting) {
        PyGILState_STATE gil = PyGILState_Ensure();
        free_stream(self);
        PyGILState_Release(gil);
        return;
    }
    self->next_released = released_streams;
    while (!atomic_compare_exchange_weak(&released_streams, &self->next_released, self)) continue;
    /* If Python's queue is full, the next stream to be opened frees this one. */
    if (!begin_visit()) return;
    Py_AddPendingCall(free_released_streams, NULL);
    end_visit();
}

/* ---- Reading ---- */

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

static int get_next_with_python(pinned_stream *self, struct ArrowArray *batch) {
    /* This also gives a consumer's own thread a state in Python, where an exception can wait. */
    PyGILState_STATE gil = PyGILState_Ensure();
    PyThreadState *thread = PyEval_SaveThread();
    int failure = self->inner.get_next(&self->inner, batch);
    PyEval_RestoreThread(thread);
    for (size_t i = 0; i < self->file_count; i++) issue_warnings(self->files[i], self->path);
    if (PyErr_Occurred() || PyErr_CheckSignals() < 0) keep_exception(self);
    PyGILState_Release(gil);

    if (!*self->exception) return failure;
    if (!failure && batch->release) batch->release(batch);
    return EIO;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *batch) {
    pinned_stream *self = stream->private_data;
    if (*self->exception) return EIO;
    if (is_python_thread()) return get_next_with_python(self, batch);
    if (!self->reads_through_python) return self->inner.get_next(&self->inner, batch);
    if (!begin_visit()) {
        snprintf(self->exception, sizeof self->exception, "Python is exiting");
        return EIO;
    }
    int failure = get_next_with_python(self, batch);
    end_visit();
    return failure;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    pinned_stream *self = stream->private_data;
    return *self->exception ? self->exception : self->inner.get_last_error(&self->inner);
}

/* ---- The capsule ---- */

static void destroy_capsule(PyObject *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, capsule_name);
    if (stream->release) stream->release(stream);
    free(stream);
}

/* The strings of `column` last as long as `item`. Its array is a handle of its own, which refresh() on
 * another thread does not close. */
static bool pin_column(pinned_stream *self, PyObject *item, bool is_only, h5q_column *column) {
    node *n;
    int spreads;
    if (!PyArg_ParseTuple(item, "O!szp", node_type, &n, &column->name, &column->member, &spreads))
        return false;
    if (!pin_node(n, PyExc_ValueError)) return false;
    column->array = h5q_retain_object(n->object);
    column->spreads = spreads;
    pin_file(n->file, PyExc_ValueError);
    self->files[self->file_count++] = (open_file *)Py_NewRef((PyObject *)n->file);
    self->reads_through_python |= PyCallable_Check(n->file->source);
    if (is_only && n->path) self->path = strdup(n->path);
    unpin_node(n, NULL);
    return !PyErr_Occurred();
}

static bool open_inner(pinned_stream *self, PyObject *items, const h5q_arrow_options *options) {
    size_t count = (size_t)PyTuple_Size(items);
    h5q_column *columns = calloc(count + 1, sizeof *columns);
    if (!columns) return PyErr_NoMemory();
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = pin_column(self, PyTuple_GetItem(items, (Py_ssize_t)i), count == 1, &columns[i]);

    h5q_error error;
    if (ok && h5q_open_arrow_stream(columns, count, options, &self->inner, &error) != H5Q_OK) {
        PyObject *kind = PyExc_ValueError;
        if (error.code == H5Q_NOMEM) kind = PyExc_MemoryError;
        if (error.code == H5Q_NOT_FOUND) kind = PyExc_KeyError;
        if (error.code == H5Q_UNSUPPORTED) kind = PyExc_TypeError;
        ok = PyErr_Format(kind, "%s", error.what);
    }
    for (size_t i = 0; i < count; i++) h5q_close_object((h5q_object *)columns[i].array);
    free(columns);
    return ok;
}

static PyObject *arrow_stream(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *items;
    int binary_strings;
    unsigned long long batch_bytes = 0;
    if (!PyArg_ParseTuple(arguments, "O!p|K", &PyTuple_Type, &items, &binary_strings, &batch_bytes))
        return NULL;
    h5q_arrow_options options = {sizeof options, binary_strings, batch_bytes};
    free_released_streams(NULL);
    struct ArrowArrayStream *stream = calloc(1, sizeof *stream);
    if (!stream) return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(stream, capsule_name, destroy_capsule);
    if (!capsule) {
        free(stream);
        return NULL;
    }
    pinned_stream *self = calloc(1, sizeof *self + (size_t)PyTuple_Size(items) * sizeof(open_file *));
    if (self && open_inner(self, items, &options)) {
        *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, self};
        return capsule;
    }
    Py_DECREF(capsule);
    if (!self) return PyErr_NoMemory();
    free_stream(self);
    return NULL;
}

bool add_arrow_functions(PyObject *module) {
    static PyMethodDef functions[] = {{"arrow_stream", arrow_stream, METH_VARARGS, NULL},
                                      {"arrow_column", arrow_column, METH_O, NULL},
                                      {"stop_arrow_streams", wait_for_visitors, METH_NOARGS, NULL},
                                      {0}};
    pthread_atfork(NULL, NULL, forget_visitors);
    return PyModule_AddFunctions(module, functions) == 0;
}
