#include "index.h"

#include "core/base/checked.h"

#include <string.h>

static bool is_basic_item(PyObject *item) {
    if (PyLong_CheckExact(item) || PySlice_Check(item) || item == Py_Ellipsis) return true;
    /* An array or a tensor has __index__ too, whatever its shape. Its length tells it from an integer. */
    return PyIndex_Check(item) && !PySequence_Check(item) && !PyType_GetSlot(Py_TYPE(item), Py_mp_length);
}

bool is_basic_key(PyObject *key) {
    if (!PyTuple_Check(key)) return is_basic_item(key);
    for (Py_ssize_t i = 0; i < PyTuple_Size(key); i++)
        if (!is_basic_item(PyTuple_GetItem(key, i))) return false;
    return true;
}

static void begin_index(parsed_index *index) {
    index->selection = (h5q_selection){.size = sizeof index->selection};
    index->elements = 1;
    index->rank = 0;
    index->is_scalar = false;
    index->lists = NULL;
}

void release_index(parsed_index *index) {
    Py_CLEAR(index->lists);
}

static void add_dimension(parsed_index *index, uint64_t length) {
    index->dims[index->rank++] = length;
    index->elements = h5q_mul(index->elements, length);
}

static h5q_axis whole_axis(parsed_index *index, uint64_t length) {
    add_dimension(index, length);
    return (h5q_axis){.range = {.stride = 1, .count = length, .block = 1}};
}

void select_all(const h5q_shape *shape, parsed_index *index) {
    begin_index(index);
    for (unsigned d = 0; d < shape->rank; d++) add_dimension(index, shape->dims[d]);
    index->is_scalar = shape->rank == 0;
}

static bool parse_integer(PyObject *item, uint64_t length, h5q_axis *axis) {
    Py_ssize_t given = PyNumber_AsSsize_t(item, PyExc_IndexError);
    if (given == -1 && PyErr_Occurred()) return false;
    uint64_t position = given < 0 ? length + (uint64_t)given : (uint64_t)given;
    *axis = (h5q_axis){.range = {.start = position, .stride = 1, .count = 1, .block = 1}};
    if (position < length) return true;
    if (length)
        PyErr_Format(PyExc_IndexError, "Index (%zd) out of range for (0-%llu)", given,
                     (unsigned long long)length - 1);
    else
        PyErr_Format(PyExc_IndexError, "Index (%zd) out of range for empty dimension", given);
    return false;
}

static bool parse_slice(PyObject *item, uint64_t length, h5q_axis *axis, parsed_index *index) {
    Py_ssize_t start, stop, step;
    if (PySlice_Unpack(item, &start, &stop, &step) < 0) return false;
    if (length > PY_SSIZE_T_MAX) {
        PyErr_SetString(PyExc_OverflowError, "The dimension is too long for a slice");
        return false;
    }
    Py_ssize_t count = PySlice_AdjustIndices((Py_ssize_t)length, &start, &stop, step);
    Py_ssize_t lowest = step < 0 ? start + (count - 1) * step : start;
    *axis = (h5q_axis){.range = {.start = count ? (uint64_t)lowest : 0,
                                 .stride = count > 1 ? (uint64_t)(step < 0 ? -step : step) : 1,
                                 .count = (uint64_t)count,
                                 .block = 1},
                       .reversed = step < 0 && count > 1};
    add_dimension(index, (uint64_t)count);
    return true;
}

static bool parse_blocks(PyObject *blocks, h5q_axis *axis, parsed_index *index) {
    unsigned long long start, stride, count, block;
    if (!PyArg_ParseTuple(blocks, "KKKK", &start, &stride, &count, &block)) return false;
    *axis = (h5q_axis){.range = {start, stride, count, block}};
    add_dimension(index, h5q_mul(count, block));
    return true;
}

/* Being bytes, the list cannot change while the library reads it. */
static bool parse_list(PyObject *bytes, h5q_axis *axis, parsed_index *index) {
    if (!index->lists) index->lists = PyList_New(0);
    if (!index->lists || PyList_Append(index->lists, bytes) < 0) return false;
    *axis = (h5q_axis){.indices = (const uint64_t *)PyBytes_AsString(bytes),
                       .index_count = (size_t)PyBytes_Size(bytes) / sizeof(uint64_t)};
    add_dimension(index, axis->index_count);
    return true;
}

static bool parse_item(PyObject *item, uint64_t length, h5q_axis *axis, parsed_index *index) {
    if (PySlice_Check(item)) return parse_slice(item, length, axis, index);
    if (is_basic_item(item)) return parse_integer(item, length, axis);
    PyObject *resolved = PyObject_CallFunction(hooks.resolve_axis, "OK", item, (unsigned long long)length);
    if (!resolved) return false;
    bool is_parsed;
    if (PyBytes_Check(resolved))
        is_parsed = parse_list(resolved, axis, index);
    else if (PyTuple_Check(resolved))
        is_parsed = parse_blocks(resolved, axis, index);
    else
        is_parsed = parse_integer(resolved, length, axis);
    Py_DECREF(resolved);
    return is_parsed;
}

static bool refuse_key(const char *reason) {
    PyErr_SetString(PyExc_ValueError, reason);
    return false;
}

bool parse_index(const h5q_shape *shape, PyObject *key, parsed_index *index) {
    begin_index(index);
    bool is_tuple = PyTuple_Check(key);
    Py_ssize_t count = is_tuple ? PyTuple_Size(key) : 1;
    Py_ssize_t ellipses = 0;
    for (Py_ssize_t i = 0; i < count; i++)
        ellipses += (is_tuple ? PyTuple_GetItem(key, i) : key) == Py_Ellipsis;
    Py_ssize_t given = count - ellipses;

    if (shape->rank == 0) {
        index->is_scalar = count == 0;
        if (given == 0 && ellipses <= 1) return true;
        return refuse_key(shape->is_null ? "Empty datasets cannot be sliced"
                                         : "Illegal slicing argument for scalar dataspace");
    }
    if (ellipses > 1) return refuse_key("Only one ellipsis may be used.");
    if (given > (Py_ssize_t)shape->rank) {
        PyErr_Format(PyExc_ValueError, "%zd indexing arguments for %u dimensions", given, shape->rank);
        return false;
    }

    unsigned d = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = is_tuple ? PyTuple_GetItem(key, i) : key;
        if (item == Py_Ellipsis) {
            for (unsigned end = d + shape->rank - (unsigned)given; d < end; d++)
                index->axes[d] = whole_axis(index, shape->dims[d]);
            continue;
        }
        if (!parse_item(item, shape->dims[d], &index->axes[d], index)) return false;
        d++;
    }
    for (; d < shape->rank; d++) index->axes[d] = whole_axis(index, shape->dims[d]);
    index->selection.axes = index->axes;
    index->is_scalar = index->rank == 0;
    return true;
}

bool parse_points(const h5q_shape *shape, PyObject *coordinates, parsed_index *index) {
    begin_index(index);
    if (shape->rank == 0) return refuse_key("A scalar dataset has no points");
    index->selection.points = (const uint64_t *)PyBytes_AsString(coordinates);
    if (!index->selection.points) return false;
    index->selection.point_count = (size_t)PyBytes_Size(coordinates) / sizeof(uint64_t) / shape->rank;
    add_dimension(index, index->selection.point_count);
    return true;
}
