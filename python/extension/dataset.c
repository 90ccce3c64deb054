#include "dataset.h"

#include "dtype.h"
#include "read.h"
#include "storage.h"
#include "write.h"

/* A reader for the node's own dtype, if `dtype` is None. Its conversion is the node's, or else put in
 * `own_conversion`.
 */
static bool prepare(node *n, PyObject *dtype, reader *r, conversion **own_conversion) {
    const h5q_type *type = h5q_describe(n->object)->type;
    *r = (reader){.owner = n, .array = n->object, .dtype = dtype};
    if (dtype != Py_None) {
        *own_conversion = make_conversion(type, dtype, false);
        r->conversion = *own_conversion;
        return r->conversion;
    }
    r->dtype = dtype_of_node(n);
    if (!r->dtype || is_numpy_number(type)) return r->dtype;
    if (!n->conversion) {
        /* The user may have renamed the fields of the node's dtype, as NumPy allows. */
        PyObject *pristine = dtype_of(type);
        *own_conversion = pristine ? make_conversion(type, pristine, false) : NULL;
        Py_XDECREF(pristine);
    }
    /* Making the conversion runs Python code, during which another thread may have made one too. */
    if (!n->conversion) {
        n->conversion = *own_conversion;
        *own_conversion = NULL;
    }
    r->conversion = n->conversion;
    return !PyErr_Occurred();
}

typedef bool parse_fn(const h5q_shape *shape, PyObject *key, parsed_index *index);

/* `dtype` and `out` may be None. */
static PyObject *read_dataset(node *n, parse_fn *parse, PyObject *key, PyObject *dtype, PyObject *out) {
    if (!pin_node(n, PyExc_OSError)) return NULL;
    parsed_index index;
    reader r;
    conversion *own_conversion = NULL;
    PyObject *result = NULL;
    h5q_snapshot now;
    if (parse(shape_of_node(n, &now), key, &index) && prepare(n, dtype, &r, &own_conversion)) {
        if (out == Py_None)
            result = read_values(&r, &index);
        else if (read_into_array(&r, &index, out))
            result = Py_NewRef(out);
    }
    free_conversion(own_conversion);
    release_index(&index);
    return unpin_node(n, result);
}

/* This is a method and not a slot, as h5py's __getitem__ takes a second argument. */
static PyObject *dataset_getitem(node *n, PyObject *arguments, PyObject *keywords) {
    static const char *const names[] = {"args", "new_dtype", NULL};
    PyObject *key, *dtype = Py_None;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O|O", (char **)names, &key, &dtype)) return NULL;
    if (dtype == Py_None && is_basic_key(key)) return read_dataset(n, parse_index, key, Py_None, Py_None);
    return PyObject_CallMethod((PyObject *)n, "_read_any", "OO", key, dtype);
}

static PyObject *dataset_read(node *n, PyObject *arguments) {
    PyObject *key, *dtype;
    if (!PyArg_ParseTuple(arguments, "OO", &key, &dtype)) return NULL;
    return read_dataset(n, parse_index, key, dtype, Py_None);
}

static PyObject *dataset_read_points(node *n, PyObject *arguments) {
    PyObject *coordinates, *dtype;
    if (!PyArg_ParseTuple(arguments, "SO", &coordinates, &dtype)) return NULL;
    return read_dataset(n, parse_points, coordinates, dtype, Py_None);
}

/* The key is the coordinates of points if it is bytes. */
static PyObject *dataset_read_intact(node *n, PyObject *arguments) {
    PyObject *key, *dtype;
    if (!PyArg_ParseTuple(arguments, "OO", &key, &dtype) || !pin_node(n, PyExc_OSError)) return NULL;
    const h5q_info *info = h5q_describe(n->object);
    parse_fn *parse = PyBytes_Check(key) ? parse_points : parse_index;
    parsed_index index;
    h5q_snapshot now;
    conversion *steps =
        parse(shape_of_node(n, &now), key, &index) ? make_conversion(info->type, dtype, false) : NULL;
    reader r = {.owner = n, .array = n->object, .dtype = dtype, .conversion = steps};
    PyObject *result = steps ? read_intact_values(&r, &index) : NULL;
    free_conversion(steps);
    release_index(&index);
    return unpin_node(n, result);
}

static PyObject *dataset_read_into(node *n, PyObject *arguments) {
    PyObject *key, *out;
    if (!PyArg_ParseTuple(arguments, "OO", &key, &out)) return NULL;
    PyObject *dtype = PyObject_GetAttrString(out, "dtype");
    PyObject *result = dtype ? read_dataset(n, parse_index, key, dtype, out) : NULL;
    Py_XDECREF(dtype);
    return result;
}

static PyObject *dataset_selection_shape(node *n, PyObject *key) {
    if (!pin_node(n, PyExc_ValueError)) return NULL;
    parsed_index index;
    h5q_snapshot now;
    bool is_parsed = parse_index(shape_of_node(n, &now), key, &index);
    release_index(&index);
    return unpin_node(n, is_parsed ? tuple_of_numbers(index.dims, index.rank) : NULL);
}

/* An array of one item, or None if the fill value is all zeros. */
static PyObject *dataset_read_fill(node *n, PyObject *Py_UNUSED(arguments)) {
    if (!pin_node(n, PyExc_ValueError)) return NULL;
    const void *fill = h5q_describe(n->object)->storage->fill;
    return unpin_node(n, fill ? read_element(n, fill) : Py_NewRef(Py_None));
}

static PyObject *dataset_shape(node *n, void *Py_UNUSED(closure)) {
    if (n->shape) return Py_NewRef(n->shape);
    if (!pin_node(n, PyExc_ValueError)) return NULL;
    h5q_snapshot now;
    const h5q_shape *shape = shape_of_node(n, &now);
    PyObject *made = shape->is_null ? Py_NewRef(Py_None) : tuple_of_numbers(shape->dims, shape->rank);
    if (!n->shape && !n->file->is_under_edit) n->shape = Py_XNewRef(made);
    return unpin_node(n, made);
}

bool add_dataset_type(PyObject *module) {
    static PyMethodDef methods[] = {
        {"__getitem__", (PyCFunction)(void (*)(void))dataset_getitem, METH_VARARGS | METH_KEYWORDS, NULL},
        {"_read", (PyCFunction)dataset_read, METH_VARARGS, NULL},
        {"_read_points", (PyCFunction)dataset_read_points, METH_VARARGS, NULL},
        {"_read_intact", (PyCFunction)dataset_read_intact, METH_VARARGS, NULL},
        {"_read_into", (PyCFunction)dataset_read_into, METH_VARARGS, NULL},
        {"_write", (PyCFunction)write_to_dataset, METH_VARARGS, NULL},
        {"_store_chunk", (PyCFunction)store_chunk, METH_VARARGS, NULL},
        {"resize", (PyCFunction)(void (*)(void))resize_dataset, METH_VARARGS | METH_KEYWORDS,
         "resize($self, /, size, axis=None)\n--\n\n"
         "Give a chunked dataset another shape within its maxshape, or another length along one axis."},
        {"append", (PyCFunction)append_to_dataset, METH_O,
         "append($self, rows, /)\n--\n\n"
         "Lengthen the first dimension by one row or by an array of rows, and write them there."},
        {"_read_fill", (PyCFunction)dataset_read_fill, METH_NOARGS, NULL},
        {"_selection_shape", (PyCFunction)dataset_selection_shape, METH_O, NULL},
        {"_describe_storage", (PyCFunction)describe_storage, METH_NOARGS, NULL},
        {"_list_mappings", (PyCFunction)list_mappings, METH_NOARGS, NULL},
        {"_list_chunks", (PyCFunction)list_chunks, METH_NOARGS, NULL},
        {"_find_chunk", (PyCFunction)find_chunk, METH_VARARGS, NULL},
        {0}};
    static PyGetSetDef properties[] = {
        {.name = "shape",
         .get = (getter)dataset_shape,
         .doc = "The dimensions, or None for an empty dataset."},
        {.name = "dtype", .get = (getter)node_dtype, .doc = "The NumPy type of the elements."},
        {0}};
    static PyType_Slot slots[] = {
        {Py_mp_ass_subscript, assign_to_dataset}, {Py_tp_methods, methods}, {Py_tp_getset, properties}, {0}};
    static PyType_Spec spec = {.name = "h5quill._core.DatasetNode",
                               .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                               .slots = slots};
    return add_type(module, &spec, node_type);
}
