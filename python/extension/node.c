#include "node.h"

#include "attributes.h"
#include "conversion.h"
#include "core/base/lock.h"
#include "dtype.h"
#include "set_attribute.h"
#include "value_type.h"

#include <stdlib.h>
#include <string.h>

PyTypeObject *node_type;

node *as_node(PyObject *object) {
    if (PyObject_TypeCheck(object, node_type)) return (node *)object;
    PyErr_Format(PyExc_TypeError, "Expected an object of h5quill, not %R", Py_TYPE(object));
    return NULL;
}

void *raise_about(const node *n, const h5q_error *error) {
    return raise_error(n->file, n->path, error);
}

bool pin_node(node *n, PyObject *if_closed) {
    if (!n->object) {
        PyErr_SetString(if_closed, "The file is closed");
        return false;
    }
    if (!pin_file(n->file, if_closed)) return false;
    /* In a forked child, the pins of the parent's other threads would never be released. */
    if (n->fork_count != h5q_fork_count()) n->pins = 0;
    n->fork_count = h5q_fork_count();
    n->pins++;
    return true;
}

PyObject *unpin_node(node *n, PyObject *result) {
    issue_warnings(n->file, n->path);
    if (n->pins) n->pins--;
    unpin_file(n->file);
    if (PyErr_Occurred()) Py_CLEAR(result);
    return result;
}

/* ---- Opening and closing ---- */

/* A file on disk has one identity however often it is opened. Each opening of any other has its own. */
static void set_identity(node *n) {
    const h5q_info *info = h5q_describe(n->object);
    const h5q_file_info *holder = h5q_describe_file(info->file);
    bool is_on_disk = holder->device != 0;
    n->identity[0] = is_on_disk ? holder->device : (uintptr_t)n->file->host;
    n->identity[1] = is_on_disk ? holder->inode : holder->number;
    n->identity[2] = info->address;
}

static void bind(node *n, open_file *s, h5q_object *object, char *path) {
    n->file = (open_file *)Py_NewRef((PyObject *)s);
    n->object = object;
    n->path = path;
    n->next = s->nodes;
    if (n->next) n->next->previous = n;
    s->nodes = n;
    set_identity(n);
}

PyObject *new_node(open_file *s, h5q_object *object, char *path) {
    h5q_kind kind = h5q_describe(object)->kind;
    PyObject *type = hooks.Dataset; /* also what an attribute's identifier asks for its shape and dtype */
    if (kind == H5Q_GROUP) type = hooks.Group;
    if (kind == H5Q_DATATYPE) type = hooks.Datatype;
    node *n = (node *)PyType_GenericAlloc((PyTypeObject *)type, 0);
    if (!n) {
        h5q_close_object(object);
        free(path);
        return NULL;
    }
    bind(n, s, object, path);
    return (PyObject *)n;
}

void close_node(node *n) {
    if (!n->object) return;
    if (n->next) n->next->previous = n->previous;
    if (n->previous)
        n->previous->next = n->next;
    else
        n->file->nodes = n->next;
    h5q_close_object(n->object);
    n->object = NULL;
}

static int node_traverse(node *n, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)n));
    Py_VISIT(n->file);
    return 0;
}

static void node_dealloc(node *n) {
    PyObject_GC_UnTrack(n);
    close_node(n);
    free_conversion(n->conversion);
    free(n->path);
    Py_XDECREF(n->shape);
    Py_XDECREF(n->dtype);
    Py_XDECREF((PyObject *)n->file);
    free_instance((PyObject *)n);
}

static h5q_object *open_address(const open_file *s, h5q_file *file, uint64_t address, const char *path) {
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_object *object = h5q_open_address(file, address, &error);
    PyEval_RestoreThread(thread);
    return object ? object : raise_error(s, path, &error);
}

static bool check_is_unbound(const node *n) {
    if (n->file) PyErr_SetString(PyExc_ValueError, "The object has been opened before");
    return !n->file;
}

static void bind_root(node *n, open_file *s, h5q_file *file) {
    h5q_object *root = open_address(s, file, h5q_describe_file(file)->root_address, "/");
    if (root) bind(n, s, root, strdup("/"));
}

/* Become the root group of an open file, or of the file that holds another node. */
static PyObject *node_bind_root(node *n, PyObject *within) {
    if (!check_is_unbound(n)) return NULL;
    if (PyObject_TypeCheck(within, open_file_type)) {
        open_file *s = (open_file *)within;
        if (!pin_file(s, PyExc_ValueError)) return NULL;
        bind_root(n, s, s->handle);
        unpin_file(s);
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    }
    node *other = as_node(within);
    if (!other || !pin_node(other, PyExc_ValueError)) return NULL;
    bind_root(n, other->file, h5q_describe(other->object)->file);
    return unpin_node(other, Py_NewRef(Py_None));
}

/* Become the same object as another node. */
static PyObject *node_bind(node *n, PyObject *model) {
    node *other = as_node(model);
    if (!other || !check_is_unbound(n) || !pin_node(other, PyExc_ValueError)) return NULL;
    const h5q_info *info = h5q_describe(other->object);
    h5q_object *object = open_address(other->file, info->file, info->address, other->path);
    if (object) bind(n, other->file, object, other->path ? strdup(other->path) : NULL);
    return unpin_node(other, Py_NewRef(Py_None));
}

/* Read the header again. False, with nothing changed, while another thread is using the node. */
static PyObject *node_reload(node *n, PyObject *Py_UNUSED(arguments)) {
    if (!pin_node(n, PyExc_ValueError)) return NULL;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_object *fresh = h5q_refresh(n->object, &error);
    PyEval_RestoreThread(thread);
    if (!fresh) raise_about(n, &error);
    if (!fresh || n->pins > 1) {
        h5q_close_object(fresh);
        return unpin_node(n, Py_NewRef(Py_False));
    }
    conversion *stale = n->conversion;
    h5q_close_object(n->object);
    n->object = fresh;
    n->conversion = NULL;
    Py_CLEAR(n->shape);
    Py_CLEAR(n->dtype);
    free_conversion(stale);
    return unpin_node(n, Py_NewRef(Py_True));
}

/* ---- Properties ---- */

static bool is_open(const node *n) {
    return n->object && !n->file->is_closed;
}

static PyObject *find_path(node *n) {
    const h5q_info *info = h5q_describe(n->object);
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    char *path = h5q_path_of(info->file, info->address, &error);
    PyEval_RestoreThread(thread);
    if (!path) return error.code == H5Q_NOT_FOUND ? Py_NewRef(Py_None) : raise_about(n, &error);
    if (n->path)
        free(path); /* another thread was quicker */
    else
        n->path = path;
    return decode_name(n->path);
}

static PyObject *node_name(node *n, void *Py_UNUSED(closure)) {
    if (!is_open(n)) return Py_NewRef(Py_None);
    if (n->path) return decode_name(n->path);
    return pin_node(n, PyExc_ValueError) ? unpin_node(n, find_path(n)) : NULL;
}

const h5q_shape *shape_of_node(const node *n, h5q_snapshot *snapshot) {
    if (!n->file->is_under_edit) return h5q_describe(n->object)->shape;
    h5q_take_snapshot(n->object, snapshot);
    return &snapshot->shape;
}

PyObject *dtype_of_node(node *n) {
    if (n->dtype) return n->dtype;
    const h5q_type *type = h5q_describe(n->object)->type;
    if (!type) return PyErr_Format(PyExc_TypeError, "A group has no dtype");
    PyObject *dtype = dtype_of(type);
    if (n->dtype)
        Py_XDECREF(dtype); /* another thread was quicker */
    else
        n->dtype = dtype;
    return dtype ? n->dtype : NULL;
}

PyObject *node_dtype(node *n, void *Py_UNUSED(closure)) {
    if (n->dtype) return Py_NewRef(n->dtype);
    return pin_node(n, PyExc_ValueError) ? unpin_node(n, Py_XNewRef(dtype_of_node(n))) : NULL;
}

static PyObject *node_base_dtype(node *n, void *Py_UNUSED(closure)) {
    if (!pin_node(n, PyExc_ValueError)) return NULL;
    const h5q_type *type = h5q_describe(n->object)->type;
    bool is_enum = type && type->type_class == H5Q_ENUM;
    return unpin_node(n, is_enum ? dtype_of(type->base) : PyErr_Format(PyExc_TypeError, "Not an enum"));
}

static PyObject *node_spell_type(node *n, PyObject *Py_UNUSED(arguments)) {
    if (!pin_node(n, PyExc_ValueError)) return NULL;
    const h5q_type *type = h5q_describe(n->object)->type;
    return unpin_node(n, type ? spell_type(type) : PyErr_Format(PyExc_TypeError, "A group has no datatype"));
}

static PyObject *node_tracking(node *n, void *Py_UNUSED(closure)) {
    if (!pin_node(n, PyExc_ValueError)) return NULL;
    const h5q_info *info = h5q_describe(n->object);
    return unpin_node(n, Py_BuildValue("iiI", info->tracks_attribute_order, info->indexes_attribute_order,
                                       info->modification_time));
}

static PyObject *node_attrs(node *n, void *Py_UNUSED(closure)) {
    return new_attributes(n);
}

static PyObject *node_is_open(node *n, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(is_open(n));
}

static PyObject *node_identity(node *n, void *Py_UNUSED(closure)) {
    return tuple_of_numbers(n->identity, sizeof n->identity / sizeof *n->identity);
}

static PyObject *node_open_file(node *n, void *Py_UNUSED(closure)) {
    if (!n->file) return PyErr_Format(PyExc_ValueError, "The file was never opened");
    return Py_NewRef((PyObject *)n->file);
}

/* The arguments of the package's FileInfo, for the file that holds the node. */
static PyObject *node_describe_file(node *n, PyObject *Py_UNUSED(arguments)) {
    if (!pin_node(n, PyExc_ValueError)) return NULL;
    const h5q_file_info *info = h5q_describe_file(h5q_describe(n->object)->file);
    h5q_snapshot now;
    h5q_take_snapshot(n->object, &now);
    uint64_t expected_size =
        n->file->is_under_edit && info->number == 0 ? now.file_size : info->expected_size;
    return unpin_node(n, Py_BuildValue("NNIKKKI", PyUnicode_DecodeFSDefault(info->name),
                                       PyUnicode_DecodeFSDefault(info->absolute_name), info->number,
                                       (unsigned long long)now.file_size, (unsigned long long)expected_size,
                                       (unsigned long long)info->user_block, info->superblock_version));
}

/* The library's callback, without the GIL. An exception stays set, as this is the caller's thread. */
static bool add_holding_file(void *list, const h5q_holding_file *file) {
    const uint64_t fields[] = {file->device, file->inode, file->size, file->stamp};
    PyGILState_STATE gil = PyGILState_Ensure();
    bool is_added =
        !PyErr_Occurred() && append_new(list, tuple_of_numbers(fields, sizeof fields / sizeof *fields));
    PyGILState_Release(gil);
    return is_added;
}

/* The list is cut short where a limit keeps the library from further files, as it would keep a read. */
static PyObject *node_list_holding_files(node *n, PyObject *Py_UNUSED(arguments)) {
    if (!pin_node(n, PyExc_ValueError)) return NULL;
    PyObject *files = PyList_New(0);
    if (!files) return unpin_node(n, NULL);
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_status status = h5q_each_holding_file(n->object, add_holding_file, files, &error);
    PyEval_RestoreThread(thread);
    if (status != H5Q_OK && status != H5Q_LIMIT) raise_about(n, &error);
    return unpin_node(n, files);
}

bool add_node_type(PyObject *module) {
    static PyMethodDef methods[] = {
        {"_bind", (PyCFunction)node_bind, METH_O, NULL},
        {"_bind_root", (PyCFunction)node_bind_root, METH_O, NULL},
        {"_rename_attribute", (PyCFunction)rename_attribute, METH_VARARGS, NULL},
        {"_spell_type", (PyCFunction)node_spell_type, METH_NOARGS, NULL},
        {"_reload", (PyCFunction)node_reload, METH_NOARGS, NULL},
        {"_list_holding_files", (PyCFunction)node_list_holding_files, METH_NOARGS, NULL},
        {"_describe_file", (PyCFunction)node_describe_file, METH_NOARGS, NULL},
        {0}};
    static PyGetSetDef properties[] = {
        {.name = "name", .get = (getter)node_name, .doc = "The object's full path, or None if it has none."},
        {.name = "attrs", .get = (getter)node_attrs, .doc = "The object's attributes, as a mapping."},
        {.name = "_dtype", .get = (getter)node_dtype},
        {.name = "_base_dtype", .get = (getter)node_base_dtype},
        {.name = "_tracking", .get = (getter)node_tracking},
        {.name = "_is_open", .get = (getter)node_is_open},
        {.name = "_identity", .get = (getter)node_identity},
        {.name = "_open_file", .get = (getter)node_open_file},
        {0}};
    static PyType_Slot slots[] = {{Py_tp_new, PyType_GenericNew},  {Py_tp_dealloc, node_dealloc},
                                  {Py_tp_traverse, node_traverse}, {Py_tp_methods, methods},
                                  {Py_tp_getset, properties},      {0}};
    static PyType_Spec spec = {.name = "h5quill._core.Node",
                               .basicsize = sizeof(node),
                               .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
                               .slots = slots};
    node_type = add_type(module, &spec, NULL);
    return node_type;
}
