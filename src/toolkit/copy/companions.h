/* What a variable needs beside it: its dimensions, coordinates, bounds and grid mapping. */
#ifndef H5Q_TOOLKIT_COPY_COMPANIONS_H
#define H5Q_TOOLKIT_COPY_COMPANIONS_H

#include "toolkit/copy/link_choice.h"

/* Add to a settled choice what the variables at or under these paths need, and settle it again. NULL ends the
 * list. What is excluded stays so. */
bool h5q_choose_companions(h5q_link_choice *choice, h5q_file *file, const char *const *paths, h5q_error *err);

#endif
