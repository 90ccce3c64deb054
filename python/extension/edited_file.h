/* Files that are open for writing: opening and committing them, and the list of them all. */
#ifndef H5Q_PYTHON_EDITED_FILE_H
#define H5Q_PYTHON_EDITED_FILE_H

#include "open_file.h"

bool add_editing_functions(PyObject *module);

/* Methods of OpenFile. _core.pyi describes them. */
PyObject *share_file(open_file *file, PyObject *arguments);
PyObject *flush_file(open_file *file, PyObject *no_arguments);
PyObject *abandon_changes(open_file *file, PyObject *no_arguments);
PyObject *copy_file_image(open_file *file, PyObject *no_arguments);

/* Whether the file is under edit by this process, and not by one that it was forked from. */
bool is_edited_here(const open_file *file);

/* Let go of the handle of an opening whose nodes are closed. The last opening commits and closes the file. A
 * failure is raised, or is reported as unraisable if another exception is on its way. */
void release_edited_handle(open_file *file);

#endif
