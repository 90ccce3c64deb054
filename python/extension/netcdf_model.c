#include "netcdf_model.h"

#include "core/base/error.h"
#include "read.h"
#include "toolkit/decode/netcdf/model.h"

#include <string.h>

/* ---- The model ---- */

/* A name that is not UTF-8 stays distinct, as it does in Python's names of files. */
static PyObject *text_of(const char *name) {
    return PyUnicode_DecodeUTF8(name, (Py_ssize_t)strlen(name), "surrogateescape");
}

typedef PyObject *describe_fn(const void *item);

static PyObject *describe_all(const void *pointers, size_t count, describe_fn *describe) {
    const void *const *items = pointers;
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        if (!append_new(list, describe(items[i]))) Py_CLEAR(list);
    return list;
}

static PyObject *describe_dimension(const void *item) {
    const netcdf_dimension *dimension = item;
    return Py_BuildValue("NKN", text_of(dimension->name), (unsigned long long)dimension->length,
                         PyBool_FromLong(dimension->is_unlimited));
}

static PyObject *describe_variable(const void *item) {
    const netcdf_variable *variable = item;
    PyObject *padding = variable->padding ? PyBytes_FromStringAndSize((const char *)variable->padding,
                                                                      (Py_ssize_t)variable->padding_size)
                                          : Py_NewRef(Py_None);
    return Py_BuildValue("NyNN", text_of(variable->name), variable->path,
                         describe_all(variable->dimensions, variable->rank, describe_dimension), padding);
}

static PyObject *describe_type(const void *item) {
    const netcdf_type *type = item;
    return Py_BuildValue("Ny", text_of(type->name), type->path);
}

static PyObject *describe_fault(const void *item) {
    const netcdf_fault *fault = item;
    h5q_status code = fault->cause.code;
    bool is_damage = code != H5Q_NOT_FOUND && code != H5Q_UNSUPPORTED && code != H5Q_LIMIT;
    PyObject *offset = fault->cause.offset == H5Q_NO_ADDRESS
                           ? Py_NewRef(Py_None)
                           : PyLong_FromUnsignedLongLong(fault->cause.offset);
    return Py_BuildValue("NNNN", text_of(fault->name), PyUnicode_FromFormat("%s", fault->cause.what), offset,
                         PyBool_FromLong(is_damage));
}

static PyObject *describe_group(const void *item) {
    const netcdf_group *group = item;
    return Py_BuildValue("NyNNNNN", text_of(group->name), group->path,
                         describe_all(group->dimensions, group->dimension_count, describe_dimension),
                         describe_all(group->variables, group->variable_count, describe_variable),
                         describe_all(group->types, group->type_count, describe_type),
                         describe_all(group->faults, group->fault_count, describe_fault),
                         describe_all(group->groups, group->group_count, describe_group));
}

static PyObject *read_model(PyObject *Py_UNUSED(module), PyObject *file) {
    node *n = as_node(file);
    if (!n || !pin_node(n, PyExc_ValueError)) return NULL;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    netcdf_model *model = h5q_netcdf_read_model(h5q_describe(n->object)->file, &error);
    PyEval_RestoreThread(thread);

    PyObject *result = NULL;
    if (!model || PyErr_Occurred())
        raise_error(n->file, NULL, &error);
    else
        result = Py_BuildValue("NN", describe_group(h5q_netcdf_root(model)),
                               PyBool_FromLong(h5q_netcdf_is_declared(model)));
    h5q_netcdf_free_model(model);
    return unpin_node(n, result);
}

static PyObject *decode_padding(PyObject *Py_UNUSED(module), PyObject *arguments) {
    node *n;
    PyObject *element;
    if (!PyArg_ParseTuple(arguments, "O!S", node_type, &n, &element)) return NULL;
    if (!pin_node(n, PyExc_ValueError)) return NULL;
    const h5q_info *info = h5q_describe(n->object);
    if (info->kind != H5Q_DATASET || info->type->size != (size_t)PyBytes_Size(element))
        return unpin_node(n, PyErr_Format(PyExc_OSError, "The file has changed while it was being opened"));
    return unpin_node(n, read_element(n, PyBytes_AsString(element)));
}

/* ---- Attributes ---- */

/* netCDF stores text as one string of fixed size, and counts every byte of it, even after a NUL. */
static PyObject *characters_of(const h5q_object *attribute) {
    const h5q_info *info = h5q_describe(attribute);
    if (info->type->type_class != H5Q_STRING || info->type->is_variable || info->shape->rank > 0)
        return Py_NewRef(Py_None);
    size_t size = info->shape->is_null ? 0 : info->type->size;
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (!bytes || !size || h5q_read(attribute, NULL, H5Q_RAW, PyBytes_AsString(bytes), size, NULL) == H5Q_OK)
        return bytes;
    Py_DECREF(bytes);
    return Py_NewRef(Py_None);
}

/* An attribute that fails here has None, so that reading it the usual way raises the usual exception. */
static PyObject *describe_attribute(const h5q_list *attributes, size_t index) {
    PyThreadState *thread = PyEval_SaveThread();
    h5q_object *attribute = h5q_list_open(attributes, index, NULL);
    PyEval_RestoreThread(thread);
    PyObject *characters = attribute ? characters_of(attribute) : Py_NewRef(Py_None);
    h5q_close_object(attribute);
    if (PyErr_Occurred()) {
        Py_XDECREF(characters);
        return NULL;
    }
    return Py_BuildValue("yN", h5q_list_entry(attributes, index)->name, characters);
}

static PyObject *list_attributes(PyObject *Py_UNUSED(module), PyObject *owner) {
    node *n = as_node(owner);
    if (!n || !pin_node(n, PyExc_ValueError)) return NULL;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_list *attributes = h5q_list_attributes(n->object, H5Q_BY_CREATION, &error);
    PyEval_RestoreThread(thread);

    const h5q_error *failure = attributes ? h5q_list_loss(attributes, 0) : &error;
    PyObject *list = failure ? raise_about(n, failure) : PyList_New(0);
    for (size_t i = 0; list && i < h5q_list_count(attributes); i++) {
        if (h5q_netcdf_hides_attribute(h5q_list_entry(attributes, i)->name)) continue;
        if (!append_new(list, describe_attribute(attributes, i))) Py_CLEAR(list);
    }
    h5q_close_list(attributes);
    return unpin_node(n, list);
}

bool add_netcdf_functions(PyObject *module) {
    static PyMethodDef functions[] = {{"netcdf_model", read_model, METH_O, NULL},
                                      {"netcdf_padding", decode_padding, METH_VARARGS, NULL},
                                      {"netcdf_attributes", list_attributes, METH_O, NULL},
                                      {0}};
    return PyModule_AddFunctions(module, functions) == 0;
}
