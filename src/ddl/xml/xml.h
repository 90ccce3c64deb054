/* A file as an XML document, as h5dump --xml prints it. */
#ifndef H5Q_DDL_XML_XML_H
#define H5Q_DDL_XML_XML_H

#include "cli/dump/settings.h"
#include "cli/report/report.h"

/* Why -D and -X cannot be used as given, or NULL. */
const char *xml_naming_conflict(const dump_settings *settings);

/* False if a fault was reported. The document is well-formed even then. */
bool dump_xml(const dump_settings *settings, h5q_file *file, reporter *r, output *out);

#endif
