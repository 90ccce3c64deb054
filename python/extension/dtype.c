#include "dtype.h"

#include "h5quill_toolkit.h"

static PyObject *describe(const h5q_type *type);

static PyObject *enum_value(const h5q_type *base, const void *value) {
    if (base->is_signed) {
        int64_t number = 0;
        h5q_convert(base, value, base->size, 1, H5Q_INT64, &number, NULL);
        return PyLong_FromLongLong(number);
    }
    uint64_t number = 0;
    h5q_convert(base, value, base->size, 1, H5Q_UINT64, &number, NULL);
    return PyLong_FromUnsignedLongLong(number);
}

/* (name, value) for each member of an enum; (name, offset, type) for each of a compound. */
static PyObject *describe_members(const h5q_type *type) {
    PyObject *members = PyList_New(0);
    for (size_t i = 0; members && i < type->member_count; i++) {
        const h5q_member *m = &type->members[i];
        PyObject *member = type->type_class == H5Q_ENUM
                               ? Py_BuildValue("yN", m->name, enum_value(type->base, m->value))
                               : Py_BuildValue("ynN", m->name, (Py_ssize_t)m->offset, describe(m->type));
        if (!append_new(members, member)) Py_CLEAR(members);
    }
    return members;
}

/* NumPy's name for a number, such as "<f8". VAX floats are converted to this machine's byte order. */
static PyObject *name_of_number(const h5q_type *type, h5q_numpy_type number) {
    static const char order_letters[] = {
        [H5Q_LITTLE_ENDIAN] = '<', [H5Q_BIG_ENDIAN] = '>', [H5Q_VAX_ORDER] = '='};
    if (number.size)
        return PyUnicode_FromFormat("%c%c%zu", order_letters[number.order], number.kind, number.size);
    if (number.kind == 'i' || number.kind == 'u')
        return PyErr_Format(PyExc_TypeError, "NumPy has no integer of %u bits", type->precision);
    if (type->type_class == H5Q_COMPOUND) type = type->members[0].type;
    if (type->type_class == H5Q_COMPLEX) type = type->base;
    return PyErr_Format(PyExc_ValueError,
                        "Insufficient precision in available types to represent a float with %u bits of "
                        "exponent and %u of mantissa",
                        type->exponent_bits, type->mantissa_bits);
}

/* A tuple of the class, the size, and what else tells the types of that class apart. All that NumPy has as
 * plain numbers count as one class. */
static PyObject *describe(const h5q_type *type) {
    enum { ANY_NUMBER = -1 };
    int kind = (int)type->type_class;
    Py_ssize_t size = (Py_ssize_t)type->size;
    h5q_numpy_type number = h5q_numpy_type_of(type);
    if (number.kind && (type->type_class != H5Q_ENUM || number.kind == 'b'))
        return Py_BuildValue("inN", ANY_NUMBER, size, name_of_number(type, number));
    switch (type->type_class) {
    case H5Q_STRING: return Py_BuildValue("inii", kind, size, type->is_variable, type->is_utf8);
    case H5Q_OPAQUE: return Py_BuildValue("iny", kind, size, type->tag);
    case H5Q_REFERENCE: return Py_BuildValue("ini", kind, size, (int)type->reference_form);
    case H5Q_COMPOUND: return Py_BuildValue("iniN", kind, size, type->indirect, describe_members(type));
    case H5Q_ENUM: return Py_BuildValue("inNN", kind, size, describe(type->base), describe_members(type));
    case H5Q_ARRAY:
        return Py_BuildValue("inNN", kind, size, describe(type->base),
                             tuple_of_numbers(type->dims, type->rank));
    default: return Py_BuildValue("inN", kind, size, describe(type->base));
    }
}

PyObject *dtype_of(const h5q_type *type) {
    /* Other dtypes have parts that their user may change, such as the names of fields. */
    bool can_be_shared =
        type->type_class == H5Q_INTEGER || type->type_class == H5Q_FLOAT || type->type_class == H5Q_STRING;
    PyObject *description = describe(type);
    if (!description) return NULL;
    PyObject *dtype = PyObject_CallFunctionObjArgs(can_be_shared ? hooks.shared_dtype : hooks.make_dtype,
                                                   description, NULL);
    Py_DECREF(description);
    return dtype;
}
