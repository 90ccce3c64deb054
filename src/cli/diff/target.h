/* What a reference points to, as text that does not depend on how its file is laid out. */
#ifndef H5Q_DIFF_TARGET_H
#define H5Q_DIFF_TARGET_H

#include "cli/catalog.h"

void append_target(text *t, catalog *paths, const h5q_object *array, const h5q_reference *reference);

#endif
