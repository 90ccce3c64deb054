/* The base of Group, Dataset and Datatype: an h5q_object, and the path by which it was reached. */
#ifndef H5Q_PYTHON_NODE_H
#define H5Q_PYTHON_NODE_H

#include "h5quill_edit.h"
#include "open_file.h"

typedef struct node {
    PyObject ob_base;
    open_file *file;    /* NULL until the node is bound to an object */
    h5q_object *object; /* use it only between pin_node and unpin_node */
    struct node *previous, *next;
    size_t pins;
    unsigned fork_count;  /* under which they were taken */
    char *path;           /* NULL if it was opened by address, until its name is asked for */
    uint64_t identity[3]; /* the file's, and the address */

    /* Made when first needed. */
    PyObject *shape, *dtype;
    struct conversion *conversion; /* from the stored type to `dtype` */
} node;

extern PyTypeObject *node_type;
bool add_node_type(PyObject *module);

/* The node that a Python object is; TypeError if it is none. */
node *as_node(PyObject *object);

/* Keep `n->object` and its file open. Raises `if_closed` if they are not. */
bool pin_node(node *n, PyObject *if_closed);
/* Undo pin_node, and issue the library's warnings. Returns `result`, or releases it and returns NULL if an
 * exception is set. */
PyObject *unpin_node(node *n, PyObject *result);

/* A Group, Dataset or Datatype for an object of a pinned file. It takes `object` and `path`, which is from
 * malloc or NULL, on failure too. */
PyObject *new_node(open_file *s, h5q_object *object, char *path);

/* Close the node's h5q_object. */
void close_node(node *n);

/* The shape of a pinned node. It lies in `snapshot` if another thread could change it. */
const h5q_shape *shape_of_node(const node *n, h5q_snapshot *snapshot);

/* The dtype of a pinned node, as a borrowed reference. */
PyObject *dtype_of_node(node *n);
PyObject *node_dtype(node *n, void *closure);

/* raise_error for a node. */
void *raise_about(const node *n, const h5q_error *error);

#endif
