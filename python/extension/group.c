#include "group.h"

#include "create.h"
#include "links.h"
#include "names.h"
#include "visit.h"

#include <stdlib.h>
#include <string.h>

/* ---- Links, without the GIL ---- */

static bool is_at(const h5q_object *object, const char *path) {
    const h5q_info *info = h5q_describe(object);
    h5q_object *there = h5q_open_object(info->file, path, NULL);
    bool is_same =
        there && h5q_describe(there)->file == info->file && h5q_describe(there)->address == info->address;
    h5q_close_object(there);
    return is_same;
}

/* An object in another file is named by its path there: the last external link's target, and then the rest of
 * the path that led to it. NULL if that cannot be told, as when a soft link hides the external one. */
static char *path_beyond_link(const h5q_object *group, const char *path, const h5q_object *object) {
    char *prefix = strdup(path);
    char *beyond = NULL;
    for (size_t end = strlen(path); prefix && end > 0 && !beyond; end--) {
        if (path[end] != '/' && path[end] != '\0') continue;
        prefix[end] = '\0';
        h5q_list *found = h5q_find_link(group, prefix, NULL);
        const h5q_entry *link = found ? h5q_list_entry(found, 0) : NULL;
        if (link && link->link == H5Q_EXTERNAL_LINK) {
            char *target = join_path("/", link->target);
            beyond = join_path(target, path + end + strspn(path + end, "/"));
            free(target);
        }
        h5q_close_list(found);
    }
    free(prefix);
    if (beyond && is_at(object, beyond)) return beyond;
    free(beyond);
    return NULL;
}

/* The target of the soft link at `path`, as a path from the same start. Release it with free(). */
static char *path_beside(const char *path, const char *target) {
    char *parent = join_path("/", path);
    if (!parent) return NULL;
    *strrchr(parent, '/') = '\0';
    char *joined = join_path(parent, target);
    free(parent);
    bool is_relative = path[0] != '/' && target[0] != '/';
    if (joined && is_relative) memmove(joined, joined + 1, strlen(joined));
    return joined;
}

/* Whether the path ends in a link of this kind, or in soft links that lead to one. */
static bool ends_in(const h5q_object *group, const char *path, h5q_link kind, unsigned soft_links_left) {
    h5q_list *found = h5q_find_link(group, path, NULL);
    const h5q_entry *last = found ? h5q_list_entry(found, 0) : NULL;
    bool does = last && last->link == kind;
    if (last && last->link == H5Q_SOFT_LINK && soft_links_left) {
        char *target = path_beside(path, last->target);
        does = target && ends_in(group, target, kind, soft_links_left - 1);
        free(target);
    }
    h5q_close_list(found);
    return does;
}

/* Whether the path ends in a link that cannot be followed for a reason other than damage: one that its writer
 * defined, or an external one in a loop. h5py takes those for links that lead nowhere. */
static bool is_dead_end(const h5q_object *group, const char *path, const h5q_error *failure) {
    enum { MOST_SOFT_LINKS = 16 }; /* that h5py follows */
    if (failure->code == H5Q_UNSUPPORTED) return ends_in(group, path, H5Q_USER_LINK, MOST_SOFT_LINKS);
    return failure->code == H5Q_LIMIT && ends_in(group, path, H5Q_EXTERNAL_LINK, MOST_SOFT_LINKS);
}

/* ---- Methods ---- */

/* As in h5py, a path that leads nowhere is a KeyError, and a loop of links a RuntimeError. */
static PyObject *raise_for_path(const node *group, const char *path, const h5q_error *error) {
    if (PyErr_Occurred()) return NULL;
    if (error->code == H5Q_NOT_FOUND)
        return PyErr_Format(PyExc_KeyError, "Unable to open '%s' (%s)", path, error->what);
    if (error->code == H5Q_LIMIT)
        return PyErr_Format(PyExc_RuntimeError, "Unable to open '%s' (%s)", path, error->what);
    char *full_path = join_path(group->path, path);
    raise_error(group->file, full_path ? full_path : path, error);
    free(full_path);
    return NULL;
}

static PyObject *open_path(const node *group, const char *path) {
    if (!*path) return PyErr_Format(PyExc_KeyError, "Unable to open an object with an empty name");
    char *full_path = join_path(group->path, path);
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_object *object = h5q_open_relative(group->object, path, &error);
    if (object && h5q_describe(object)->file != h5q_describe(group->object)->file) {
        free(full_path);
        full_path = path_beyond_link(group->object, path, object);
    }
    if (!object && is_dead_end(group->object, path, &error)) error.code = H5Q_NOT_FOUND;
    PyEval_RestoreThread(thread);
    if (!object) {
        free(full_path);
        return raise_for_path(group, path, &error);
    }
    issue_warnings(group->file, full_path);
    return new_node(group->file, object, full_path);
}

static PyObject *group_subscript(node *group, PyObject *key) {
    if (!PyUnicode_Check(key) && !PyBytes_Check(key))
        return PyObject_CallMethod((PyObject *)group, "_dereference", "(O)", key);
    const char *path = encode_name(key);
    if (!path || !pin_node(group, PyExc_KeyError)) return NULL;
    return unpin_node(group, open_path(group, path));
}

/* A reference outlives a deleted object, and then points at whatever took its place. As in h5py, that is a
 * KeyError. */
static PyObject *raise_for_reference(const node *group, const h5q_error *error) {
    if (PyErr_Occurred() || error->code == H5Q_IO || error->code == H5Q_NOMEM)
        return raise_error(group->file, NULL, error);
    return PyErr_Format(PyExc_KeyError, "Unable to open the target of a reference (%s)", error->what);
}

static PyObject *group_open_reference(node *group, PyObject *arguments) {
    unsigned long long address;
    PyObject *file;
    if (!PyArg_ParseTuple(arguments, "KO", &address, &file)) return NULL;
    h5q_reference reference = {.address = address, .file = file == Py_None ? NULL : PyBytes_AsString(file)};
    if (PyErr_Occurred() || !pin_node(group, PyExc_ValueError)) return NULL;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_object *object = h5q_open_reference(group->object, &reference, &error);
    PyEval_RestoreThread(thread);
    return unpin_node(group,
                      object ? new_node(group->file, object, NULL) : raise_for_reference(group, &error));
}

/* The kind of a link, its target and its file; or None if there is no such link. */
static PyObject *group_find_link(node *group, PyObject *key) {
    const char *path = encode_name(key);
    if (!path || !pin_node(group, PyExc_ValueError)) return NULL;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_list *found = h5q_find_link(group->object, path, &error);
    PyEval_RestoreThread(thread);
    PyObject *result;
    if (found)
        result = describe_link(h5q_list_entry(found, 0));
    else if (!*path || error.code == H5Q_NOT_FOUND)
        result = Py_NewRef(Py_None);
    else if (error.code == H5Q_INVALID) /* The path has no name, as "/" and "." have none. */
        result = describe_link(&(h5q_entry){.link = H5Q_HARD_LINK});
    else
        result = raise_for_path(group, path, &error);
    h5q_close_list(found);
    return unpin_node(group, result);
}

static PyObject *group_list_names(node *group, PyObject *Py_UNUSED(arguments)) {
    return list_names(group, h5q_list_links);
}

static PyObject *group_count_names(node *group, PyObject *Py_UNUSED(arguments)) {
    return count_names(group, h5q_count_links);
}

bool add_group_type(PyObject *module) {
    static PyMethodDef methods[] = {
        {"_open_reference", (PyCFunction)group_open_reference, METH_VARARGS, NULL},
        {"_find_link", (PyCFunction)group_find_link, METH_O, NULL},
        {"_list_names", (PyCFunction)group_list_names, METH_NOARGS, NULL},
        {"_count_names", (PyCFunction)group_count_names, METH_NOARGS, NULL},
        {"_make", (PyCFunction)make_object, METH_VARARGS, NULL},
        {"_make_plain", (PyCFunction)make_plain_dataset, METH_VARARGS, NULL},
        {"_make_link", (PyCFunction)make_link, METH_VARARGS, NULL},
        {"_move", (PyCFunction)move_link, METH_VARARGS, NULL},
        {"_unlink", (PyCFunction)remove_link, METH_O, NULL},
        {"_copy", (PyCFunction)copy_object, METH_VARARGS, NULL},
        {"_visit", (PyCFunction)visit_group, METH_VARARGS, NULL},
        {0}};
    static PyType_Slot slots[] = {{Py_mp_subscript, group_subscript}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {
        .name = "h5quill._core.GroupNode", .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, .slots = slots};
    return add_type(module, &spec, node_type);
}
