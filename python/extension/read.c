#include "read.h"

#include "convert.h"
#include "core/base/checked.h"
#include "core/base/memory.h"
#include "core/format/message/datatype.h"
#include "names.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Elements that need a conversion are read in one piece up to this many stored bytes. More are streamed, on
 * all threads, so that the stored form is never in memory beside the whole result. */
enum { MOST_BYTES_AT_ONCE = 1 << 20 };

/* What a read that goes on past damage could not get. */
typedef struct {
    uint8_t *is_lost; /* for each selected element */
    atomic_bool has_cause;
    h5q_error cause; /* of the first loss that was met */
} losses;

typedef struct {
    const reader *reader;
    losses *losses; /* NULL if a loss fails the read */
    const parsed_index *index;
    uint8_t *out;
    pthread_t caller;
    carried_exception exception;
    converter *converters; /* of a scan: one for each slot */
    h5q_error error;
    h5q_error refused_loss; /* a loss that is no damage, and so has stopped the scan */
} read_job;

/* ---- Without the GIL ---- */

static bool may_proceed(void *context) {
    read_job *job = context;
    if (job->reader->owner->file->is_closed) return false;
    return !pthread_equal(pthread_self(), job->caller) || check_signals(&job->exception);
}

static bool read_as(read_job *job, h5q_native as, void *buffer, size_t size) {
    h5q_destination destination = {.size = sizeof destination,
                                   .buffer = buffer,
                                   .buffer_size = size,
                                   .as = as,
                                   .proceed = may_proceed,
                                   .context = job,
                                   .missing = job->reader->missing};
    h5q_status status = h5q_read_into(job->reader->array, &job->index->selection, &destination, &job->error);
    return status == H5Q_OK || status == H5Q_RANGE;
}

static converter new_converter(read_job *job) {
    return (converter){
        .conversion = job->reader->conversion, .array = job->reader->array, .exception = &job->exception};
}

/* `heap` is one to use, or NULL, and afterwards one to keep, or NULL. */
static bool convert_at_once(read_job *job, const void *elements, size_t count, h5q_heap **heap) {
    converter c = new_converter(job);
    c.heap = *heap;
    bool is_done = convert_elements(&c, elements, count, job->out);
    if (!is_done) job->error = c.error;
    *heap = c.heap;
    return is_done;
}

static bool read_at_once(read_job *job, size_t stored_size, h5q_heap **heap) {
    uint8_t *stored = h5q_alloc(stored_size, &job->error);
    bool is_done = stored && read_as(job, H5Q_RAW, stored, stored_size) &&
                   convert_at_once(job, stored, job->index->elements, heap);
    free(stored);
    return is_done;
}

static void note_cause(losses *lost, const h5q_error *cause) {
    if (!atomic_exchange(&lost->has_cause, true)) lost->cause = *cause;
}

/* Whether masking is the answer to this failure. It is not if the values may well be intact in the file. */
static bool is_damage(const h5q_error *cause) {
    return cause->code == H5Q_CORRUPT || cause->code == H5Q_TRUNCATED || cause->code == H5Q_NOT_FOUND ||
           (cause->code == H5Q_IO && cause->system_error == EIO);
}

static bool accept_loss(void *context, const h5q_loss *loss) {
    read_job *job = context;
    if (is_damage(&loss->cause)) {
        note_cause(job->losses, &loss->cause);
        return true;
    }
    job->refused_loss = loss->cause;
    return false;
}

/* Convert `count` elements from the `first` of the selection on. Their strings or sequences may be lost even
 * though the elements are not, so a stretch that fails is halved until the lost ones stand alone. */
static bool convert_intact(read_job *job, converter *c, const uint8_t *elements, uint64_t first,
                           size_t count) {
    if (convert_elements(c, elements, count, job->out + first * c->conversion->steps->size)) return true;
    if (!is_damage(&c->error)) return false;
    if (count == 1) {
        job->losses->is_lost[first] = true;
        note_cause(job->losses, &c->error);
        h5q_clear(&c->error);
        return true;
    }
    size_t half = count / 2;
    return convert_intact(job, c, elements, first, half) &&
           convert_intact(job, c, elements + half * h5q_describe(c->array)->type->size, first + half,
                          count - half);
}

static bool convert_damaged_slab(void *context, const h5q_slab *slab) {
    read_job *job = context;
    converter *c = &job->converters[slab->slot];
    const uint8_t *elements = slab->values[0];
    const uint8_t *is_lost = slab->lost[0];
    if (!may_proceed(job)) return false;
    if (!is_lost) return convert_intact(job, c, elements, slab->first, slab->count);

    size_t stored_size = h5q_describe(c->array)->type->size;
    for (size_t start = 0, end; start < slab->count; start = end) {
        for (end = start; end < slab->count && !is_lost[end] == !is_lost[start]; end++) continue;
        if (is_lost[start])
            memset(job->losses->is_lost + slab->first + start, true, end - start);
        else if (!convert_intact(job, c, elements + start * stored_size, slab->first + start, end - start))
            return false;
    }
    return true;
}

static bool convert_slab(void *context, const h5q_slab *slab) {
    read_job *job = context;
    converter *c = &job->converters[slab->slot];
    uint8_t *out = job->out + slab->first * c->conversion->steps->size;
    uint8_t *missing = slab->missing[0] ? job->reader->missing : NULL;
    for (size_t i = 0; missing && i < slab->count; i++) missing[slab->first + i] = slab->missing[0][i] != 0;
    return may_proceed(job) && convert_elements(c, slab->values[0], slab->count, out);
}

static bool read_by_scan(read_job *job) {
    const h5q_object *array = job->reader->array;
    size_t slots = 2 * (size_t)h5q_describe_file(h5q_describe(array)->file)->threads;
    job->converters = h5q_alloc_zeroed(slots, sizeof *job->converters, &job->error);
    if (!job->converters) return false;
    for (size_t i = 0; i < slots; i++) job->converters[i] = new_converter(job);

    h5q_consumer consumer = {.size = sizeof consumer, .context = job, .process = convert_slab};
    if (job->losses) {
        consumer.process = convert_damaged_slab;
        consumer.lose = accept_loss;
    }
    h5q_clear(&job->refused_loss);
    h5q_status status = h5q_scan_selection(&array, 1, &job->index->selection, &consumer, &job->error);
    for (size_t i = 0; i < slots; i++) {
        const converter *c = &job->converters[i];
        if (status == H5Q_STOPPED && !h5q_ok(&c->error)) job->error = c->error;
        h5q_close_heap(c->heap);
    }
    if (!h5q_ok(&job->refused_loss)) job->error = job->refused_loss;
    free(job->converters);
    return status == H5Q_OK;
}

static bool is_verbatim(const reader *r) {
    return !r->conversion || r->conversion->steps->kind == STEP_COPY;
}

/* Whether the library can convert the elements itself, as it reads them. */
static bool is_native_number(const reader *r) {
    const step *whole = r->conversion->steps;
    return whole->kind == STEP_NUMBER && whole->number.is_native && whole->number.order == H5Q_HOST_ORDER;
}

static bool run_job(read_job *job, size_t size, h5q_heap **heap) {
    const reader *r = job->reader;
    if (job->losses) return read_by_scan(job);
    if (is_verbatim(r)) return read_as(job, H5Q_RAW, job->out, size);
    if (is_native_number(r)) return read_as(job, r->conversion->steps->number.native, job->out, size);
    uint64_t stored_size = h5q_mul(job->index->elements, h5q_describe(r->array)->type->size);
    return stored_size <= MOST_BYTES_AT_ONCE ? read_at_once(job, stored_size, heap) : read_by_scan(job);
}

/* ---- With the GIL ---- */

static void raise_failure(read_job *job) {
    const node *owner = job->reader->owner;
    carried_exception *carried = &job->exception;
    if (carried->type)
        PyErr_Restore(carried->type, carried->value, carried->traceback);
    else if (owner->file->is_closed && !PyErr_Occurred())
        PyErr_SetString(PyExc_OSError, "The file was closed during the read");
    else
        raise_about(owner, &job->error);
}

/* Fill `out` with the selection or, if `elements` is set, with those. `lost` may be NULL. */
static bool fill_array(const reader *r, const parsed_index *index, const void *elements, losses *lost,
                       PyObject *out) {
    /* Without a request for its format, NumPy lends the memory of any dtype. */
    Py_buffer view;
    if (PyObject_GetBuffer(out, &view, PyBUF_WRITABLE) < 0) return false;
    const h5q_type *type = h5q_describe(r->array)->type;
    size_t size = (size_t)view.len;
    if (size != h5q_mul(index->elements, r->conversion ? r->conversion->steps->size : type->size)) {
        PyBuffer_Release(&view);
        PyErr_SetString(PyExc_TypeError, "The array does not have the size of the selection");
        return false;
    }

    open_file *s = r->owner->file;
    h5q_heap *heap = type->indirect ? s->spare_heap : NULL;
    if (heap) s->spare_heap = NULL;
    read_job job;
    job.reader = r;
    job.losses = lost;
    job.index = index;
    job.out = view.buf;
    job.caller = pthread_self();
    job.exception = (carried_exception){0};
    h5q_clear(&job.error);

    s->running_reads++;
    PyThreadState *thread = PyEval_SaveThread();
    bool is_done =
        !size || (elements ? convert_at_once(&job, elements, 1, &heap) : run_job(&job, size, &heap));
    PyEval_RestoreThread(thread);
    /* close() stopped the requests for the sake of such reads, but an Arrow stream outlives it. */
    if (--s->running_reads == 0 && s->is_closed) h5q_resume_requests(s->handle);

    if (s->spare_heap)
        h5q_close_heap(heap);
    else
        s->spare_heap = heap;
    PyBuffer_Release(&view);
    if (!is_done || job.exception.type) raise_failure(&job);
    return !PyErr_Occurred();
}

bool read_into_array(const reader *r, const parsed_index *index, PyObject *out) {
    return fill_array(r, index, NULL, NULL, out);
}

static PyObject *new_array(const reader *r, const parsed_index *index) {
    /* A conversion leaves out the padding of a compound, and the fields that the file does not have. */
    PyObject *allocate = is_verbatim(r) || is_native_number(r) ? hooks.empty : hooks.zeros;
    PyObject *shape = tuple_of_numbers(index->dims, index->rank);
    PyObject *array = shape ? PyObject_CallFunctionObjArgs(allocate, shape, r->dtype, NULL) : NULL;
    Py_XDECREF(shape);
    return array;
}

PyObject *read_values(const reader *r, const parsed_index *index) {
    if (h5q_describe(r->array)->shape->is_null)
        return PyObject_CallFunctionObjArgs(hooks.Empty, r->dtype, NULL);
    PyObject *array = new_array(r, index);
    if (array && !fill_array(r, index, NULL, NULL, array)) Py_CLEAR(array);
    if (!array || !index->is_scalar) return array;
    PyObject *no_index = PyTuple_New(0);
    PyObject *element = no_index ? PyObject_GetItem(array, no_index) : NULL;
    Py_XDECREF(no_index);
    Py_DECREF(array);
    return element;
}

PyObject *read_intact_values(const reader *r, const parsed_index *index) {
    PyObject *shape = tuple_of_numbers(index->dims, index->rank);
    PyObject *array = shape ? PyObject_CallFunctionObjArgs(hooks.zeros, shape, r->dtype, NULL) : NULL;
    PyObject *mask = array ? PyObject_CallFunction(hooks.zeros, "Os", shape, "bool") : NULL;
    PyObject *result = NULL;
    Py_buffer flags;
    if (mask && PyObject_GetBuffer(mask, &flags, PyBUF_WRITABLE) == 0) {
        losses lost = {.is_lost = flags.buf};
        if (fill_array(r, index, NULL, &lost, array)) {
            PyObject *cause = lost.has_cause ? new_exception(r->owner->file, r->owner->path, &lost.cause)
                                             : Py_NewRef(Py_None);
            result = Py_BuildValue("OON", array, mask, cause);
        }
        PyBuffer_Release(&flags);
    }
    Py_XDECREF(mask);
    Py_XDECREF(array);
    Py_XDECREF(shape);
    return result;
}

PyObject *read_element(node *dataset, const void *element) {
    reader r = {.owner = dataset, .array = dataset->object, .dtype = dtype_of_node(dataset)};
    conversion *p = r.dtype ? make_conversion(h5q_describe(dataset->object)->type, r.dtype, false) : NULL;
    r.conversion = p;
    parsed_index one = {.elements = 1, .rank = 1, .dims = {1}};
    PyObject *array = p ? new_array(&r, &one) : NULL;
    if (array && !fill_array(&r, &one, element, NULL, array)) Py_CLEAR(array);
    free_conversion(p);
    return array;
}
