#include "names.h"

#include <stdlib.h>
#include <string.h>

PyObject *new_exception(const open_file *s, const char *path, const h5q_error *error) {
    if (PyErr_Occurred()) return NULL;
    raise_error(s, path, error);
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return value;
}

static PyObject *describe_list(const node *owner, const h5q_list *list) {
    PyObject *names = PyErr_Occurred() ? NULL : PyList_New(0);
    for (size_t i = 0; names && i < h5q_list_count(list); i++)
        if (!append_new(names, decode_name(h5q_list_entry(list, i)->name))) Py_CLEAR(names);
    if (!names) return NULL;
    const h5q_error *loss = h5q_list_loss(list, 0);
    return Py_BuildValue("NN", names,
                         loss ? new_exception(owner->file, owner->path, loss) : Py_NewRef(Py_None));
}

PyObject *list_names(node *owner, list_fn *list) {
    if (!pin_node(owner, PyExc_ValueError)) return NULL;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_list *entries = list(owner->object, H5Q_BY_CREATION, &error);
    PyEval_RestoreThread(thread);
    PyObject *result = entries ? describe_list(owner, entries) : raise_about(owner, &error);
    h5q_close_list(entries);
    return unpin_node(owner, result);
}

PyObject *count_names(node *owner, count_fn *count) {
    if (!pin_node(owner, PyExc_ValueError)) return NULL;
    h5q_error error;
    uint64_t found;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_status status = count(owner->object, &found, &error);
    PyEval_RestoreThread(thread);
    return unpin_node(owner,
                      status == H5Q_OK ? PyLong_FromUnsignedLongLong(found) : raise_about(owner, &error));
}

char *join_path(const char *base, const char *path) {
    if (path[0] == '/' || (base && strcmp(base, "/") == 0)) base = "";
    if (!base) return NULL;
    size_t size = strlen(base);
    char *joined = malloc(size + strlen(path) + sizeof "/");
    if (!joined) return NULL;
    memcpy(joined, base, size + 1);
    while (*path) {
        size_t length = strcspn(path, "/");
        bool stays = length == 0 || (length == 1 && path[0] == '.');
        if (!stays) {
            joined[size++] = '/';
            memcpy(joined + size, path, length);
            size += length;
        }
        path += length + (path[length] == '/');
    }
    if (size == 0) joined[size++] = '/';
    joined[size] = '\0';
    return joined;
}
