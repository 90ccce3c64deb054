#include "conversion.h"

#include "core/format/ieee.h"
#include "core/format/message/datatype.h"
#include "core/type/number.h"
#include "dtype.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* The dtype that a part is converted to. */
typedef struct {
    PyObject *dtype;
    char kind; /* NumPy's letter */
    size_t size;
    h5q_byte_order order;
} target;

static bool choose_part_step(conversion *p, const h5q_part *part, const target *to, bool decodes_strings);

/* Python caches the look-up only of a name that is interned. */
static PyObject *get_attribute(PyObject *owner, const char *name) {
    PyObject *key = PyUnicode_InternFromString(name);
    PyObject *value = key ? PyObject_GetAttr(owner, key) : NULL;
    Py_XDECREF(key);
    return value;
}

static bool read_size(PyObject *owner, const char *name, size_t *size) {
    PyObject *value = get_attribute(owner, name);
    *size = value ? PyLong_AsSize_t(value) : 0;
    Py_XDECREF(value);
    return !PyErr_Occurred();
}

/* A dtype's `str` starts with its byte order and its kind, as in "<f8". */
static bool inspect(PyObject *dtype, target *to) {
    PyObject *text = get_attribute(dtype, "str");
    const char *letters = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    if (letters) {
        *to = (target){.dtype = dtype, .kind = letters[1], .order = H5Q_HOST_ORDER};
        if (letters[0] == '<') to->order = H5Q_LITTLE_ENDIAN;
        if (letters[0] == '>') to->order = H5Q_BIG_ENDIAN;
    }
    Py_XDECREF(text);
    return letters && read_size(dtype, "itemsize", &to->size);
}

/* An attribute of a dtype. NULL with no exception if it is None. */
static PyObject *optional(PyObject *dtype, const char *name) {
    PyObject *value = get_attribute(dtype, name);
    if (value == Py_None) Py_CLEAR(value);
    return value;
}

static bool has(PyObject *dtype, const char *name) {
    PyObject *value = optional(dtype, name);
    bool is_present = value != NULL;
    Py_XDECREF(value);
    return is_present;
}

/* As in h5py, a dtype that HDF5 has no counterpart for is a TypeError, and any other mismatch an OSError. */
static bool refuse(const target *to) {
    if (PyErr_Occurred()) return false;
    PyErr_Format(strchr("biufcSVO", to->kind) ? PyExc_OSError : PyExc_TypeError,
                 "There is no conversion from the stored type to %R", to->dtype);
    return false;
}

/* Variable strings, sequences and references become Python objects. Any other dtype is a TypeError. */
static bool check_takes_objects(const target *to) {
    if (to->kind != 'O')
        PyErr_Format(PyExc_TypeError, "The stored type can only be read as objects, not as %R", to->dtype);
    return to->kind == 'O';
}

/* ---- Numbers ---- */

bool is_numpy_number(const h5q_type *type) {
    bool has_usual_size = type->size == 1 || type->size == 2 || type->size == 4 || type->size == 8;
    if (!has_usual_size || type->precision != 8 * type->size) return false;
    return type->type_class == H5Q_INTEGER || h5q_is_ieee(type);
}

static h5q_type ieee_type(size_t size, h5q_byte_order order) {
    static const unsigned exponent_bits_by_size[] = {[2] = 5, [4] = 8, [8] = 11};
    assert(size == 2 || size == 4 || size == 8); /* NumPy has no other */
    unsigned bits = 8 * (unsigned)size;
    h5q_type type = *h5q_native_type(size == 8 ? H5Q_FLOAT64 : H5Q_FLOAT32);
    type.size = size;
    type.order = order;
    type.is_native = size > 2 && order == H5Q_HOST_ORDER;
    type.precision = bits;
    type.sign_position = bits - 1;
    type.exponent_bits = exponent_bits_by_size[size];
    type.mantissa_bits = bits - 1 - type.exponent_bits;
    type.exponent_position = type.mantissa_bits;
    type.exponent_bias = (1U << (type.exponent_bits - 1)) - 1;
    type.leading_bit = H5Q_LEADING_IMPLIED;
    return type;
}

static h5q_type integer_type(size_t size, bool is_signed, h5q_byte_order order) {
    h5q_native native = is_signed ? H5Q_INT8 : H5Q_UINT8;
    while (h5q_native_type(native)->size < size) native++;
    h5q_type type = *h5q_native_type(native);
    type.order = order;
    type.is_native = order == H5Q_HOST_ORDER;
    return type;
}

static bool has_same_bytes(const h5q_type *from, const h5q_type *to) {
    if (from->is_native && to->is_native && to->order == H5Q_HOST_ORDER) return from->native == to->native;
    if (from->size != to->size || from->precision != to->precision) return false;
    if (from->size > 1 && from->order != to->order) return false;
    if (from->type_class == H5Q_FLOAT) return h5q_is_ieee(from) && h5q_is_ieee(to);
    return to->type_class != H5Q_FLOAT && from->is_signed == to->is_signed;
}

static bool choose_number_step(step *s, const h5q_type *from, const target *to) {
    if (to->kind == 'b' && from->type_class != H5Q_FLOAT) {
        s->kind = STEP_BOOLEAN;
        return true;
    }
    if (to->kind == 'i' || to->kind == 'u')
        s->number = integer_type(to->size, to->kind == 'i', to->order);
    else if (to->kind == 'f' && to->size <= sizeof(double))
        s->number = ieee_type(to->size, to->order);
    else if (to->kind == 'f')
        s->number = *h5q_native_type(H5Q_LONG_DOUBLE);
    else
        return refuse(to);
    s->number.order = to->order;
    s->kind = has_same_bytes(from, &s->number) ? STEP_COPY : STEP_NUMBER;
    return true;
}

/* ---- Containers ---- */

/* A container is copied whole if each child is copied, and has the same offset in the dtype as in the file.
 */
static void settle_container(conversion *p, const h5q_part *part, size_t wanted_children) {
    step *s = &p->steps[part->index];
    bool is_copy = s->size == part->type->size && wanted_children == part->child_count;
    for (size_t i = 0; i < part->child_count; i++) {
        const h5q_part *child = &part->children[i];
        const step *inner = &p->steps[child->index];
        is_copy = is_copy && inner->kind == STEP_COPY && inner->offset == child->offset;
    }
    s->kind = is_copy ? STEP_COPY : STEP_CONTAINER;
}

static bool choose_complex_step(conversion *p, const h5q_part *part, const target *to) {
    const h5q_part *halves[] = {h5q_child_named(part, "r", 0), h5q_child_named(part, "i", 1)};
    target half = {.dtype = to->dtype, .kind = 'f', .size = to->size / 2, .order = to->order};
    for (size_t i = 0; i < 2; i++) {
        if (!halves[i] || !h5q_is_number(halves[i]->type)) return refuse(to);
        p->steps[halves[i]->index].offset = i * half.size;
        if (!choose_part_step(p, halves[i], &half, false)) return false;
    }
    settle_container(p, part, 2);
    return true;
}

/* `field` is an item of a dtype's `fields`. */
static bool choose_field_step(conversion *p, const h5q_part *member, PyObject *field) {
    PyObject *dtype, *title;
    Py_ssize_t offset;
    target to;
    if (!PyArg_ParseTuple(field, "On|O", &dtype, &offset, &title) || !inspect(dtype, &to)) return false;
    p->steps[member->index].offset = (size_t)offset;
    return choose_part_step(p, member, &to, false);
}

static bool choose_compound_step(conversion *p, const h5q_part *part, const target *to) {
    if (to->kind == 'c') return choose_complex_step(p, part, to);
    PyObject *fields = optional(to->dtype, "fields");
    if (!fields) {
        PyErr_Format(PyExc_TypeError, "There is no conversion from a compound type to %R", to->dtype);
        return false;
    }
    for (size_t i = 0; i < part->child_count && !PyErr_Occurred(); i++) {
        const h5q_part *member = &part->children[i];
        PyObject *name =
            PyUnicode_DecodeUTF8(member->name, (Py_ssize_t)strlen(member->name), "surrogateescape");
        PyObject *field =
            name && PySequence_Contains(fields, name) > 0 ? PyObject_GetItem(fields, name) : NULL;
        if (field) choose_field_step(p, member, field);
        Py_XDECREF(field);
        Py_XDECREF(name);
    }
    if (!PyErr_Occurred()) settle_container(p, part, (size_t)PyObject_Size(fields));
    Py_DECREF(fields);
    return !PyErr_Occurred();
}

static bool choose_array_step(conversion *p, const h5q_part *part, const target *to, bool decodes_strings) {
    /* h5py decodes the strings of an array type, but not those of an array of arrays. */
    if (part->children->type->type_class == H5Q_ARRAY) decodes_strings = false;
    PyObject *subarray = optional(to->dtype, "subdtype");
    PyObject *dtype, *shape;
    target item;
    bool is_chosen = subarray && PyArg_ParseTuple(subarray, "OO", &dtype, &shape) && inspect(dtype, &item) &&
                     item.size * part->repeats == to->size &&
                     choose_part_step(p, part->children, &item, decodes_strings);
    Py_XDECREF(subarray);
    if (!is_chosen) return refuse(to);
    settle_container(p, part, 1);
    return true;
}

static bool choose_sequence_step(conversion *p, const h5q_part *part, const target *to) {
    step *s = &p->steps[part->index];
    s->kind = STEP_SEQUENCE;
    /* A plain `object` does not say what the items are, so they stay as they are stored. */
    PyObject *wanted = has(to->dtype, "metadata") ? Py_NewRef(to->dtype) : dtype_of(part->type);
    PyObject *dtypes = wanted ? PyObject_CallFunctionObjArgs(hooks.item_dtypes, wanted, NULL) : NULL;
    Py_XDECREF(wanted);
    PyObject *described, *shown;
    target item;
    bool is_chosen = dtypes && dtypes != Py_None && PyArg_ParseTuple(dtypes, "OO", &described, &shown) &&
                     inspect(described, &item) && choose_part_step(p, part->children, &item, false);
    if (is_chosen) s->dtype = Py_NewRef(shown);
    Py_XDECREF(dtypes);
    return is_chosen || refuse(to);
}

/* ---- Strings and opaque bytes ---- */

static bool choose_string_step(step *s, const h5q_type *from, const target *to, bool decodes_strings) {
    if (to->kind == 'S' && to->size == 0) {
        PyErr_SetString(PyExc_ValueError, "A dtype of fixed strings needs a length, as in 'S10'");
        return false;
    }
    if (to->kind == 'S') {
        bool is_copy = !from->is_variable && from->padding == H5Q_NULL_PADDED && from->size == to->size;
        s->kind = is_copy ? STEP_COPY : STEP_FIXED_STRING;
        return true;
    }
    if (!from->is_variable) return refuse(to);
    s->kind = decodes_strings ? STEP_STR : STEP_BYTES;
    return check_takes_objects(to);
}

/* Opaque bytes are only copied, so they can be read as plain bytes or as the dtype that their tag names. Any
 * other dtype could misread their unit of time, or take bytes from a file for pointers to Python objects. */
static bool choose_opaque_step(step *s, const h5q_type *from, const target *to) {
    PyObject *own = dtype_of(from);
    int is_own = own ? PyObject_RichCompareBool(own, to->dtype, Py_EQ) : -1;
    Py_XDECREF(own);
    if (is_own < 0) return false;
    s->kind = STEP_COPY;
    if (is_own) return true;
    bool is_plain = to->kind == 'V' && !has(to->dtype, "fields") && !has(to->dtype, "subdtype");
    return (is_plain && to->size == from->size && !PyErr_Occurred()) || refuse(to);
}

static bool choose_part_step(conversion *p, const h5q_part *part, const target *to, bool decodes_strings) {
    step *s = &p->steps[part->index];
    s->size = to->size;
    switch (part->type->type_class) {
    case H5Q_STRING: return choose_string_step(s, part->type, to, decodes_strings);
    case H5Q_OPAQUE: return choose_opaque_step(s, part->type, to);
    case H5Q_COMPOUND:
    case H5Q_COMPLEX: return choose_compound_step(p, part, to);
    case H5Q_ARRAY: return choose_array_step(p, part, to, decodes_strings);
    case H5Q_SEQUENCE: return check_takes_objects(to) && choose_sequence_step(p, part, to);
    case H5Q_REFERENCE: s->kind = STEP_REFERENCE; return check_takes_objects(to);
    default: return h5q_is_number(part->type) ? choose_number_step(s, part->type, to) : refuse(to);
    }
}

conversion *make_conversion(const h5q_type *type, PyObject *dtype, bool decodes_strings) {
    h5q_error error;
    h5q_compiled_type *stored = h5q_compile_type(type, h5q_clear(&error));
    conversion *p = stored ? calloc(1, sizeof *p + stored->part_count * sizeof *p->steps) : NULL;
    if (!p) {
        free(stored);
        PyErr_NoMemory();
        return NULL;
    }
    p->stored = stored;
    p->step_count = stored->part_count;
    target to;
    if (inspect(dtype, &to) && choose_part_step(p, stored->root, &to, decodes_strings)) return p;
    free_conversion(p);
    return NULL;
}

void free_conversion(conversion *p) {
    if (!p) return;
    for (size_t i = 0; i < p->step_count; i++) Py_XDECREF(p->steps[i].dtype);
    free(p->stored);
    free(p);
}
