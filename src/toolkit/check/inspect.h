/* Visiting every object, attribute and link of a file once. */
#ifndef H5Q_TOOLKIT_CHECK_INSPECT_H
#define H5Q_TOOLKIT_CHECK_INSPECT_H

#include "toolkit/check/findings.h"

void h5q_inspect_file(h5q_file *file, h5q_findings *f);

#endif
