/* Group.visit and its three relatives. */
#ifndef H5Q_PYTHON_VISIT_H
#define H5Q_PYTHON_VISIT_H

#include "node.h"

/* The arguments are a function, whether to call it for each link rather than each object, and whether to give
 * it that link or object beside the name. Damage is raised at the end, after all that is intact. */
PyObject *visit_group(node *group, PyObject *arguments);

/* A tuple of its kind, its target and its file. */
PyObject *describe_link(const h5q_entry *link);

#endif
