#include "module.h"

#include "arrow_capsule.h"
#include "attributes.h"
#include "dataset.h"
#include "decode_strings.h"
#include "decoded.h"
#include "edited_file.h"
#include "group.h"
#include "jobs.h"
#include "netcdf_model.h"
#include "new_storage.h"
#include "reference.h"

#include <stdlib.h>
#include <string.h>

struct hooks hooks;
struct interned interned;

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

const char *encode_new_name(PyObject *name) {
    Py_ssize_t length = 0;
    const char *bytes = PyUnicode_Check(name) ? PyUnicode_AsUTF8AndSize(name, &length) : encode_name(name);
    if (bytes && PyBytes_Check(name)) length = PyBytes_Size(name);
    if (!bytes || strlen(bytes) == (size_t)length) return bytes;
    PyErr_Format(PyExc_ValueError, "A name cannot hold a NUL character, as %R does", name);
    return NULL;
}

bool parse_number(PyObject *given, uint64_t *number) {
    /* h5py takes a float too, as programs work out lengths with `/`. */
    PyObject *integer = PyFloat_Check(given) ? PyNumber_Long(given) : PyNumber_Index(given);
    *number = integer ? PyLong_AsUnsignedLongLong(integer) : 0;
    Py_XDECREF(integer);
    return !PyErr_Occurred();
}

bool parse_numbers(PyObject *given, uint64_t *numbers, unsigned *count) {
    PyObject *tuple = PySequence_Tuple(given);
    if (!tuple) return false;
    if (PyTuple_Size(tuple) > H5Q_MAX_RANK)
        PyErr_Format(PyExc_ValueError, "HDF5 allows at most %d dimensions", H5Q_MAX_RANK);
    for (*count = 0; *count < PyTuple_Size(tuple) && !PyErr_Occurred(); ++*count)
        parse_number(PyTuple_GetItem(tuple, *count), &numbers[*count]);
    Py_DECREF(tuple);
    return !PyErr_Occurred();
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

static PyMethodDef functions[] = {{"without_secrets", without_secrets, METH_O, NULL},
                                  {"set_hooks", set_hooks, METH_O, NULL},
                                  {"spelled_filters", spelled_filters, METH_O, NULL},
                                  {"can_encode", can_encode, METH_O, NULL},
                                  {"decode_strings", decode_strings, METH_VARARGS, NULL},
                                  {"list_decoders", list_decoders, METH_NOARGS, NULL},
                                  {0}};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT, .m_name = "h5quill._core", .m_size = -1, .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    if (!module) return NULL;
    interned = (struct interned){PyUnicode_InternFromString("copy"), PyUnicode_InternFromString("dtype"),
                                 PyUnicode_InternFromString("metadata"), PyUnicode_InternFromString("ndim")};
    bool is_made = !PyErr_Occurred() && PyModule_AddStringConstant(module, "version", h5q_version()) == 0 &&
                   add_open_file_type(module) && add_node_type(module) && add_group_type(module) &&
                   add_dataset_type(module) && add_attributes_type(module) && add_arrow_functions(module) &&
                   add_decoding_functions(module) && add_netcdf_functions(module) && add_job_type(module) &&
                   add_value_type_type(module) && add_editing_functions(module) && add_reference_type(module);
    if (!is_made) Py_CLEAR(module);
    return module;
}
