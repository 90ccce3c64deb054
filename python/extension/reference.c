#include "reference.h"

#include "region.h"

#include <stddef.h>
#include <structmember.h>

/* A NULL member reads as None. */
typedef struct {
    PyObject ob_base;
    bool has_address;
    uint64_t address; /* as an int it would take a third of the time of a read */
    PyObject *file, *region;
} reference_parts;

static void reference_dealloc(reference_parts *parts) {
    Py_XDECREF(parts->file);
    Py_XDECREF(parts->region);
    free_instance((PyObject *)parts);
}

PyObject *new_reference(const h5q_type *type, const h5q_reference *reference) {
    bool is_region = reference->region || type->reference_form == H5Q_OLD_REGION_REF;
    PyObject *made =
        PyType_GenericAlloc((PyTypeObject *)(is_region ? hooks.RegionReference : hooks.Reference), 0);
    if (!made || reference->address == H5Q_NO_ADDRESS) return made;
    /* It is part of no cycle, and the collector would take as long as all the rest. */
    if (PyObject_GC_IsTracked(made)) PyObject_GC_UnTrack(made);
    reference_parts *parts = (reference_parts *)made;
    parts->has_address = true;
    parts->address = reference->address;
    if (reference->file) parts->file = PyBytes_FromString(reference->file);
    if (reference->region) parts->region = describe_region(reference->region);
    if (!parts->file != !reference->file || !parts->region != !reference->region) Py_CLEAR(made);
    return made;
}

bool take_reference_apart(PyObject *reference, uint64_t *address, PyObject **file, PyObject **region) {
    const reference_parts *parts = (reference_parts *)reference;
    *address = parts->address;
    *file = parts->file ? parts->file : Py_None;
    *region = parts->region ? parts->region : Py_None;
    return parts->has_address;
}

static PyObject *get_address(reference_parts *parts, void *Py_UNUSED(closure)) {
    return parts->has_address ? PyLong_FromUnsignedLongLong(parts->address) : Py_NewRef(Py_None);
}

static int set_address(reference_parts *parts, PyObject *address, void *Py_UNUSED(closure)) {
    parts->has_address = address && address != Py_None;
    return !parts->has_address || parse_number(address, &parts->address) ? 0 : -1;
}

bool add_reference_type(PyObject *module) {
    static PyMemberDef members[] = {{"_file", T_OBJECT, offsetof(reference_parts, file), 0, NULL},
                                    {"_region", T_OBJECT, offsetof(reference_parts, region), 0, NULL},
                                    {0}};
    static PyGetSetDef properties[] = {
        {.name = "_address", .get = (getter)get_address, .set = (setter)set_address}, {0}};
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, reference_dealloc}, {Py_tp_members, members}, {Py_tp_getset, properties}, {0}};
    static PyType_Spec spec = {.name = "h5quill._core.ReferenceParts",
                               .basicsize = sizeof(reference_parts),
                               .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                               .slots = slots};
    return add_type(module, &spec, NULL);
}
