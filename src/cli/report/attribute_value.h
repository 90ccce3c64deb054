/* The whole value of an attribute as text. */
#ifndef H5Q_CLI_REPORT_ATTRIBUTE_VALUE_H
#define H5Q_CLI_REPORT_ATTRIBUTE_VALUE_H

#include "toolkit/text/json/value.h"

/* These append to p->out. They return false if the value is lost, and p->error then says why. */
bool append_attribute_json(h5q_json_printer *p, const h5q_object *attribute);
/* The only element of an attribute of any rank, as from h5q_compile_bare. */
bool append_attribute_element(h5q_json_printer *p, const h5q_object *attribute);

#endif
