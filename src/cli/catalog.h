/* The path of each object, by its address: what a reference or a second hard link needs to be named.
 * A file's census is taken when it is first asked about. Any number of threads may ask at once. */
#ifndef H5Q_CLI_CATALOG_H
#define H5Q_CLI_CATALOG_H

#include "h5quill.h"
#include "text/text.h"

typedef struct catalog catalog;

/* An object with several paths gets the first that a walk in this order meets. */
catalog *new_catalog(h5q_order order, bool descending);
void free_catalog(catalog *c);

/* Append the object's path. False if no link leads to it. */
bool append_path(catalog *c, h5q_file *file, uint64_t address, text *out);

/* Whether any object has several paths. If not, every order gives the same. */
bool has_aliases(catalog *c, h5q_file *file);

/* Whether damage, which `cause` then gets, could be why a reference's target is not found. */
bool may_be_lost(catalog *c, h5q_file *file, h5q_error *cause);

/* The index-th committed datatype that a dataset uses but no link leads to; H5Q_NO_ADDRESS past the last. */
uint64_t unnamed_type(catalog *c, h5q_file *file, size_t index);

#endif
