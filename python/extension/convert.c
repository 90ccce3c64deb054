#include "convert.h"

#include "core/base/checked.h"
#include "core/base/memory.h"
#include "core/format/message/datatype.h"
#include "core/model/vlen_walk.h"
#include "core/type/number.h"
#include "reference.h"

#include <stdlib.h>
#include <string.h>

enum { SEQUENCES_AT_ONCE = 1024, BOOLEANS_AT_ONCE = 1024 };

/* Items of an array, or one field of them. They may lie at any alignment. */
typedef struct {
    uint8_t *first;
    size_t stride;
} places;

static bool convert_part(converter *c, const h5q_part *part, h5q_strided in, places out);

static const uint8_t *element_at(h5q_strided in, size_t index) {
    return in.values + index * in.stride;
}

static uint8_t *place_at(places out, size_t index) {
    return out.first + index * out.stride;
}

/* Release the GIL. False if an exception was set; it is moved to `exception`, unless that holds one already.
 */
static bool drop_gil(PyGILState_STATE gil, carried_exception *exception) {
    bool has_failed = PyErr_Occurred();
    if (has_failed && !exception->type)
        PyErr_Fetch(&exception->type, &exception->value, &exception->traceback);
    PyErr_Clear();
    PyGILState_Release(gil);
    return !has_failed;
}

bool check_signals(carried_exception *exception) {
    PyGILState_STATE gil = PyGILState_Ensure();
    if (!PyErr_Occurred()) PyErr_CheckSignals();
    return drop_gil(gil, exception);
}

/* Takes `object`, which is NULL after a failure. Needs the GIL. */
static bool store_object(uint8_t *place, PyObject *object) {
    if (!object) return false;
    PyObject *former;
    memcpy(&former, place, sizeof(PyObject *));
    memcpy(place, &object, sizeof(PyObject *));
    Py_XDECREF(former);
    return true;
}

/* ---- Numbers ---- */

static void reverse_bytes(uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size / 2; i++) {
        uint8_t first = bytes[i];
        bytes[i] = bytes[size - 1 - i];
        bytes[size - 1 - i] = first;
    }
}

/* As in h5py, a value that does not fit becomes the nearest that does, and that is no error. */
static void convert_numbers(const h5q_type *from, h5q_strided in, const h5q_type *to, places out) {
    h5q_convert_spaced_numbers(from, in.values, in.stride, to, out.first, out.stride, in.count);
    /* The library makes a long double in this machine's order alone. */
    if (to->native == H5Q_LONG_DOUBLE && to->order != H5Q_HOST_ORDER)
        for (size_t i = 0; i < in.count; i++) reverse_bytes(place_at(out, i), to->size);
}

static void convert_booleans(const h5q_type *from, h5q_strided in, places out) {
    int8_t clamped[BOOLEANS_AT_ONCE];
    for (size_t done = 0; done < in.count; done += BOOLEANS_AT_ONCE) {
        size_t count = h5q_min(in.count - done, BOOLEANS_AT_ONCE);
        h5q_convert(from, element_at(in, done), in.stride, count, H5Q_INT8, clamped, NULL);
        for (size_t i = 0; i < count; i++) *place_at(out, done + i) = clamped[i] != 0;
    }
}

/* ---- Strings ---- */

static void store_padded(uint8_t *place, size_t size, const void *bytes, size_t length) {
    length = h5q_min(length, size);
    memcpy(place, bytes, length);
    memset(place + length, 0, size - length);
}

/* Unlike h5q_fetch_strings, and like h5py, this keeps the spaces before a NUL in a space-padded string. */
static void convert_fixed_strings(const h5q_type *from, h5q_strided in, size_t size, places out) {
    for (size_t i = 0; i < in.count; i++) {
        const uint8_t *bytes = element_at(in, i);
        size_t length = from->size;
        if (from->padding == H5Q_SPACE_PADDED)
            while (length && bytes[length - 1] == ' ') length--;
        else
            length = strnlen((const char *)bytes, length);
        store_padded(place_at(out, i), size, bytes, length);
    }
}

static bool make_strings(converter *c, step_kind kind, const h5q_text *texts, size_t count, places out) {
    PyGILState_STATE gil = PyGILState_Ensure();
    bool is_made = !PyErr_Occurred();
    for (size_t i = 0; is_made && i < count; i++) {
        Py_ssize_t length = (Py_ssize_t)texts[i].length;
        PyObject *string = kind == STEP_STR ? PyUnicode_DecodeUTF8(texts[i].bytes, length, "surrogateescape")
                                            : PyBytes_FromStringAndSize(texts[i].bytes, length);
        is_made = store_object(place_at(out, i), string);
    }
    return drop_gil(gil, c->exception);
}

static bool convert_variable_strings(converter *c, const h5q_part *part, h5q_strided in, places out) {
    const step *s = &c->conversion->steps[part->index];
    h5q_text *texts = h5q_alloc(h5q_mul(in.count, sizeof *texts), &c->error);
    bool is_done = texts && h5q_fetch_strings(c->heap, c->array, part->type, in.values, in.stride, in.count,
                                              texts, &c->error) == H5Q_OK;
    if (is_done && s->kind == STEP_FIXED_STRING)
        for (size_t i = 0; i < in.count; i++)
            store_padded(place_at(out, i), s->size, texts[i].bytes, texts[i].length);
    else if (is_done)
        is_done = make_strings(c, s->kind, texts, in.count, out);
    free(texts);
    return is_done;
}

/* ---- Sequences ---- */

typedef struct {
    uint8_t *stored; /* a copy, as the heap keeps only its last value */
    size_t count;
    uint8_t *items; /* of the new array */
} sequence;

static bool fetch_sequence(converter *c, const h5q_type *type, const uint8_t *element, sequence *fetched) {
    const void *values;
    if (h5q_fetch(c->heap, c->array, type, element, &values, &fetched->count, &c->error) != H5Q_OK)
        return false;
    if (!values) fetched->count = 0;
    size_t size = fetched->count * type->base->size;
    fetched->stored = h5q_alloc(size, &c->error);
    if (fetched->stored && size) memcpy(fetched->stored, values, size);
    return fetched->stored;
}

/* Make the array for one sequence. `fetched->items` stays valid while the outer array holds it. Needs the
 * GIL. */
static PyObject *new_sequence(PyObject *dtype, sequence *fetched) {
    PyObject *array = PyObject_CallFunction(hooks.zeros, "nO", (Py_ssize_t)fetched->count, dtype);
    Py_buffer view;
    if (!array || PyObject_GetBuffer(array, &view, PyBUF_WRITABLE) < 0) {
        Py_XDECREF(array);
        return NULL;
    }
    fetched->items = view.buf;
    PyBuffer_Release(&view);
    return array;
}

static bool convert_sequence_batch(converter *c, const h5q_part *part, h5q_strided in, sequence *batch,
                                   places out) {
    for (size_t i = 0; i < in.count; i++)
        if (!fetch_sequence(c, part->type, element_at(in, i), &batch[i])) return false;

    PyObject *dtype = c->conversion->steps[part->index].dtype;
    PyGILState_STATE gil = PyGILState_Ensure();
    bool is_made = !PyErr_Occurred() && PyErr_CheckSignals() == 0;
    for (size_t i = 0; is_made && i < in.count; i++)
        is_made = store_object(place_at(out, i), new_sequence(dtype, &batch[i]));
    if (!drop_gil(gil, c->exception)) return false;

    const h5q_part *item = part->children;
    size_t item_size = c->conversion->steps[item->index].size;
    for (size_t i = 0; i < in.count; i++) {
        h5q_strided stored = {batch[i].stored, item->type->size, batch[i].count};
        if (stored.count && !convert_part(c, item, stored, (places){batch[i].items, item_size})) return false;
    }
    return true;
}

static bool convert_sequences(converter *c, const h5q_part *part, h5q_strided in, places out) {
    bool is_done = true;
    for (size_t done = 0; is_done && done < in.count; done += SEQUENCES_AT_ONCE) {
        h5q_strided some = {element_at(in, done), in.stride, h5q_min(in.count - done, SEQUENCES_AT_ONCE)};
        sequence *batch = h5q_alloc_zeroed(some.count, sizeof *batch, &c->error);
        if (!batch) return false;
        is_done = convert_sequence_batch(c, part, some, batch, (places){place_at(out, done), out.stride});
        for (size_t i = 0; i < some.count; i++) free(batch[i].stored);
        free(batch);
    }
    return is_done;
}

/* ---- References ---- */

static bool convert_references(converter *c, const h5q_type *type, h5q_strided in, places out) {
    bool reads_file = type->reference_form != H5Q_OLD_OBJECT_REF;
    PyGILState_STATE gil = PyGILState_Ensure();
    bool is_made = !PyErr_Occurred();
    for (size_t i = 0; is_made && i < in.count; i++) {
        PyThreadState *thread = reads_file ? PyEval_SaveThread() : NULL;
        const h5q_reference *reference =
            h5q_fetch_reference(c->heap, c->array, type, element_at(in, i), &c->error);
        if (thread) PyEval_RestoreThread(thread);
        is_made =
            reference && !PyErr_Occurred() && store_object(place_at(out, i), new_reference(type, reference));
    }
    return drop_gil(gil, c->exception) && is_made;
}

/* ---- Containers ---- */

static bool convert_compounds(converter *c, const h5q_part *part, h5q_strided in, places out) {
    for (size_t i = 0; i < part->child_count; i++) {
        const h5q_part *member = &part->children[i];
        h5q_strided column = {in.values + member->offset, in.stride, in.count};
        places field = {out.first + c->conversion->steps[member->index].offset, out.stride};
        if (!convert_part(c, member, column, field)) return false;
    }
    return true;
}

/* Convert element by element or item by item, whichever makes fewer calls. */
static bool convert_arrays(converter *c, const h5q_part *part, h5q_strided in, places out) {
    const h5q_part *item = part->children;
    size_t stored_size = item->type->size;
    size_t size = c->conversion->steps[item->index].size;
    bool is_done = true;
    if (in.count < part->repeats)
        for (size_t i = 0; is_done && i < in.count; i++)
            is_done = convert_part(c, item, (h5q_strided){element_at(in, i), stored_size, part->repeats},
                                   (places){place_at(out, i), size});
    else
        for (size_t i = 0; is_done && i < part->repeats; i++)
            is_done = convert_part(c, item, (h5q_strided){in.values + i * stored_size, in.stride, in.count},
                                   (places){out.first + i * size, out.stride});
    return is_done;
}

static bool convert_part(converter *c, const h5q_part *part, h5q_strided in, places out) {
    const step *s = &c->conversion->steps[part->index];
    const h5q_type *type = part->type;
    switch (s->kind) {
    case STEP_SKIP: break;
    case STEP_COPY: h5q_copy_spaced(in.values, in.stride, out.first, out.stride, s->size, in.count); break;
    case STEP_NUMBER: convert_numbers(type, in, &s->number, out); break;
    case STEP_BOOLEAN: convert_booleans(type, in, out); break;
    case STEP_FIXED_STRING:
        if (type->is_variable) return convert_variable_strings(c, part, in, out);
        convert_fixed_strings(type, in, s->size, out);
        break;
    case STEP_BYTES:
    case STEP_STR: return convert_variable_strings(c, part, in, out);
    case STEP_SEQUENCE: return convert_sequences(c, part, in, out);
    case STEP_REFERENCE: return convert_references(c, type, in, out);
    case STEP_CONTAINER:
        return type->type_class == H5Q_ARRAY ? convert_arrays(c, part, in, out)
                                             : convert_compounds(c, part, in, out);
    }
    return true;
}

bool convert_elements(converter *c, const void *elements, size_t count, uint8_t *out) {
    const h5q_part *root = c->conversion->stored->root;
    h5q_strided in = {elements, root->type->size, count};
    h5q_clear(&c->error);
    if (root->type->indirect && !c->heap) {
        c->heap = h5q_open_heap(h5q_describe(c->array)->file, &c->error);
        if (!c->heap) return false;
    }
    for (size_t i = 0; root->can_multiply && i < count; i++)
        if (!h5q_check_element_size(c->heap, c->array, root, element_at(in, i), &c->error)) return false;
    return convert_part(c, root, in, (places){out, c->conversion->steps->size});
}
