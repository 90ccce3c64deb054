#include "new_storage.h"

#include "region.h"
#include "storage.h"

static bool parse_per_dimension(PyObject *given, unsigned rank, uint64_t *numbers, const char *what) {
    unsigned count;
    if (parse_numbers(given, numbers, &count) && count != rank)
        PyErr_Format(PyExc_ValueError, "%s needs one number for each dimension", what);
    return !PyErr_Occurred();
}

bool parse_shape(PyObject *dims, PyObject *max_dims, new_shape *shape) {
    shape->shape = (h5q_shape){.is_null = dims == Py_None,
                               .dims = shape->dims,
                               .max_dims = max_dims == Py_None ? NULL : shape->max_dims};
    return (dims == Py_None || parse_numbers(dims, shape->dims, &shape->shape.rank)) &&
           (max_dims == Py_None ||
            parse_per_dimension(max_dims, shape->shape.rank, shape->max_dims, "maxshape"));
}

/* ---- Lists ---- */

typedef bool parse_item_fn(PyObject *kept, PyObject *given, void *item);

static bool parse_filter(PyObject *kept, PyObject *given, void *item) {
    h5q_filter *filter = item;
    int is_optional;
    PyObject *listed;
    if (!PyArg_ParseTuple(given, "IpO!y", &filter->id, &is_optional, &PyTuple_Type, &listed, &filter->name))
        return false;
    filter->optional = is_optional;
    filter->value_count = (size_t)PyTuple_Size(listed);
    uint32_t *values = keep_memory(kept, filter->value_count, sizeof *values);
    filter->values = values;
    for (size_t i = 0; values && i < filter->value_count && !PyErr_Occurred(); i++)
        values[i] = (uint32_t)PyLong_AsUnsignedLongMask(PyTuple_GetItem(listed, (Py_ssize_t)i));
    return !PyErr_Occurred();
}

static bool parse_external(PyObject *Py_UNUSED(kept), PyObject *given, void *item) {
    const char *name;
    unsigned long long offset, size;
    if (!PyArg_ParseTuple(given, "yKK", &name, &offset, &size)) return false;
    *(h5q_external *)item = (h5q_external){name, offset, size};
    return true;
}

static bool parse_mapping(PyObject *Py_UNUSED(kept), PyObject *given, void *item) {
    h5q_mapping *mapping = item;
    PyObject *target, *source;
    return PyArg_ParseTuple(given, "OyyO", &target, &mapping->file, &mapping->dataset, &source) &&
           parse_region(target, &mapping->target) && parse_region(source, &mapping->source);
}

static void *parse_list(PyObject *kept, PyObject *given, parse_item_fn *parse, size_t item_size,
                        size_t *count) {
    *count = (size_t)PyTuple_Size(given);
    uint8_t *items = keep_memory(kept, *count, item_size);
    for (size_t i = 0; items && i < *count; i++)
        if (!parse(kept, PyTuple_GetItem(given, (Py_ssize_t)i), items + i * item_size)) return NULL;
    return items;
}

/* ---- Storage ---- */

static bool parse_fill(PyObject *given, const h5q_type *type, new_storage *result) {
    if (!gather_values(given, &result->fill)) return false;
    result->storage.fill = result->fill.source.buffer;
    if (result->fill.source.buffer_size == type->size) return true;
    PyErr_SetString(PyExc_ValueError, "The fill value must be one element of the dataset's type");
    return false;
}

bool parse_storage(PyObject *given, const h5q_new_object *dataset, new_storage *result) {
    h5q_storage *storage = &result->storage;
    int layout, fill_time;
    PyObject *chunks, *filters, *externals, *mappings, *fill;
    if (!PyArg_ParseTuple(given, "iOO!O!O!Oi", &layout, &chunks, &PyTuple_Type, &filters, &PyTuple_Type,
                          &externals, &PyTuple_Type, &mappings, &fill, &fill_time))
        return false;
    storage->layout = (h5q_layout)layout;
    if (fill_time != H5Q_FILL_IF_SET) {
        storage->fill_time = (h5q_fill_time)fill_time;
        storage->fill_defined = true;
        storage->allocation = H5Q_ALLOCATE_EARLY; /* which the editor turns into the layout's usual time */
    }
    if (chunks != Py_None) {
        if (!parse_per_dimension(chunks, dataset->shape->rank, result->chunk_dims, "chunks")) return false;
        storage->chunk_dims = result->chunk_dims;
    }
    PyObject *kept = result->kept = PyList_New(0);
    if (!kept) return false;
    storage->filters = parse_list(kept, filters, parse_filter, sizeof(h5q_filter), &storage->filter_count);
    if (!storage->filters) return false;
    storage->externals =
        parse_list(kept, externals, parse_external, sizeof(h5q_external), &storage->external_count);
    if (!storage->externals) return false;
    storage->mappings =
        parse_list(kept, mappings, parse_mapping, sizeof(h5q_mapping), &storage->mapping_count);
    return storage->mappings && (fill == Py_None || parse_fill(fill, dataset->type, result));
}

void release_storage(new_storage *storage) {
    release_gathered(&storage->fill);
    Py_CLEAR(storage->kept);
}

/* ---- Filters ---- */

static bool add_filter(void *list, const h5q_filter *filter) {
    return append_new(list, describe_filter(filter));
}

PyObject *spelled_filters(PyObject *Py_UNUSED(module), PyObject *compression) {
    const char *spelling = encode_new_name(compression);
    PyObject *filters = spelling ? PyList_New(0) : NULL;
    h5q_error error;
    if (!filters || h5q_each_spelled_filter(spelling, add_filter, filters, &error) == H5Q_OK) return filters;
    if (!PyErr_Occurred())
        PyErr_Format(PyExc_ValueError, "Compression filter \"%s\" is unavailable: %s", spelling, error.what);
    Py_DECREF(filters);
    return NULL;
}

PyObject *can_encode(PyObject *Py_UNUSED(module), PyObject *id) {
    h5q_filter filter = {.id = (unsigned)PyLong_AsUnsignedLongMask(id), .name = ""};
    return PyErr_Occurred() ? NULL : PyBool_FromLong(h5q_check_encoder(&filter, NULL) == H5Q_OK);
}

PyObject *list_decoders(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(no_arguments)) {
    PyObject *ids = PyList_New(0);
    unsigned id;
    for (size_t i = 0; ids && h5q_builtin_filter(i, &id); i++)
        if (!append_new(ids, PyLong_FromUnsignedLong(id))) Py_CLEAR(ids);
    return ids;
}
