/* A fixed series of edits that reaches every kind of structure, in a few commits. */
#ifndef H5Q_TESTS_DAMAGE_EDIT_SCRIPT_H
#define H5Q_TESTS_DAMAGE_EDIT_SCRIPT_H

#include "h5quill_edit.h"

enum { SCRIPT_COMMITS = 4 };

/* Make the changes of one commit, but do not commit them. It stops at the first failure. */
bool make_changes(h5q_file *file, unsigned commit, h5q_error *error);

#endif
