/* The old values of large unfiltered storage, which is overwritten in place. They are kept until the next
 * commit, so that the changes can be abandoned. */
#ifndef H5Q_CORE_EDIT_UNDO_H
#define H5Q_CORE_EDIT_UNDO_H

#include "core/edit/extent_set.h"
#include "core/edit/pages.h"
#include "core/write/spool.h"

/* Zero before first use. */
typedef struct {
    h5q_extent_set saved;
    h5q_vector extents;  /* of h5q_extent, in the order of their bytes in the spool */
    h5q_new_file folder; /* says where the spool's scratch file goes */
    h5q_spool spool;
    h5q_buffer buffer;
} h5q_undo;

/* Save what a write to these offsets would overwrite. `file_name` is empty unless the file is a local one. */
bool h5q_save_old_values(h5q_undo *undo, h5q_pages *pages, const char *file_name, h5q_extent extent,
                         h5q_error *err);
bool h5q_restore_old_values(h5q_undo *undo, h5q_pages *pages, h5q_error *err);
void h5q_forget_old_values(h5q_undo *undo);

#endif
