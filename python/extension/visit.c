#include "visit.h"

#include "core/base/map.h"
#include "core/model/walk.h"
#include "names.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    node *group;
    PyObject *function;
    int visits_links, gives_items;
    PyThreadState *thread; /* the caller's, which the walk gives up while it reads */
    h5q_map seen;          /* the addresses of the objects that were met */
    PyObject *result;      /* what the function returned, once that is not None */
    PyObject *damage;      /* the exception for the first fault */
} visitor;

PyObject *describe_link(const h5q_entry *link) {
    return Py_BuildValue("iyy", (int)link->link, link->target, link->target_file);
}

/* The walk starts at "/", so that the rest of a path is relative to the group. */
static const char *relative_path(const char *path) {
    return path + 1;
}

static void note_fault(void *context, const char *path, const h5q_error *error) {
    visitor *v = context;
    PyEval_RestoreThread(v->thread);
    char *full_path = join_path(v->group->path, relative_path(path));
    if (!v->damage) v->damage = new_exception(v->group->file, full_path ? full_path : path, error);
    free(full_path);
    v->thread = PyEval_SaveThread();
}

/* Takes `object`, which is NULL unless it is to be given. Needs the GIL. */
static void call_function(visitor *v, const h5q_visit *visit, h5q_object *object) {
    const char *path = relative_path(visit->path);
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
    const h5q_info *start = h5q_describe(v->group->object);
    h5q_error error;
    bool is_hard = !visit->link || visit->link->link == H5Q_HARD_LINK;
    uint64_t address = visit->link ? visit->link->address : start->address;
    bool is_new = is_hard && !h5q_map_get(&v->seen, 0, address);
    if (is_new && !h5q_map_put(&v->seen, 0, address, 1, h5q_clear(&error))) {
        note_fault(v, visit->path, &error);
        return H5Q_WALK_STOP;
    }
    if (!visit->link) return H5Q_WALK_INTO;
    if (!is_new && !v->visits_links) return H5Q_WALK_PAST;

    h5q_object *object = NULL;
    if (v->gives_items && !v->visits_links) {
        object = h5q_open_address(start->file, address, &error);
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
    return is_new && is_group ? H5Q_WALK_INTO : H5Q_WALK_PAST;
}

PyObject *visit_group(node *group, PyObject *arguments) {
    visitor v = {.group = group};
    if (!PyArg_ParseTuple(arguments, "Opp", &v.function, &v.visits_links, &v.gives_items)) return NULL;
    if (!pin_node(group, PyExc_ValueError)) return NULL;
    h5q_walker walker = {
        .enter = enter, .fault = note_fault, .context = &v, .order = H5Q_BY_NAME, .skims_leaves = true};
    v.thread = PyEval_SaveThread();
    h5q_walk(&walker, group->object, "/");
    h5q_map_free(&v.seen);
    PyEval_RestoreThread(v.thread);
    if (v.damage && !v.result && !PyErr_Occurred()) PyErr_SetObject((PyObject *)Py_TYPE(v.damage), v.damage);
    Py_XDECREF(v.damage);
    return unpin_node(group, v.result ? v.result : Py_NewRef(Py_None));
}
