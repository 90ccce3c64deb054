/* h5quill._core: what every file of the extension needs.
 *
 * The extension does the work that is done once for each object, attribute or element. The classes that users
 * see derive from its types in Python, and add the rest of h5py's interface. Unless a comment says otherwise,
 * a function here needs the GIL, and returns NULL or false with a Python exception set. */
#ifndef H5Q_PYTHON_MODULE_H
#define H5Q_PYTHON_MODULE_H

/* The extension must run on Python 3.11 whichever later headers it was built with, and those headers do not
 * all keep that promise. Two things are therefore never used, and tests/python/test_package.py looks for
 * them: formats with a length after '#', which 3.13's headers bind to functions that 3.11 and 3.12 refuse
 * them in, and the macros that return None, True or False, which in 3.12's headers take no reference. */
#include <Python.h>

#include "h5quill.h"

/* What the extension uses of the package and of NumPy. The package hands these over as it is imported. */
#define HOOKS(F)                                                                                             \
    F(Group)                                                                                                 \
    F(Dataset)                                                                                               \
    F(Datatype)                                                                                              \
    F(AttributeManager)                                                                                      \
    F(Empty)                                                                                                 \
    F(Reference)                                                                                             \
    F(RegionReference)                                                                                       \
    F(FileWarning)                                                                                           \
    F(make_dtype)                                                                                            \
    F(shared_dtype)                                                                                          \
    F(item_dtypes)                                                                                           \
    F(resolve_axis)                                                                                          \
    F(ConversionError)                                                                                       \
    F(read_only_error)                                                                                       \
    F(sequence_items)                                                                                        \
    F(ndarray)                                                                                               \
    F(asarray)                                                                                               \
    F(empty)                                                                                                 \
    F(zeros)

#define DECLARE_HOOK(name) PyObject *name;
extern struct hooks { HOOKS(DECLARE_HOOK) } hooks;

/* The names that are looked up often. Python caches the look-up only of one that is interned. */
extern struct interned { PyObject *copy, *dtype, *metadata, *ndim; } interned;

/* Make a type and add it to the module. `base` may be NULL. The result is never released. */
PyTypeObject *add_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base);

/* The end of every tp_dealloc. */
void free_instance(PyObject *self);

/* A name from a file, as h5py gives it: str, or bytes if it is not UTF-8. */
PyObject *decode_name(const char *name);

/* The bytes of a name that is str or bytes. They last as long as `name`. */
const char *encode_name(PyObject *name);

/* The same for a name that is to be stored or changed, which a NUL must not cut short. */
const char *encode_new_name(PyObject *name);

PyObject *tuple_of_numbers(const uint64_t *numbers, size_t count);

/* One length or coordinate, and a sequence of at most H5Q_MAX_RANK. */
bool parse_number(PyObject *given, uint64_t *number);
bool parse_numbers(PyObject *given, uint64_t *numbers, unsigned *count);

/* The result of a method that returns nothing. */
static inline PyObject *none_if(bool has_succeeded) {
    return has_succeeded ? Py_NewRef(Py_None) : NULL;
}

/* Append `item`, which may be NULL after a failure, and release it. */
bool append_new(PyObject *list, PyObject *item);

#endif
