#include "change.h"

static void refuse_as_read_only(PyObject *message, PyObject *refusal) {
    PyObject *type = message ? PyObject_CallFunctionObjArgs(hooks.read_only_error, refusal, NULL) : NULL;
    if (type) PyErr_SetObject(type, message);
    Py_XDECREF(type);
}

bool begin_change(node *n, PyObject *refusal) {
    if (!pin_node(n, PyExc_ValueError)) return false;
    if (n->file->may_write) return true;
    PyObject *message =
        describe_error(n->file, NULL,
                       &(h5q_error){.offset = H5Q_NO_ADDRESS,
                                    .what = "the file is open only for reading; mode 'r+' can change it"});
    refuse_as_read_only(message, refusal);
    Py_XDECREF(message);
    return unpin_node(n, NULL);
}

static void raise_failure(const node *n, const char *name, const h5q_error *error, PyObject *refusal) {
    bool is_refusal = error->code == H5Q_INVALID || error->code == H5Q_UNSUPPORTED ||
                      error->code == H5Q_NO_FILTER || (error->code == H5Q_NOT_FOUND && !error->system_error);
    PyObject *message = describe_error(n->file, n->path, error);
    if (message && name) {
        /* Libraries know a name that is taken by libhdf5's words for it. */
        const char *hint = error->cause == H5Q_CAUSE_NAME_TAKEN ? " (name already exists)" : "";
        PyObject *longer = PyUnicode_FromFormat("Cannot change '%s'%s: %U", name, hint, message);
        Py_DECREF(message);
        message = longer;
    }
    if (!message) return;
    if (error->cause == H5Q_CAUSE_READ_ONLY && is_refusal)
        refuse_as_read_only(message, refusal);
    else if (is_refusal)
        PyErr_SetObject(refusal, message);
    else
        raise_system_error(error, message);
    Py_DECREF(message);
}

bool end_change(node *n, const char *name, const h5q_error *error, PyObject *refusal) {
    n->file->host->changes++;
    if (error->code != H5Q_OK && error->code != H5Q_RANGE && !PyErr_Occurred())
        raise_failure(n, name, error, refusal);
    unpin_node(n, NULL);
    return !PyErr_Occurred();
}
