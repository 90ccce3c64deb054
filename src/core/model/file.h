/* An open file, and the set of external files that it has led to. */
#ifndef H5Q_CORE_MODEL_FILE_H
#define H5Q_CORE_MODEL_FILE_H

#include "core/base/lock.h"
#include "core/base/map.h"
#include "core/format/address_space.h"
#include "core/io/remote/remote.h"
#include "core/model/drivers.h"

typedef struct {
    h5q_options options;
    h5q_file *root;
    h5q_remote *remote; /* every file of the set is remote, or this is NULL and none is */
    struct h5q_read_cache *read_cache;
    atomic_uint reloads; /* of objects in live files; a heap drops what it has at hand when this changes */

    h5q_lock lock;     /* guards what follows, and each external file's `users` and `space.store` */
    h5q_vector others; /* of h5q_file *; file number n is item n - 1 */
    h5q_map numbers;   /* from a store's identity to its file's number plus 1 */
    h5q_map versions;  /* from the hash of an absolute path to the file that was first found there */
    size_t awake;
    h5q_vector origins;                       /* of h5q_origin; tag n is item n - 1 */
    h5q_map tags;                             /* from an origin to its tag */
    struct h5q_collection_cache *collections; /* shared by the open heaps, which own it; or NULL */
} h5q_file_set;

/* An external file keeps its struct until the root closes. While it has no users it may go to sleep, which
 * closes its store. */
struct h5q_file {
    h5q_address_space space;
    h5q_sound_blocks sound_blocks;
    h5q_file_set *set;
    char *name;           /* to open it by, whatever the current folder; a URL may hold secrets */
    size_t anchor_length; /* of the folder that was put in front of a relative name */
    char *shown_name;     /* for all else */
    uint64_t identity[2];
    uint64_t version; /* of its first store */
    size_t users;
    struct h5q_path_indexes *_Atomic path_indexes; /* NULL until a path is asked for; see path_index.h */
};

/* A path whose first `anchor_length` bytes are ours and not the user's, so messages leave them out. */
typedef struct {
    const char *path;
    size_t anchor_length;
} h5q_file_name;

/* As h5q_open, but with h5q_assume_superblock in place of reading one. The caller corrects file->space before
 * it opens any object. */
h5q_file *h5q_open_without_superblock(const char *name, const h5q_options *options, h5q_error *err);

/* Open a single file that has no name, in either of those ways. Takes `store`, which is NULL after a failure.
 */
h5q_file *h5q_open_store(h5q_store *store, const h5q_options *options, bool lacks_superblock, h5q_error *err);

/* For the editor. It keeps the store, whose `close` must do nothing. */
h5q_file *h5q_open_for_editing(const char *name, h5q_store *store, const h5q_options *options,
                               h5q_error *err);

/* Open the store behind a name of this set, local or remote. */
h5q_opened h5q_open_named(const h5q_file_set *set, const char *name, h5q_driver driver, h5q_error *err);
/* Read the superblock of a file that is not yet in its set. Takes the store, and closes it on failure. */
h5q_file *h5q_load_file(h5q_file_set *set, h5q_file_name name, const h5q_opened *opened, h5q_error *err);
void h5q_warn_on_opening(const h5q_file *file, const h5q_opened *opened);
void h5q_free_file(h5q_file *file);

/* file_set.c. Each of these four takes a use of the file, which h5q_release_file gives back. */

/* For a file that has a user already. */
h5q_file *h5q_retain_file(h5q_file *file);
/* For a file that came from the caller, and so may be asleep. */
h5q_file *h5q_wake_file(h5q_file *file, h5q_error *err);
h5q_file *h5q_file_named(h5q_file_set *set, h5q_file_name name, h5q_error *err);
h5q_file *h5q_file_numbered(h5q_file_set *set, unsigned number, h5q_error *err);
void h5q_release_file(h5q_file *file);

/* A file that another one names may be opened many times. Fail if this local store is not of the file, and
 * the version of it, that was first found at the path. */
bool h5q_check_same_as_before(h5q_file_set *set, const char *path, const h5q_store *store, bool is_raw,
                              h5q_error *err);

/* The name under which a reference reaches a file of the set; it lives as long as the set. */
const char *h5q_name_for_references(const h5q_file *file);
/* The number of the remote file that has this name, or 0. */
unsigned h5q_number_of_remote_file(h5q_file_set *set, const char *name);

#endif
