/* Changing the superblock of a file that its writer did not close, and removing a cache image. */
#ifndef H5Q_CORE_EDIT_CLEAR_H
#define H5Q_CORE_EDIT_CLEAR_H

#include "h5quill.h"

typedef struct {
    bool clears_status; /* without it, a file that is marked as open is refused */
    bool removes_image;
    bool moves_end; /* to `increment` bytes past the recorded end or the real one, whichever is later */
    uint64_t increment;
} h5q_clearing;

/* Fails while a writer holds the file's lock. The file never becomes shorter. */
bool h5q_clear_file(const char *name, const h5q_clearing *clearing, h5q_error *err);

#endif
