/* A file as an XML document, as h5dump --xml prints it. */
#ifndef H5Q_CLI_DDL_XML_XML_H
#define H5Q_CLI_DDL_XML_XML_H

#include "cli/ddl/settings.h"
#include "cli/text/output.h"
#include "cli/text/report.h"

/* Why -D and -X cannot be used as given, or NULL. */
const char *xml_naming_conflict(const ddl_settings *settings);

/* Faults are reported, and the document is well-formed even then. */
void print_xml(const ddl_settings *settings, h5q_file *file, reporter *r, output *out);

#endif
