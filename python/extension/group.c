#include "group.h"

#include "core/format/entries.h"
#include "core/model/object.h"
#include "names.h"
#include "visit.h"

#include <stdlib.h>
#include <string.h>

/* ---- Links, without the GIL ---- */

/* The link that the last name of a path is, without following it. */
typedef struct {
    const h5q_entry *entry; /* NULL if the path has no names, and so is the root or the group itself */
    h5q_object *parent;
    h5q_entries entries;
    char *path;
} found_link;

static void release_link(found_link *link) {
    h5q_free_entries(&link->entries);
    h5q_close_object(link->parent);
    free(link->path);
}

/* Release `link` afterwards, on failure too. */
static bool find_link(const h5q_object *group, const char *path, found_link *link, h5q_error *err) {
    h5q_clear(err);
    *link = (found_link){.path = join_path("/", path), .entries = {.arena = {.budget = group->arena.budget}}};
    if (!link->path) return h5q_fail(err, H5Q_NOMEM, H5Q_NO_ADDRESS, "out of memory");
    char *last_slash = strrchr(link->path, '/');
    link->entries.only = last_slash + 1;
    if (!*link->entries.only) return true;

    bool is_absolute = path[0] == '/';
    bool is_nested = last_slash != link->path;
    if (is_absolute || is_nested) {
        *last_slash = '\0';
        link->parent = h5q_open_relative(group, is_nested ? link->path + !is_absolute : "/", err);
        group = link->parent;
        if (!group) return false;
    }
    if (group->info.kind == H5Q_GROUP && !h5q_collect_links(&group->header, &link->entries, err))
        return false;
    if (link->entries.items.count) {
        link->entry = &((const h5q_item *)link->entries.items.items)->entry;
        return true;
    }
    const h5q_error *damage = h5q_damage_cause(&link->entries.damage, 0);
    if (damage) *err = *damage;
    return h5q_fail(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "there is no such link");
}

static bool is_at(const h5q_object *object, const char *path) {
    h5q_object *there = h5q_open_object(object->info.file, path, NULL);
    bool is_same =
        there && there->info.file == object->info.file && there->info.address == object->info.address;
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
        found_link link;
        h5q_error ignored;
        if (find_link(group, prefix, &link, &ignored) && link.entry &&
            link.entry->link == H5Q_EXTERNAL_LINK) {
            char *target = join_path("/", link.entry->target);
            beyond = join_path(target, path + end + strspn(path + end, "/"));
            free(target);
        }
        release_link(&link);
    }
    free(prefix);
    if (beyond && is_at(object, beyond)) return beyond;
    free(beyond);
    return NULL;
}

/* Whether the path ends in a link of this kind, or in soft links that lead to one. */
static bool ends_in(const h5q_object *group, const char *path, h5q_link kind, unsigned soft_links_left) {
    found_link link;
    h5q_error ignored;
    const h5q_entry *last = find_link(group, path, &link, &ignored) ? link.entry : NULL;
    bool does = last && last->link == kind;
    if (last && last->link == H5Q_SOFT_LINK && soft_links_left)
        does = ends_in(link.parent ? link.parent : group, last->target, kind, soft_links_left - 1);
    release_link(&link);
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
    if (object && object->info.file != group->object->info.file) {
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
    found_link link;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    bool is_found = find_link(group->object, path, &link, &error);
    PyEval_RestoreThread(thread);
    PyObject *result;
    if (!*path || error.code == H5Q_NOT_FOUND)
        result = Py_NewRef(Py_None);
    else if (is_found)
        result = describe_link(link.entry ? link.entry : &(h5q_entry){.link = H5Q_HARD_LINK});
    else
        result = raise_for_path(group, path, &error);
    release_link(&link);
    return unpin_node(group, result);
}

static PyObject *group_list_names(node *group, PyObject *Py_UNUSED(arguments)) {
    return list_names(group, h5q_list_links);
}

bool add_group_type(PyObject *module) {
    static PyMethodDef methods[] = {
        {"_open_reference", (PyCFunction)group_open_reference, METH_VARARGS, NULL},
        {"_find_link", (PyCFunction)group_find_link, METH_O, NULL},
        {"_list_names", (PyCFunction)group_list_names, METH_NOARGS, NULL},
        {"_visit", (PyCFunction)visit_group, METH_VARARGS, NULL},
        {0}};
    static PyType_Slot slots[] = {{Py_mp_subscript, group_subscript}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {
        .name = "h5quill._core.GroupNode", .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, .slots = slots};
    return add_type(module, &spec, node_type);
}
