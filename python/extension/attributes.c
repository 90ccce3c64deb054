#include "attributes.h"

#include "core/base/error.h"
#include "dtype.h"
#include "names.h"
#include "read.h"
#include "set_attribute.h"

typedef struct {
    PyObject ob_base;
    node *owner;
} attributes;

static PyObject *allocate(PyTypeObject *type, node *owner) {
    attributes *self = (attributes *)PyType_GenericAlloc(type, 0);
    if (self) self->owner = (node *)Py_NewRef((PyObject *)owner);
    return (PyObject *)self;
}

PyObject *new_attributes(node *owner) {
    return allocate((PyTypeObject *)hooks.AttributeManager, owner);
}

static PyObject *attributes_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    node *owner;
    return PyArg_ParseTuple(arguments, "O!", node_type, &owner) ? allocate(type, owner) : NULL;
}

static int attributes_traverse(attributes *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)self));
    Py_VISIT(self->owner);
    return 0;
}

static void attributes_dealloc(attributes *self) {
    PyObject_GC_UnTrack(self);
    Py_XDECREF((PyObject *)self->owner);
    free_instance((PyObject *)self);
}

/* NULL with no exception if there is none by that name. */
static h5q_object *find_attribute(const node *owner, const char *name) {
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_object *attribute = h5q_open_attribute(owner->object, name, &error);
    PyEval_RestoreThread(thread);
    if (attribute || error.code == H5Q_NOT_FOUND) return attribute;
    h5q_explain(&error, "attribute \"%s\"", name);
    return raise_about(owner, &error);
}

static h5q_object *require_attribute(const node *owner, const char *name) {
    h5q_object *attribute = find_attribute(owner, name);
    if (!attribute && !PyErr_Occurred())
        PyErr_Format(PyExc_KeyError, "There is no attribute named '%s'", name);
    return attribute;
}

static PyObject *read_attribute(const node *owner, const h5q_object *attribute) {
    const h5q_info *info = h5q_describe(attribute);
    reader r = {.owner = owner, .array = attribute, .dtype = dtype_of(info->type)};
    if (!r.dtype) return NULL;
    conversion *p = is_numpy_number(info->type) ? NULL : make_conversion(info->type, r.dtype, true);
    r.conversion = p;
    parsed_index all;
    select_all(info->shape, &all);
    PyObject *value = PyErr_Occurred() ? NULL : read_values(&r, &all);
    free_conversion(p);
    Py_DECREF(r.dtype);
    return value;
}

static PyObject *attributes_subscript(attributes *self, PyObject *key) {
    const char *name = encode_name(key);
    if (!name || !pin_node(self->owner, PyExc_KeyError)) return NULL;
    h5q_object *attribute = require_attribute(self->owner, name);
    PyObject *value = attribute && !PyErr_Occurred() ? read_attribute(self->owner, attribute) : NULL;
    h5q_close_object(attribute);
    return unpin_node(self->owner, value);
}

static int attributes_assign(attributes *self, PyObject *key, PyObject *value) {
    if (!value) return delete_attribute(self->owner, key) ? 0 : -1;
    int is_set = set_plain_attribute(self->owner, key, value);
    if (is_set) return is_set > 0 ? 0 : -1;
    PyObject *result = PyObject_CallMethod((PyObject *)self, "create", "OO", key, value);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static PyObject *attributes_set(attributes *self, PyObject *arguments) {
    return set_attribute(self->owner, arguments);
}

static PyObject *attributes_has(attributes *self, PyObject *key) {
    const char *name = encode_name(key);
    if (!name || !pin_node(self->owner, PyExc_ValueError)) return NULL;
    h5q_object *attribute = find_attribute(self->owner, name);
    PyObject *is_present = PyBool_FromLong(attribute != NULL);
    h5q_close_object(attribute);
    return unpin_node(self->owner, is_present);
}

static PyObject *attributes_open(attributes *self, PyObject *key) {
    const char *name = encode_name(key);
    if (!name || !pin_node(self->owner, PyExc_KeyError)) return NULL;
    h5q_object *attribute = require_attribute(self->owner, name);
    return unpin_node(self->owner, attribute ? new_node(self->owner->file, attribute, NULL) : NULL);
}

static PyObject *attributes_count_names(attributes *self, PyObject *Py_UNUSED(arguments)) {
    return count_names(self->owner, h5q_count_attributes);
}

static PyObject *attributes_list_names(attributes *self, PyObject *Py_UNUSED(arguments)) {
    return list_names(self->owner, h5q_list_attributes);
}

static PyObject *attributes_owner(attributes *self, void *Py_UNUSED(closure)) {
    return Py_NewRef((PyObject *)self->owner);
}

bool add_attributes_type(PyObject *module) {
    static PyMethodDef methods[] = {{"_has", (PyCFunction)attributes_has, METH_O, NULL},
                                    {"_set", (PyCFunction)attributes_set, METH_VARARGS, NULL},
                                    {"_open", (PyCFunction)attributes_open, METH_O, NULL},
                                    {"_count_names", (PyCFunction)attributes_count_names, METH_NOARGS, NULL},
                                    {"_list_names", (PyCFunction)attributes_list_names, METH_NOARGS, NULL},
                                    {0}};
    static PyGetSetDef properties[] = {{.name = "_owner", .get = (getter)attributes_owner}, {0}};
    static PyType_Slot slots[] = {{Py_tp_new, attributes_new},
                                  {Py_tp_dealloc, attributes_dealloc},
                                  {Py_tp_traverse, attributes_traverse},
                                  {Py_mp_subscript, attributes_subscript},
                                  {Py_mp_ass_subscript, attributes_assign},
                                  {Py_tp_methods, methods},
                                  {Py_tp_getset, properties},
                                  {0}};
    static PyType_Spec spec = {.name = "h5quill._core.Attributes",
                               .basicsize = sizeof(attributes),
                               .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
                               .slots = slots};
    return add_type(module, &spec, NULL);
}
