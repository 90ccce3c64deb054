#include "edited_file.h"

#include "core/base/lock.h"
#include "h5quill_edit.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* Every opening of a file under edit that still has its handle. The GIL guards the list. */
static open_file *edited_files;

bool is_edited_here(const open_file *file) {
    return file->is_under_edit && file->host->fork_count == h5q_fork_count();
}

static void *raise_file_error(const open_file *file, const h5q_error *error) {
    PyObject *message = PyErr_Occurred() ? NULL : describe_error(file, NULL, error);
    if (message) raise_system_error(error, message);
    Py_XDECREF(message);
    return NULL;
}

/* ---- A file-like object ----
 * The library undoes a commit that has failed, so these callbacks go on working after an exception. The first
 * exception stays set until the library returns. */

static int call_medium(PyObject *medium, const char *method, const char *format, uint64_t number,
                       const void *bytes, size_t count) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *data = PyBytes_FromStringAndSize(bytes, (Py_ssize_t)count);
    PyObject *result =
        data ? PyObject_CallMethod(medium, method, format, (unsigned long long)number, data) : NULL;
    int failure = result ? 0 : EIO;
    Py_XDECREF(result);
    Py_XDECREF(data);
    if (type) PyErr_Restore(type, value, traceback);
    PyGILState_Release(gil);
    return failure;
}

static int write_medium(void *medium, uint64_t offset, const void *bytes, size_t count) {
    enum { MOST_COPIED = 16 << 20 };
    int failure = 0;
    for (size_t done = 0; !failure && done < count; done += MOST_COPIED)
        failure = call_medium(medium, "write", "KO", offset + done, (const uint8_t *)bytes + done,
                              count - done < MOST_COPIED ? count - done : MOST_COPIED);
    return failure;
}

static int resize_medium(void *medium, uint64_t size) {
    return call_medium(medium, "resize", "(K)", size, "", 0);
}

static int read_medium(void *medium, uint64_t offset, void *buffer, size_t count) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    int failure = read_through_python(medium, offset, buffer, count);
    if (type) PyErr_Restore(type, value, traceback);
    PyGILState_Release(gil);
    return failure;
}

/* ---- Opening ---- */

static void add_to_list(open_file *file) {
    file->is_under_edit = true;
    file->host->openings++;
    file->next_edited = edited_files;
    edited_files = file;
}

/* The source is a name as str, an image as bytes, or a medium of `size` bytes. */
static bool open_for_editing(open_file *file, h5q_edit_mode mode, uint64_t size,
                             const h5q_edit_options *options) {
    PyObject *name = NULL;
    if (PyUnicode_Check(file->source) && !PyUnicode_FSConverter(file->source, &name)) return false;
    PyObject *bytes = name ? name : PyBytes_Check(file->source) ? file->source : NULL;
    const char *data = bytes ? PyBytes_AsString(bytes) : NULL;
    size_t length = bytes ? (size_t)PyBytes_Size(bytes) : 0;
    h5q_medium medium = {sizeof medium, file->source, read_medium, write_medium, resize_medium, NULL};

    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    if (name)
        file->handle = h5q_edit(data, mode, options, &error);
    else if (bytes)
        file->handle = h5q_edit_memory(data, length, options, &error);
    else
        file->handle = h5q_edit_custom(&medium, size, options, &error);
    PyEval_RestoreThread(thread);
    Py_XDECREF(name);

    if (file->handle) return true;
    if (error.code == H5Q_INVALID && !PyErr_Occurred()) PyErr_Format(PyExc_ValueError, "%s", error.what);
    return raise_file_error(file, &error);
}

static PyObject *edit_file(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *source, *given, *origin;
    unsigned long long size, user_block, page_size;
    int mode, syncs, locks, tracks_order;
    if (!PyArg_ParseTuple(arguments, "OKO!O(ippKKp)", &source, &size, &PyDict_Type, &given, &origin, &mode,
                          &syncs, &locks, &user_block, &page_size, &tracks_order))
        return NULL;
    open_file *file = new_open_file(source, origin);
    if (!file) return NULL;
    h5q_options reading;
    h5q_list_settings settings = {.tracks_order = tracks_order, .indexes_order = tracks_order};
    h5q_edit_options options = {.size = sizeof options,
                                .reading = &reading,
                                .no_sync = !syncs,
                                .no_lock = !locks,
                                .user_block = user_block,
                                .page_size = page_size,
                                .root_links = settings,
                                .root_attributes = settings};
    if (!parse_options(given, &file->warnings, &reading) ||
        !open_for_editing(file, (h5q_edit_mode)mode, size, &options)) {
        Py_DECREF((PyObject *)file);
        return NULL;
    }
    file->may_write = true;
    file->fork_count = h5q_fork_count();
    add_to_list(file);
    return (PyObject *)file;
}

PyObject *share_file(open_file *file, PyObject *arguments) {
    PyObject *origin;
    int may_write;
    if (!PyArg_ParseTuple(arguments, "Op", &origin, &may_write)) return NULL;
    open_file *guest = new_open_file(file->source ? file->source : Py_None, origin);
    if (!guest) return NULL;
    if (!file->handle || !is_edited_here(file)) {
        Py_DECREF((PyObject *)guest);
        return Py_NewRef(Py_None);
    }
    guest->host = (open_file *)Py_NewRef((PyObject *)file->host);
    guest->handle = file->handle;
    guest->may_write = may_write;
    add_to_list(guest);
    return (PyObject *)guest;
}

static PyObject *list_edited_files(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    PyObject *files = PyList_New(0);
    for (open_file *file = edited_files; files && file; file = file->next_edited)
        if (is_edited_here(file) && !file->is_closed && Py_REFCNT((PyObject *)file) > 0 &&
            PyList_Append(files, (PyObject *)file) < 0)
            Py_CLEAR(files);
    return files;
}

/* ---- Committing ---- */

static PyObject *call_on_handle(open_file *file, h5q_status (*call)(h5q_file *, h5q_error *)) {
    if (!file->handle) return PyErr_Format(PyExc_ValueError, "The file is closed");
    h5q_error error;
    file->pins++;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_status status = call(file->handle, &error);
    PyEval_RestoreThread(thread);
    file->host->changes++;
    if (status != H5Q_OK) raise_file_error(file, &error);
    unpin_file(file);
    return none_if(!PyErr_Occurred());
}

PyObject *flush_file(open_file *file, PyObject *Py_UNUSED(no_arguments)) {
    return call_on_handle(file, h5q_flush);
}

PyObject *abandon_changes(open_file *file, PyObject *Py_UNUSED(no_arguments)) {
    return call_on_handle(file, h5q_abandon);
}

PyObject *copy_file_image(open_file *file, PyObject *Py_UNUSED(no_arguments)) {
    if (!pin_file(file, PyExc_ValueError)) return NULL;
    h5q_error error;
    size_t size;
    PyThreadState *thread = PyEval_SaveThread();
    char *image = h5q_file_image(file->handle, &size, &error);
    PyEval_RestoreThread(thread);
    PyObject *bytes =
        image ? PyBytes_FromStringAndSize(image, (Py_ssize_t)size) : raise_file_error(file, &error);
    free(image);
    unpin_file(file);
    if (PyErr_Occurred()) Py_CLEAR(bytes);
    return bytes;
}

void release_edited_handle(open_file *file) {
    open_file **place = &edited_files;
    while (*place != file) place = &(*place)->next_edited;
    *place = file->next_edited;
    h5q_file *handle = file->handle;
    file->handle = NULL;
    if (--file->host->openings) return;

    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_status status = h5q_commit_and_close(handle, &error);
    PyEval_RestoreThread(thread);
    if (status != H5Q_OK && !PyErr_Occurred()) {
        PyObject *message =
            PyUnicode_FromFormat("%S: the changes since the last flush are lost: %s",
                                 PyBytes_Check(file->source) ? Py_None : file->source, error.what);
        if (message) raise_system_error(&error, message);
        Py_XDECREF(message);
    }
    if (!type) return;
    if (PyErr_Occurred()) PyErr_WriteUnraisable(NULL);
    PyErr_Restore(type, value, traceback);
}

/* The package flushes its files at exit, but Python then runs more code, which may write, and need not free
 * every object. This runs last of all, when a file-like object can no longer be called. */
static void commit_files_on_disk(void) {
    for (const open_file *file = edited_files; file; file = file->next_edited) {
        const h5q_file_info *info = h5q_describe_file(file->handle);
        h5q_error error;
        if (is_edited_here(file) && info->device && h5q_flush(file->handle, &error) != H5Q_OK)
            fprintf(stderr, "h5quill: %s: the changes since the last flush are lost: %s\n", info->name,
                    error.what);
    }
}

bool add_editing_functions(PyObject *module) {
    static PyMethodDef functions[] = {{"edit_file", edit_file, METH_VARARGS, NULL},
                                      {"list_edited_files", list_edited_files, METH_NOARGS, NULL},
                                      {0}};
    Py_AtExit(commit_files_on_disk);
    return PyModule_AddFunctions(module, functions) == 0;
}
