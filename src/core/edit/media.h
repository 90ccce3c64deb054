/* The two media of our own: a local file under libhdf5's lock, and bytes in memory. */
#ifndef H5Q_CORE_EDIT_MEDIA_H
#define H5Q_CORE_EDIT_MEDIA_H

#include "core/io/new_file.h"
#include "h5quill_edit.h"

typedef struct {
    int descriptor;
    uint64_t identity[2];
    bool is_locked;
    unsigned fork_count;

    /* A file that is created has no name at first. The one that it will replace stays locked until then. */
    bool is_nameless;
    h5q_new_file created;
    int predecessor; /* a descriptor, or -1 */
} h5q_local_medium;

/* `size` is 0 if the caller is to make a new file. Close the medium even if this fails. */
bool h5q_open_local_medium(h5q_local_medium *local, const char *name, h5q_edit_mode mode, bool locks,
                           h5q_medium *medium, uint64_t *size, h5q_error *err);
/* Give a nameless file its name. */
bool h5q_name_local_medium(h5q_local_medium *local, bool syncs, h5q_error *err);
/* Make the name of a file that we created survive a power cut. */
void h5q_sync_local_name(const h5q_local_medium *local);
/* Fail unless it is certain that no other process has the file open for writing. */
bool h5q_check_no_other_writer(h5q_local_medium *local, const char *name, h5q_error *err);
void h5q_close_local_medium(h5q_local_medium *local);

/* Zero it, and release `bytes` with free(). */
typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
} h5q_memory_medium;

h5q_medium h5q_medium_in(h5q_memory_medium *memory);

#endif
