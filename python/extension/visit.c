#include "visit.h"

#include "names.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    node *group;
    PyObject *function;
    int visits_links, gives_items;
    PyThreadState *thread; /* the caller's, which the walk gives up while it reads */
    PyObject *result;      /* what the function returned, once that is not None */
    PyObject *damage;      /* the exception for the first fault */
} visitor;

PyObject *describe_link(const h5q_entry *link) {
    return Py_BuildValue("iyy", (int)link->link, link->target, link->target_file);
}

static void note_fault(void *context, const char *path, const h5q_error *error) {
    visitor *v = context;
    PyEval_RestoreThread(v->thread);
    char *full_path = join_path(v->group->path, path);
    if (!v->damage) v->damage = new_exception(v->group->file, full_path ? full_path : path, error);
    free(full_path);
    v->thread = PyEval_SaveThread();
}

/* Takes `object`, which is NULL unless it is to be given. Needs the GIL. */
static void call_function(visitor *v, const h5q_visit *visit, h5q_object *object) {
    const char *path = visit->path;
    PyObject *item = NULL;
    if (object)
        item = new_node(v->group->file, object, join_path(v->group->path, path));
    else if (v->gives_items)
        item = describe_link(visit->link);
    if (!PyErr_Occurred() && v->group->file->is_closed)
        PyErr_SetString(PyExc_ValueError, "The file was closed during the visit");
    PyObject *name = PyErr_Occurred() || PyErr_CheckSignals() < 0 ? NULL : decode_name(path);
    v->result = name ? PyObject_CallFunctionObjArgs(v->function, name, item, NULL) : NULL;
    if (v->result == Py_None) Py_CLEAR(v->result);
    Py_XDECREF(name);
    Py_XDECREF(item);
}

static h5q_walk_choice enter(void *context, const h5q_visit *visit) {
    visitor *v = context;
    bool is_new_object = visit->link->link == H5Q_HARD_LINK && !visit->is_repeat;
    if (!is_new_object && !v->visits_links) return H5Q_WALK_PAST;

    h5q_object *object = NULL;
    if (v->gives_items && !v->visits_links) {
        h5q_error error;
        object = h5q_open_address(h5q_describe(v->group->object)->file, visit->link->address, &error);
        if (!object) {
            note_fault(v, visit->path, &error);
            return H5Q_WALK_PAST;
        }
    }
    PyEval_RestoreThread(v->thread);
    call_function(v, visit, object);
    bool stops = v->result || PyErr_Occurred();
    v->thread = PyEval_SaveThread();
    if (stops) return H5Q_WALK_STOP;
    bool is_group = visit->object && h5q_describe(visit->object)->kind == H5Q_GROUP;
    return is_group ? H5Q_WALK_INTO : H5Q_WALK_PAST;
}

PyObject *visit_group(node *group, PyObject *arguments) {
    visitor v = {.group = group};
    if (!PyArg_ParseTuple(arguments, "Opp", &v.function, &v.visits_links, &v.gives_items)) return NULL;
    if (!pin_node(group, PyExc_ValueError)) return NULL;
    h5q_visitor callbacks = {.size = sizeof callbacks,
                             .context = &v,
                             .enter = enter,
                             .fault = note_fault,
                             .order = H5Q_BY_NAME,
                             .opens_only_groups = true};
    h5q_error error;
    v.thread = PyEval_SaveThread();
    h5q_status status = h5q_walk_group(group->object, &callbacks, &error);
    PyEval_RestoreThread(v.thread);
    if (status != H5Q_OK && status != H5Q_STOPPED) raise_about(group, &error);
    if (v.damage && !v.result && !PyErr_Occurred()) PyErr_SetObject((PyObject *)Py_TYPE(v.damage), v.damage);
    Py_XDECREF(v.damage);
    return unpin_node(group, v.result ? v.result : Py_NewRef(Py_None));
}
