#include "value_type.h"

#include "core/base/checked.h"
#include "dtype.h"

#include <string.h>

PyTypeObject *value_type_type;

void *keep_memory(PyObject *kept, size_t count, size_t size) {
    uint64_t bytes = h5q_max(h5q_mul(count, size), 1);
    if (bytes > PY_SSIZE_T_MAX) return PyErr_NoMemory();
    PyObject *block = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)bytes);
    char *memory = block ? PyByteArray_AsString(block) : NULL;
    return append_new(kept, block) && memory ? memset(memory, 0, bytes) : NULL;
}

/* ---- From a type to its spelling ---- */

static PyObject *spell_members(const h5q_type *type) {
    PyObject *members = PyList_New(0);
    for (size_t i = 0; members && i < type->member_count; i++) {
        const h5q_member *m = &type->members[i];
        PyObject *what =
            m->type ? spell_type(m->type) : PyBytes_FromStringAndSize(m->value, (Py_ssize_t)type->size);
        if (!append_new(members, Py_BuildValue("ynN", m->name, (Py_ssize_t)m->offset, what)))
            Py_CLEAR(members);
    }
    return members;
}

PyObject *spell_type(const h5q_type *t) {
    PyObject *base = t->base && !t->is_variable ? spell_type(t->base) : Py_NewRef(Py_None);
    return Py_BuildValue(
        "iniiII(IIIIIIi)iiiyiNNNK", (int)t->type_class, (Py_ssize_t)t->size, (int)t->order, t->is_signed,
        t->precision, t->bit_offset, t->sign_position, t->exponent_position, t->exponent_bits,
        t->mantissa_position, t->mantissa_bits, t->exponent_bias, (int)t->leading_bit, t->is_variable,
        t->is_utf8, (int)t->padding, t->tag ? t->tag : "", (int)t->reference_form, base,
        tuple_of_numbers(t->dims, t->rank), spell_members(t), (unsigned long long)t->address);
}

/* ---- From a spelling to its type ---- */

static const h5q_type *build_type(PyObject *kept, PyObject *spelling);

static bool build_members(PyObject *kept, PyObject *given, h5q_type *type) {
    type->member_count = (size_t)PyTuple_Size(given);
    h5q_member *members = keep_memory(kept, type->member_count, sizeof *members);
    type->members = members;
    for (size_t i = 0; members && i < type->member_count; i++) {
        h5q_member *m = &members[i];
        PyObject *what;
        Py_ssize_t offset;
        if (!PyArg_ParseTuple(PyTuple_GetItem(given, (Py_ssize_t)i), "ynO", &m->name, &offset, &what))
            return false;
        m->offset = (size_t)offset;
        if (type->type_class != H5Q_ENUM) {
            m->type = build_type(kept, what);
            if (!m->type) return false;
            type->indirect |= m->type->indirect;
        } else if (PyBytes_Size(what) == (Py_ssize_t)type->size) {
            m->value = PyBytes_AsString(what);
        } else {
            PyErr_SetString(PyExc_ValueError, "The value of an enum's member does not have the enum's size");
            return false;
        }
    }
    return members;
}

static bool fill_type(PyObject *kept, PyObject *spelling, h5q_type *t) {
    int type_class, order, is_signed, leading_bit, is_variable, is_utf8, padding, reference_form;
    Py_ssize_t size;
    unsigned long long address;
    PyObject *base, *dims, *members;
    if (!PyArg_ParseTuple(spelling, "inipII(IIIIIIi)ppiyiOO!O!K", &type_class, &size, &order, &is_signed,
                          &t->precision, &t->bit_offset, &t->sign_position, &t->exponent_position,
                          &t->exponent_bits, &t->mantissa_position, &t->mantissa_bits, &t->exponent_bias,
                          &leading_bit, &is_variable, &is_utf8, &padding, &t->tag, &reference_form, &base,
                          &PyTuple_Type, &dims, &PyTuple_Type, &members, &address))
        return false;
    t->type_class = (h5q_class)type_class;
    t->size = (size_t)size;
    t->address = address;
    t->order = (h5q_byte_order)order;
    t->is_signed = is_signed;
    t->leading_bit = (h5q_leading_bit)leading_bit;
    t->is_variable = is_variable;
    t->is_utf8 = is_utf8;
    t->padding = (h5q_padding)padding;
    t->reference_form = (h5q_reference_form)reference_form;
    t->base = base == Py_None ? NULL : build_type(kept, base);
    t->indirect = is_variable || type_class == H5Q_SEQUENCE || type_class == H5Q_REFERENCE ||
                  (t->base && t->base->indirect);
    uint64_t *lengths = PyErr_Occurred() ? NULL : keep_memory(kept, H5Q_MAX_RANK, sizeof *lengths);
    t->dims = lengths;
    return lengths && parse_numbers(dims, lengths, &t->rank) && build_members(kept, members, t);
}

static const h5q_type *build_type(PyObject *kept, PyObject *spelling) {
    if (Py_EnterRecursiveCall(" in a datatype")) return NULL;
    h5q_type *type = keep_memory(kept, 1, sizeof *type);
    bool is_built = type && fill_type(kept, spelling, type);
    Py_LeaveRecursiveCall();
    return is_built ? type : NULL;
}

static bool build_steps(value_type *self, PyObject *given) {
    self->step_count = (size_t)PyTuple_Size(given);
    self->steps = keep_memory(self->kept, self->step_count, sizeof *self->steps);
    for (size_t i = 0; self->steps && i < self->step_count; i++) {
        gather_step *s = &self->steps[i];
        int kind;
        Py_ssize_t from, to, size;
        if (!PyArg_ParseTuple(PyTuple_GetItem(given, (Py_ssize_t)i), "innn|OO!", &kind, &from, &to, &size,
                              &s->item_dtype, value_type_type, &s->item))
            return false;
        s->kind = (gathering)kind;
        s->from = (size_t)from;
        s->to = (size_t)to;
        s->size = (size_t)size;
    }
    return self->steps;
}

/* ---- The Python type ---- */

static PyObject *value_type_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    PyObject *spelling, *steps = NULL;
    Py_ssize_t item_size = 0;
    if (!PyArg_ParseTuple(arguments, "O!|O!n", &PyTuple_Type, &spelling, &PyTuple_Type, &steps, &item_size))
        return NULL;
    value_type *self = (value_type *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->item_size = (size_t)item_size;
    self->kept = Py_BuildValue("[O]", arguments);
    self->type = self->kept ? build_type(self->kept, spelling) : NULL;
    if (self->type && (!steps || build_steps(self, steps))) return (PyObject *)self;
    Py_DECREF((PyObject *)self);
    return NULL;
}

static void value_type_dealloc(value_type *self) {
    Py_XDECREF(self->kept);
    free_instance((PyObject *)self);
}

static PyObject *value_type_dtype(value_type *self, void *Py_UNUSED(closure)) {
    return dtype_of(self->type);
}

bool add_value_type_type(PyObject *module) {
    static PyGetSetDef properties[] = {{.name = "dtype", .get = (getter)value_type_dtype}, {0}};
    static PyType_Slot slots[] = {
        {Py_tp_new, value_type_new}, {Py_tp_dealloc, value_type_dealloc}, {Py_tp_getset, properties}, {0}};
    static PyType_Spec spec = {.name = "h5quill._core.Type",
                               .basicsize = sizeof(value_type),
                               .flags = Py_TPFLAGS_DEFAULT,
                               .slots = slots};
    value_type_type = add_type(module, &spec, NULL);
    return value_type_type;
}
