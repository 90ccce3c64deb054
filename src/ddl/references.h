/* Naming the target of a reference, in DDL and in XML. */
#ifndef H5Q_DDL_REFERENCES_H
#define H5Q_DDL_REFERENCES_H

#include "cli/catalog.h"
#include "ddl/data/plan.h"

/* h5dump names an object that has several links by a walk in stored order, which `targets` holds. */
typedef struct {
    catalog *paths, *targets;
} target_names;

/* GROUP, DATASET, DATATYPE or ATTRIBUTE. */
const char *target_keyword(const h5q_reference *reference, const h5q_object *object);
void append_file_name(text *out, const h5q_reference *reference, const h5q_file *file);
void append_target_path(target_names names, const h5q_reference *reference, const h5q_object *object,
                        text *out);

/* Whether a failure to open a target only means that it was deleted. If not, `error` says why. */
bool is_target_gone(target_names names, const h5q_object *array, const h5q_reference *reference,
                    h5q_error *error);

/* A reference inside a compound, array or sequence. False if the value is lost. */
bool append_nested_reference(target_names names, printer *p, h5q_reference_form form,
                             const h5q_reference *reference);

#endif
