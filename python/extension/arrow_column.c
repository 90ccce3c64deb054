#include "arrow_column.h"

#include "h5quill_toolkit.h"

#include <stdlib.h>

static const char schema_name[] = "arrow_schema", array_name[] = "arrow_array";

static void destroy_schema(PyObject *capsule) {
    struct ArrowSchema *schema = PyCapsule_GetPointer(capsule, schema_name);
    if (schema->release) schema->release(schema);
    free(schema);
}

static void destroy_array(PyObject *capsule) {
    struct ArrowArray *array = PyCapsule_GetPointer(capsule, array_name);
    if (array->release) array->release(array);
    free(array);
}

static PyObject *new_capsule(size_t size, const char *name, PyCapsule_Destructor destroy) {
    void *contents = calloc(1, size);
    PyObject *capsule = contents ? PyCapsule_New(contents, name, destroy) : PyErr_NoMemory();
    if (!capsule) free(contents);
    return capsule;
}

/* Arrow lets a child be moved out of its parent, which is then released at once. */
static bool take_column(struct ArrowArrayStream *stream, struct ArrowSchema *schema,
                        struct ArrowArray *array) {
    struct ArrowSchema columns = {0};
    struct ArrowArray batch = {0}, next = {0};
    if (stream->get_schema(stream, &columns) || stream->get_next(stream, &batch) ||
        stream->get_next(stream, &next)) {
        PyErr_SetString(PyExc_OSError, stream->get_last_error(stream));
    } else if (next.release || !batch.release) {
        PyErr_SetString(PyExc_ValueError, "The values do not fit one Arrow array; read them as a table");
    } else {
        *schema = *columns.children[0];
        *array = *batch.children[0];
        columns.children[0]->release = NULL;
        batch.children[0]->release = NULL;
    }
    if (columns.release) columns.release(&columns);
    if (batch.release) batch.release(&batch);
    if (next.release) next.release(&next);
    return !PyErr_Occurred();
}

PyObject *arrow_column(PyObject *Py_UNUSED(module), PyObject *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    PyObject *schema = stream ? new_capsule(sizeof(struct ArrowSchema), schema_name, destroy_schema) : NULL;
    PyObject *array = schema ? new_capsule(sizeof(struct ArrowArray), array_name, destroy_array) : NULL;
    if (array && take_column(stream, PyCapsule_GetPointer(schema, schema_name),
                             PyCapsule_GetPointer(array, array_name)))
        return Py_BuildValue("NN", schema, array);
    Py_XDECREF(schema);
    Py_XDECREF(array);
    return NULL;
}
