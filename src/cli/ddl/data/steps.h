/* The spelling of each class of value: the functions that a print plan is made of. */
#ifndef H5Q_CLI_DDL_DATA_STEPS_H
#define H5Q_CLI_DDL_DATA_STEPS_H

#include "cli/ddl/data/plan.h"
#include "core/base/memory.h"

/* For any type but a compound. */
step_fn *step_for(const h5q_type *type, const value_style *style);

/* A step that prints nothing, but loses an element whose variable-length values are too large. */
step_fn check_element_size;

void append_hex(h5q_textbuf *t, const uint8_t *bytes, size_t size, bool reversed);

/* `string` has no data if it is null. */
void append_variable_string(printer *p, h5q_span string);

#endif
