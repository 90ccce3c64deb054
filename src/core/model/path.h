/* Following paths and links to an object's address. */
#ifndef H5Q_CORE_MODEL_PATH_H
#define H5Q_CORE_MODEL_PATH_H

#include "core/model/file.h"

/* Holds a use of its file. */
typedef struct {
    h5q_file *file;
    uint64_t address;
} h5q_location;

/* Move `at` from a group along a path, or along one of the group's links. It holds a use of some file
 * afterwards, on failure too. */
bool h5q_follow_path(h5q_location *at, const char *path, h5q_error *err);
bool h5q_follow_link(h5q_location *at, const h5q_entry *link, h5q_error *err);

#endif
