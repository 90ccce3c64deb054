#include "module.h"

#include "arrow_capsule.h"
#include "attributes.h"
#include "dataset.h"
#include "decoded.h"
#include "group.h"
#include "jobs.h"
#include "netcdf_model.h"

#include <stdlib.h>
#include <string.h>

struct hooks hooks;

PyTypeObject *add_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base) {
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpecWithBases(spec, (PyObject *)base);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

void free_instance(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    freefunc release = (freefunc)PyType_GetSlot(type, Py_tp_free);
    release(self);
    Py_DECREF((PyObject *)type);
}

PyObject *decode_name(const char *name) {
    PyObject *text = PyUnicode_FromString(name);
    if (text || !PyErr_ExceptionMatches(PyExc_UnicodeDecodeError)) return text;
    PyErr_Clear();
    return PyBytes_FromString(name);
}

const char *encode_name(PyObject *name) {
    if (PyUnicode_Check(name)) return PyUnicode_AsUTF8AndSize(name, NULL);
    if (PyBytes_Check(name)) return PyBytes_AsString(name);
    PyErr_Format(PyExc_TypeError, "A name should be string or bytes, not %R", Py_TYPE(name));
    return NULL;
}

PyObject *tuple_of_numbers(const uint64_t *numbers, size_t count) {
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple && i < count; i++) {
        PyObject *number = PyLong_FromUnsignedLongLong(numbers[i]);
        if (!number || PyTuple_SetItem(tuple, (Py_ssize_t)i, number) < 0) Py_CLEAR(tuple);
    }
    return tuple;
}

bool append_new(PyObject *list, PyObject *item) {
    bool is_appended = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return is_appended;
}

static bool set_hook(PyObject **hook, PyObject *given, const char *name) {
    PyObject *value = PyMapping_GetItemString(given, name);
    if (!value) return false;
    Py_XDECREF(*hook);
    *hook = value;
    return true;
}

static PyObject *set_hooks(PyObject *Py_UNUSED(module), PyObject *given) {
#define SET_HOOK(name)                                                                                       \
    if (!set_hook(&hooks.name, given, #name)) return NULL;
    HOOKS(SET_HOOK)
    return Py_NewRef(Py_None);
}

static PyObject *without_secrets(PyObject *Py_UNUSED(module), PyObject *name) {
    PyObject *bytes;
    if (!PyUnicode_FSConverter(name, &bytes)) return NULL;
    char *copy = strdup(PyBytes_AsString(bytes));
    Py_DECREF(bytes);
    if (!copy) return PyErr_NoMemory();
    h5q_hide_secrets(copy);
    PyObject *shown = PyUnicode_DecodeFSDefault(copy);
    free(copy);
    return shown;
}

static PyMethodDef functions[] = {
    {"without_secrets", without_secrets, METH_O, NULL}, {"set_hooks", set_hooks, METH_O, NULL}, {0}};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT, .m_name = "h5quill._core", .m_size = -1, .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    if (!module) return NULL;
    bool is_made = PyModule_AddStringConstant(module, "version", h5q_version()) == 0 &&
                   add_open_file_type(module) && add_node_type(module) && add_group_type(module) &&
                   add_dataset_type(module) && add_attributes_type(module) && add_arrow_functions(module) &&
                   add_decoding_functions(module) && add_netcdf_functions(module) && add_job_type(module);
    if (!is_made) Py_CLEAR(module);
    return module;
}
