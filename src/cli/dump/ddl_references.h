/* What the block of a reference's target needs from the other parts of the DDL writer. */
#ifndef H5Q_CLI_DUMP_DDL_REFERENCES_H
#define H5Q_CLI_DUMP_DDL_REFERENCES_H

#include "cli/dump/ddl.h"

/* As ddl_type_and_shape. */
void ddl_target_type_and_shape(ddl *d, const h5q_object *array);

#endif
