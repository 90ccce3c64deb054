#include "open_file.h"

#include "edited_file.h"
#include "interrupts.h"
#include "node.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

PyTypeObject *open_file_type;

/* ---- Errors and warnings ---- */

PyObject *describe_error(const open_file *file, const char *path, const h5q_error *error) {
    const char *name = file && file->handle ? h5q_describe_file(file->handle)->name : "";
    char place[sizeof " (at byte 18446744073709551615)"] = "";
    if (error->offset != H5Q_NO_ADDRESS)
        snprintf(place, sizeof place, " (at byte %llu)", (unsigned long long)error->offset);
    return PyUnicode_FromFormat("%s%s%s%s%s%s", name, *name ? ": " : "", path ? path : "", path ? ": " : "",
                                error->what, place);
}

void *raise_error(const open_file *file, const char *path, const h5q_error *error) {
    if (PyErr_Occurred() || (error->system_error == EINTR && PyErr_CheckSignals() < 0)) return NULL;
    PyObject *message = describe_error(file, path, error);
    if (message) PyErr_SetObject(error->code == H5Q_NOMEM ? PyExc_MemoryError : PyExc_OSError, message);
    Py_XDECREF(message);
    return NULL;
}

void raise_system_error(const h5q_error *error, PyObject *message) {
    int number = error->system_error;
    if (!number && error->cause == H5Q_CAUSE_NAME_TAKEN) number = EEXIST;
    if (!number && error->code == H5Q_NOT_FOUND) number = ENOENT;
    if (!number || error->code == H5Q_NOMEM) {
        PyErr_SetObject(error->code == H5Q_NOMEM ? PyExc_MemoryError : PyExc_OSError, message);
        return;
    }
    PyObject *exception = PyObject_CallFunction(PyExc_OSError, "iO", number, message);
    if (exception) PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
}

bool issue_warnings(open_file *file, const char *path) {
    warning *first = take_warnings(&file->host->warnings);
    for (const warning *w = first; w && !PyErr_Occurred(); w = w->next) {
        /* Another thread may have been reading another object. */
        bool is_ours = file->pins == 1 || pthread_equal(w->thread, pthread_self());
        PyObject *message = describe_error(file, is_ours ? path : NULL, &w->cause);
        if (message) PyErr_WarnFormat(hooks.FileWarning, 1, "%U", message);
        Py_XDECREF(message);
    }
    free_warnings(first);
    return !PyErr_Occurred();
}

/* ---- Closing ---- */

static void release_file(open_file *file) {
    while (file->nodes) close_node(file->nodes);
    h5q_close_heap(file->spare_heap);
    file->spare_heap = NULL;
    if (file->is_under_edit && file->handle) {
        /* The commit gives up the GIL, and no other thread may release the file meanwhile. */
        file->pins++;
        release_edited_handle(file);
        file->pins--;
    }
    h5q_close(file->handle);
    file->handle = NULL;
    free_warnings(take_warnings(&file->warnings));
    Py_CLEAR(file->source);
    open_file *host = file->host;
    file->host = file;
    if (host != file) Py_DECREF((PyObject *)host);
}

bool pin_file(open_file *file, PyObject *if_closed) {
    if (file->is_closed) {
        PyErr_SetString(if_closed, "The file is closed");
        return false;
    }
    file->pins++;
    if (file->is_remote) {
        watch_for_interrupt(h5q_describe_file(file->handle)->name);
        h5q_resume_requests(file->handle);
    }
    return true;
}

void unpin_file(open_file *file) {
    if (--file->pins == 0 && file->is_closed) release_file(file);
}

static PyObject *open_file_close(open_file *file, PyObject *Py_UNUSED(arguments)) {
    file->is_closed = true;
    if (file->running_reads) h5q_stop_requests(file->handle);
    /* The last pin or opening closes the file, but the caller must learn now whether their changes are safe.
     */
    if (file->handle && file->may_write && is_edited_here(file) && (file->pins || file->host->openings > 1))
        return flush_file(file, NULL);
    if (!file->pins) release_file(file);
    return none_if(!PyErr_Occurred());
}

static int open_file_traverse(open_file *file, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)file));
    /* A file-like object must not be taken for garbage before the last commit has been written to it. */
    if (!file->is_under_edit) Py_VISIT(file->source);
    Py_VISIT(file->origin);
    return 0;
}

static void open_file_dealloc(open_file *file) {
    PyObject_GC_UnTrack(file);
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    release_file(file);
    if (PyErr_Occurred()) PyErr_WriteUnraisable(NULL);
    PyErr_Restore(type, value, traceback);
    Py_CLEAR(file->origin);
    free_instance((PyObject *)file);
}

/* ---- Opening ---- */

/* The source is a name as str, an image as bytes, or a function that reads from a file of `size` bytes. */
static bool open_source(open_file *file, uint64_t size, h5q_options *options) {
    PyObject *name = NULL;
    if (PyUnicode_Check(file->source) && !PyUnicode_FSConverter(file->source, &name)) return false;
    PyObject *bytes = name ? name : PyBytes_Check(file->source) ? file->source : NULL;
    const char *data = bytes ? PyBytes_AsString(bytes) : NULL;
    size_t length = bytes ? (size_t)PyBytes_Size(bytes) : 0;
    if (!bytes) options->threads = 1;
    file->is_remote = name && strstr(data, "://");
    if (name) watch_for_interrupt(data);

    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    if (name)
        file->handle = h5q_open(data, options, &error);
    else if (bytes)
        file->handle = h5q_open_memory(data, length, options, &error);
    else
        file->handle = h5q_open_custom(read_through_python, file->source, size, options, &error);
    PyEval_RestoreThread(thread);
    Py_XDECREF(name);

    if (file->handle || PyErr_Occurred()) return !PyErr_Occurred();
    raise_error(file, NULL, &error);
    if (error.code == H5Q_NOT_FOUND) {
        PyErr_Clear();
        PyErr_Format(PyExc_FileNotFoundError, "%s", error.what);
    }
    return false;
}

open_file *new_open_file(PyObject *source, PyObject *origin) {
    open_file *file = (open_file *)PyType_GenericAlloc(open_file_type, 0);
    if (!file) return NULL;
    file->source = Py_NewRef(source);
    file->origin = Py_NewRef(origin);
    file->host = file;
    return file;
}

static PyObject *open_file_new(PyTypeObject *Py_UNUSED(type), PyObject *arguments,
                               PyObject *Py_UNUSED(keywords)) {
    PyObject *source, *given, *origin;
    unsigned long long size;
    if (!PyArg_ParseTuple(arguments, "OKO!O", &source, &size, &PyDict_Type, &given, &origin)) return NULL;
    open_file *file = new_open_file(source, origin);
    if (!file) return NULL;
    h5q_options options;
    if (parse_options(given, &file->warnings, &options) && open_source(file, size, &options))
        return (PyObject *)file;
    Py_DECREF((PyObject *)file);
    return NULL;
}

PyObject *describe_warnings(const open_file *file, warning_queue *queue) {
    warning *first = take_warnings(queue);
    PyObject *messages = PyList_New(0);
    for (const warning *w = first; w && messages; w = w->next)
        if (!append_new(messages, describe_error(file, NULL, &w->cause))) Py_CLEAR(messages);
    free_warnings(first);
    return messages;
}

static PyObject *open_file_take_warnings(open_file *file, PyObject *Py_UNUSED(arguments)) {
    return describe_warnings(file, &file->warnings);
}

static PyObject *open_file_origin(open_file *file, void *Py_UNUSED(closure)) {
    return Py_NewRef(file->origin);
}

static PyObject *open_file_changes(open_file *file, void *Py_UNUSED(closure)) {
    return PyLong_FromUnsignedLongLong(file->host->changes);
}

bool add_open_file_type(PyObject *module) {
    static PyMethodDef methods[] = {
        {"close", (PyCFunction)open_file_close, METH_NOARGS, NULL},
        {"share", (PyCFunction)share_file, METH_VARARGS, NULL},
        {"flush", (PyCFunction)flush_file, METH_NOARGS, NULL},
        {"abandon", (PyCFunction)abandon_changes, METH_NOARGS, NULL},
        {"image", (PyCFunction)copy_file_image, METH_NOARGS, NULL},
        {"take_warnings", (PyCFunction)open_file_take_warnings, METH_NOARGS, NULL},
        {0}};
    static PyGetSetDef properties[] = {{.name = "origin", .get = (getter)open_file_origin},
                                       {.name = "changes", .get = (getter)open_file_changes},
                                       {0}};
    static PyType_Slot slots[] = {{Py_tp_new, open_file_new},           {Py_tp_dealloc, open_file_dealloc},
                                  {Py_tp_traverse, open_file_traverse}, {Py_tp_methods, methods},
                                  {Py_tp_getset, properties},           {0}};
    static PyType_Spec spec = {.name = "h5quill._core.OpenFile",
                               .basicsize = sizeof(open_file),
                               .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
                               .slots = slots};
    open_file_type = add_type(module, &spec, NULL);
    return open_file_type;
}
