/* Jobs on whole files: check, compare, repack and recover.
 *
 * A Job runs one of them without the GIL, and never takes that to tell its progress. The package calls it on
 * a thread of its own, so that the caller's thread stays free to handle signals, read the progress and stop
 * it.
 */
#ifndef H5Q_PYTHON_JOBS_H
#define H5Q_PYTHON_JOBS_H

#include "module.h"

bool add_job_type(PyObject *module);

#endif
