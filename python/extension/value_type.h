/* _core.Type: a datatype for the editor, and how to gather its elements from a NumPy array.
 *
 * The package spells a type as a tuple with the fields of h5quill/_spelling.py's Spelling, which are those of
 * h5q_type. */
#ifndef H5Q_PYTHON_VALUE_TYPE_H
#define H5Q_PYTHON_VALUE_TYPE_H

#include "module.h"

typedef enum {
    GATHER_BYTES,
    GATHER_ASCII,
    GATHER_UTF8,
    GATHER_SEQUENCE,
    GATHER_REFERENCE,
    GATHER_REGION
} gathering;

/* What becomes of one part of an array's item. All but GATHER_BYTES take a Python object. */
typedef struct {
    gathering kind;
    size_t from, to, size;         /* offsets in the item and in the element, and the bytes to copy */
    PyObject *item_dtype;          /* of a sequence */
    const struct value_type *item; /* of a sequence */
} gather_step;

typedef struct value_type {
    PyObject ob_base;
    const h5q_type *type;
    size_t item_size;  /* in an array, if there are steps */
    size_t step_count; /* 0 if the array's bytes are the elements */
    gather_step *steps;
    PyObject *kept; /* a list of all that the fields above point into */
} value_type;

extern PyTypeObject *value_type_type;
bool add_value_type_type(PyObject *module);

/* Zeroed memory that lasts as long as the list `kept`. */
void *keep_memory(PyObject *kept, size_t count, size_t size);

/* The arguments of a Spelling, with those of its base and members in turn. */
PyObject *spell_type(const h5q_type *type);

#endif
