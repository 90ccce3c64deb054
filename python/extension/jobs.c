#include "jobs.h"

#include "h5quill_toolkit.h"
#include "interrupts.h"
#include "node.h"
#include "zarr_chunks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    PyObject ob_base;
    _Atomic uint64_t done, total;
    atomic_bool is_stopped;
    warning_queue warnings; /* of the files that the job opens itself */
    zarr_chunks chunks;     /* while it finds references */
} job;

static bool note_progress(void *context, uint64_t done, uint64_t total) {
    job *self = context;
    self->total = total;
    self->done = done;
    return !self->is_stopped;
}

/* ---- Arguments and results ---- */

/* The items of a tuple of bytes, which it must outlive. NULL follows the last. Release `items` with free().
 */
typedef struct {
    const char **items;
    size_t count;
} string_list;

/* A converter for PyArg_ParseTuple. */
static int parse_strings(PyObject *tuple, void *out) {
    string_list *list = out;
    Py_ssize_t count = PyTuple_Size(tuple);
    if (count < 0) return false;
    *list = (string_list){.items = calloc((size_t)count + 1, sizeof *list->items), .count = (size_t)count};
    if (!list->items) PyErr_NoMemory();
    for (Py_ssize_t i = 0; list->items && i < count; i++)
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(tuple, i), (char **)&list->items[i], NULL) < 0)
            return false;
    return list->items != NULL;
}

/* A converter for PyArg_ParseTuple, of bytes or None. */
static int parse_optional(PyObject *given, void *out) {
    return given == Py_None || PyBytes_AsStringAndSize(given, out, NULL) == 0;
}

static int read_image(void *image, uint64_t offset, void *buffer, size_t count) {
    memcpy(buffer, (const char *)image + offset, count);
    return 0;
}

/* How a job that opens its own file reaches it. */
typedef struct {
    const char *name;
    h5q_options options;
    h5q_byte_source own_bytes;
    const h5q_byte_source *bytes; /* NULL if the name leads to the file */
} job_input;

/* `given` is a tuple of a name, and then None, an image or a function that reads, its size and the options.
 */
static bool parse_input(job *self, PyObject *given, job_input *input) {
    PyObject *content, *options;
    unsigned long long size;
    if (!PyArg_ParseTuple(given, "yOKO!", &input->name, &content, &size, &PyDict_Type, &options) ||
        !parse_options(options, &self->warnings, &input->options))
        return false;
    watch_for_interrupt(input->name);
    input->bytes = content == Py_None ? NULL : &input->own_bytes;
    if (PyBytes_Check(content)) {
        input->own_bytes = (h5q_byte_source){.read = read_image,
                                             .context = PyBytes_AsString(content),
                                             .size = (uint64_t)PyBytes_Size(content)};
    } else if (input->bytes) {
        input->own_bytes = (h5q_byte_source){.read = read_through_python, .context = content, .size = size};
        input->options.threads = 1;
    }
    return true;
}

/* The exception of a file-like object is the real cause, and stays. `file` may be NULL. */
static PyObject *raise_for_job(const open_file *file, const h5q_error *error) {
    if (PyErr_Occurred()) return NULL;
    PyObject *type = PyExc_OSError;
    if (error->code == H5Q_NOMEM) type = PyExc_MemoryError;
    if (error->code == H5Q_INVALID || error->code == H5Q_NOT_FOUND) type = PyExc_ValueError;
    /* Given an errno, OSError becomes its subclass for that. */
    int number = error->code == H5Q_IO && error->cause == H5Q_CAUSE_NAME_TAKEN ? EEXIST : error->system_error;
    PyObject *message = describe_error(file, NULL, error);
    PyObject *arguments = number ? Py_BuildValue("iN", number, message) : message;
    if (arguments) PyErr_SetObject(number ? PyExc_OSError : type, arguments);
    Py_XDECREF(arguments);
    return NULL;
}

static PyObject *text_of_report(const char *text) {
    if (PyErr_Occurred()) return NULL;
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
}

/* ---- The jobs ---- */

static PyObject *job_check(job *self, PyObject *arguments) {
    PyObject *given, *result = NULL;
    job_input input;
    string_list exclude = {0};
    if (PyArg_ParseTuple(arguments, "O!O&", &PyTuple_Type, &given, parse_strings, &exclude) &&
        parse_input(self, given, &input)) {
        h5q_check_options options = {.size = sizeof options,
                                     .open = &input.options,
                                     .bytes = input.bytes,
                                     .exclude = exclude.items,
                                     .exclude_count = exclude.count,
                                     .progress = note_progress,
                                     .context = self};
        h5q_error error;
        PyThreadState *thread = PyEval_SaveThread();
        h5q_check_report *report = h5q_check(input.name, &options, &error);
        PyEval_RestoreThread(thread);
        result = report ? text_of_report(report->json) : raise_for_job(NULL, &error);
        h5q_free_check_report(report);
    }
    free(exclude.items);
    return result;
}

static PyObject *job_recover(job *self, PyObject *arguments) {
    PyObject *given;
    job_input input;
    const char *target;
    int force;
    if (!PyArg_ParseTuple(arguments, "O!yp", &PyTuple_Type, &given, &target, &force) ||
        !parse_input(self, given, &input))
        return NULL;
    h5q_recover_options options = {.size = sizeof options,
                                   .open = &input.options,
                                   .bytes = input.bytes,
                                   .force = force,
                                   .progress = note_progress,
                                   .context = self};
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_recovery_report *report = h5q_recover(input.name, target, &options, &error);
    PyEval_RestoreThread(thread);
    PyObject *result = report ? text_of_report(report->json) : raise_for_job(NULL, &error);
    h5q_free_recovery_report(report);
    return result;
}

static PyObject *describe_comparison(h5q_comparison *comparison, const h5q_error *error) {
    if (!comparison) return raise_for_job(NULL, error);
    PyObject *texts = Py_BuildValue("NNN", text_of_report(comparison->json), text_of_report(comparison->text),
                                    text_of_report(comparison->messages));
    h5q_free_comparison(comparison);
    return texts;
}

static PyObject *compare_files(job *self, PyObject *a, PyObject *b, PyObject *given,
                               h5q_compare_options options) {
    char *name_a, *name_b;
    h5q_options open;
    if (PyBytes_AsStringAndSize(a, &name_a, NULL) < 0 || PyBytes_AsStringAndSize(b, &name_b, NULL) < 0 ||
        !parse_options(given, &self->warnings, &open))
        return NULL;
    options.open = &open;
    watch_for_interrupt(name_a);
    watch_for_interrupt(name_b);
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_comparison *comparison = h5q_compare_files(name_a, name_b, &options, &error);
    PyEval_RestoreThread(thread);
    return describe_comparison(comparison, &error);
}

static PyObject *compare_nodes(node *a, node *b, const h5q_compare_options *options) {
    if (!a || !b || !pin_node(a, PyExc_ValueError)) return NULL;
    if (!pin_node(b, PyExc_ValueError)) return unpin_node(a, NULL);
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_comparison *comparison = h5q_compare_objects(a->object, b->object, options, &error);
    PyEval_RestoreThread(thread);
    return unpin_node(a, unpin_node(b, describe_comparison(comparison, &error)));
}

/* The two sides are both names, or both open objects. */
static PyObject *job_compare(job *self, PyObject *arguments) {
    PyObject *a, *b, *open, *result = NULL;
    h5q_compare_options options = {.size = sizeof options, .progress = note_progress, .context = self};
    string_list exclude = {0}, fields = {0}, ignored = {0};
    int ignore_types, follow_links, stop_at_first;
    if (PyArg_ParseTuple(arguments, "OOO!O&O&ddO&O&O&ppp", &a, &b, &PyDict_Type, &open, parse_optional,
                         &options.path, parse_optional, &options.path_in_b, &options.absolute,
                         &options.relative, parse_strings, &exclude, parse_strings, &fields, parse_strings,
                         &ignored, &ignore_types, &follow_links, &stop_at_first)) {
        options.exclude = exclude.items;
        options.fields = fields.items;
        options.ignore_attributes = ignored.items;
        options.ignore_types = ignore_types;
        options.follow_links = follow_links;
        options.stop_at_first = stop_at_first;
        result = PyBytes_Check(a) ? compare_files(self, a, b, open, options)
                                  : compare_nodes(as_node(a), as_node(b), &options);
    }
    free(exclude.items);
    free(fields.items);
    free(ignored.items);
    return result;
}

/* Returns the warnings, for the caller's thread to issue. */
static PyObject *repack_node(node *source, const char *target, const h5q_repack_options *options) {
    if (!pin_node(source, PyExc_ValueError)) return NULL;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_status status = h5q_repack(h5q_describe(source->object)->file, target, options, &error);
    PyEval_RestoreThread(thread);
    PyObject *warnings = status == H5Q_OK ? describe_warnings(source->file, &source->file->warnings)
                                          : raise_for_job(source->file, &error);
    return unpin_node(source, warnings);
}

static PyObject *job_repack(job *self, PyObject *arguments) {
    node *source;
    const char *target;
    PyObject *result = NULL;
    h5q_repack_options options = {.size = sizeof options, .progress = note_progress, .context = self};
    string_list chunks = {0}, only = {0}, exclude = {0}, at = {0}, slices = {0};
    int inlines, force, allows_swmr;
    unsigned long long page_size;
    if (PyArg_ParseTuple(arguments, "O!yzO&O&O&O&O&ppKp", node_type, &source, &target, &options.compress,
                         parse_strings, &chunks, parse_strings, &only, parse_strings, &exclude, parse_strings,
                         &at, parse_strings, &slices, &inlines, &force, &page_size, &allows_swmr)) {
        options.chunks = chunks.items;
        options.only = only.items;
        options.exclude = exclude.items;
        options.at = at.items;
        options.slices = slices.items;
        options.inlines = inlines;
        options.force = force;
        options.page_size = page_size;
        options.allows_swmr = allows_swmr;
        result = repack_node(source, target, &options);
    }
    free(chunks.items);
    free(only.items);
    free(at.items);
    free(slices.items);
    free(exclude.items);
    return result;
}

static bool take_chunk(void *context, const h5q_zarr_chunk *chunk) {
    return keep_zarr_chunk(&((job *)context)->chunks, chunk);
}

/* The JSON of all but the chunks that are read in place, and a dict of those. */
static PyObject *describe_references(const job *self, const char *json) {
    PyObject *text = text_of_report(json);
    return text ? Py_BuildValue("NN", text, describe_zarr_chunks(&self->chunks)) : NULL;
}

static PyObject *job_references(job *self, PyObject *arguments) {
    node *group;
    PyObject *result = NULL;
    h5q_zarr_options options = {
        .size = sizeof options, .take_chunk = take_chunk, .progress = note_progress, .context = self};
    string_list exclude = {0};
    if (PyArg_ParseTuple(arguments, "O!zO&", node_type, &group, &options.url, parse_strings, &exclude) &&
        pin_node(group, PyExc_ValueError)) {
        options.exclude = exclude.items;
        h5q_error error;
        PyThreadState *thread = PyEval_SaveThread();
        char *text = h5q_zarr_references(group->object, &options, &error);
        PyEval_RestoreThread(thread);
        if (self->chunks.error.code != H5Q_OK) error = self->chunks.error;
        result =
            unpin_node(group, text ? describe_references(self, text) : raise_for_job(group->file, &error));
        free_zarr_chunks(&self->chunks);
        free(text);
    }
    free(exclude.items);
    return result;
}

/* ---- For the caller's thread ---- */

static PyObject *job_stop(job *self, PyObject *Py_UNUSED(arguments)) {
    self->is_stopped = true;
    return Py_NewRef(Py_None);
}

static PyObject *job_progress(job *self, PyObject *Py_UNUSED(arguments)) {
    const uint64_t figures[] = {self->done, self->total};
    return tuple_of_numbers(figures, 2);
}

static PyObject *job_take_warnings(job *self, PyObject *Py_UNUSED(arguments)) {
    return describe_warnings(NULL, &self->warnings);
}

static void job_dealloc(job *self) {
    free_warnings(take_warnings(&self->warnings));
    free_instance((PyObject *)self);
}

bool add_job_type(PyObject *module) {
    static PyMethodDef methods[] = {{"check", (PyCFunction)job_check, METH_VARARGS, NULL},
                                    {"compare", (PyCFunction)job_compare, METH_VARARGS, NULL},
                                    {"repack", (PyCFunction)job_repack, METH_VARARGS, NULL},
                                    {"recover", (PyCFunction)job_recover, METH_VARARGS, NULL},
                                    {"references", (PyCFunction)job_references, METH_VARARGS, NULL},
                                    {"stop", (PyCFunction)job_stop, METH_NOARGS, NULL},
                                    {"progress", (PyCFunction)job_progress, METH_NOARGS, NULL},
                                    {"take_warnings", (PyCFunction)job_take_warnings, METH_NOARGS, NULL},
                                    {0}};
    static PyType_Slot slots[] = {
        {Py_tp_new, PyType_GenericNew}, {Py_tp_dealloc, job_dealloc}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {
        .name = "h5quill._core.Job", .basicsize = sizeof(job), .flags = Py_TPFLAGS_DEFAULT, .slots = slots};
    return add_type(module, &spec, NULL);
}
