#include "create.h"

#include "change.h"
#include "gather.h"
#include "names.h"
#include "new_storage.h"

#include <time.h>

/* Make the object and write its values, if there are any. It keeps its link only if both succeed. Without the
 * GIL. */
static h5q_object *make_and_fill(const node *group, const char *path, const h5q_new_object *object,
                                 const h5q_source *values, h5q_error *error) {
    h5q_object *made = h5q_make_object(group->object, path, object, error);
    if (!made || !values->buffer_size) return made;
    h5q_status status = h5q_write_from(made, NULL, values, error);
    if (status == H5Q_OK || status == H5Q_RANGE) return made;
    if (path) h5q_unlink(group->object, path, NULL);
    h5q_close_object(made);
    return NULL;
}

/* `name` is None for an object that no link leads to. `if_taken` is the class of exception for a name that
 * exists. */
static PyObject *create(node *group, PyObject *name, const h5q_new_object *object, const h5q_source *values,
                        PyObject *if_taken) {
    const char *path = name == Py_None ? NULL : encode_new_name(name);
    if (PyErr_Occurred() || !begin_change(group, PyExc_ValueError)) return NULL;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_object *made = make_and_fill(group, path, object, values, &error);
    PyEval_RestoreThread(thread);
    PyObject *result = made ? new_node(group->file, made, path ? join_path(group->path, path) : NULL) : NULL;
    PyObject *refusal = PyExc_ValueError;
    if (!made && error.cause == H5Q_CAUSE_NAME_TAKEN) refusal = if_taken;
    if (!made && error.code == H5Q_UNSUPPORTED && values->buffer_size) refusal = hooks.ConversionError;
    if (!end_change(group, path, &error, refusal)) Py_CLEAR(result);
    return result;
}

PyObject *make_plain_dataset(node *group, PyObject *arguments) {
    PyObject *name, *array, *if_taken;
    if (!PyArg_UnpackTuple(arguments, "_make_plain", 3, 3, &name, &array, &if_taken)) return NULL;
    gathered values = {0};
    uint64_t dims[H5Q_MAX_RANK];
    h5q_shape shape;
    /* The package decides whether the groups on the way track the order too. */
    bool tracks_order = group->object && h5q_describe(group->object)->tracks_attribute_order;
    if (tracks_order || !gather_new_numbers(array, &values, &shape, dims)) return Py_NewRef(Py_None);
    h5q_new_object object = {
        .size = sizeof object, .kind = H5Q_DATASET, .type = values.source.type, .shape = &shape};
    PyObject *made = create(group, name, &object, &values.source, if_taken);
    release_gathered(&values);
    return made;
}

PyObject *make_object(node *group, PyObject *arguments) {
    PyObject *name, *if_taken, *dims = Py_None, *max_dims = Py_None, *storage = Py_None, *given = Py_None;
    const value_type *type = NULL;
    int kind, tracks_order, tracks_times;
    if (!PyArg_ParseTuple(arguments, "OOipp|O!OOOO", &name, &if_taken, &kind, &tracks_order, &tracks_times,
                          value_type_type, &type, &dims, &max_dims, &storage, &given))
        return NULL;
    h5q_list_settings settings = {.tracks_order = tracks_order, .indexes_order = tracks_order};
    uint32_t now = tracks_times ? (uint32_t)time(NULL) : 0;
    new_shape shape;
    new_storage described = {0};
    gathered values = {0};
    h5q_new_object object = {.size = sizeof object,
                             .kind = (h5q_kind)kind,
                             .type = type ? type->type : NULL,
                             .shape = &shape.shape,
                             .storage = storage == Py_None ? NULL : &described.storage,
                             .links = settings,
                             .attributes = settings,
                             .access_time = now,
                             .modification_time = now,
                             .change_time = now,
                             .birth_time = now};
    bool is_described = parse_shape(dims, max_dims, &shape) &&
                        (storage == Py_None || parse_storage(storage, &object, &described)) &&
                        (given == Py_None || gather_values(given, &values));
    PyObject *made = is_described ? create(group, name, &object, &values.source, if_taken) : NULL;
    release_gathered(&values);
    release_storage(&described);
    return made;
}
