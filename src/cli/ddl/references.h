/* Naming objects and the targets of references, in DDL and in XML. */
#ifndef H5Q_CLI_DDL_REFERENCES_H
#define H5Q_CLI_DDL_REFERENCES_H

#include "cli/ddl/data/plan.h"
#include "cli/ddl/settings.h"
#include "toolkit/text/reference_text.h"

/* The index in which each object has the path where the document first shows it. */
const h5q_path_index *paths_in_document(const ddl_settings *settings, h5q_file *file);
/* Whether the text may be short enough to be held back, until it is clear that no such index is needed. */
bool may_be_held_back(const ddl_settings *settings, const h5q_file *file);

/* GROUP, DATASET, DATATYPE or ATTRIBUTE. */
const char *target_keyword(const h5q_reference *reference, const h5q_object *target);
void append_file_name(h5q_textbuf *out, const h5q_reference *reference, const h5q_file *file);
void append_target_path(h5q_textbuf *out, const ddl_settings *settings, const h5q_reference *reference,
                        const h5q_object *target);

/* Whether a failure to open a target only means that it was deleted. If not, `error` says why. */
bool is_target_gone(const ddl_settings *settings, const h5q_object *array, const h5q_reference *reference,
                    h5q_error *error);

/* A reference inside a compound, array or sequence. False if the value is lost. */
bool print_nested_reference(const ddl_settings *settings, printer *p, h5q_reference_form form,
                            const h5q_reference *reference);

#endif
