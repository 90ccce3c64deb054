/* libh5quill: creating an HDF5 file or changing one in place. docs/editing.md has examples.
 *
 * The rules of h5quill.h hold here too. A file under edit is an ordinary h5q_file, and every reading call
 * sees each change at once, also through objects that were opened before it. Only a list and an open
 * attribute keep what they held when they were opened.
 *
 * Commits. Changes become part of the file at a commit: h5q_flush, or closing. If the process is killed, the
 * file holds all of the last commit, and any HDF5 program can open it.
 *
 * Failure. A call that refuses its arguments changes nothing, and one that finds the disk full may be
 * repeated. If memory runs out or damage is met half way through a change, every later call fails with that
 * error until h5q_abandon. Chunks are compressed and stored behind the caller, so a later call may report
 * their failure.
 *
 * Threads and processes. Any number of threads may read and change one file; changes take turns. A comparison
 * or a repacking of the file takes one turn for all its work. A callback of h5q_scan or h5q_walk_group may
 * change the file, and any other callback may not. After fork(), the child may read the file until the parent
 * next writes to it. It cannot change or commit the file, and may close it.
 *
 * Paths. A `path` starts at `group`, or at the root if it starts with a slash. It may lead through soft
 * links, but not into another file. A call that makes a link also makes the groups that lead to it, and fails
 * with H5Q_CAUSE_NAME_TAKEN if the link exists. */
#ifndef H5QUILL_EDIT_H
#define H5QUILL_EDIT_H

#include "h5quill_write.h"

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* ---- Files ---- */

typedef enum h5q_edit_mode {
    H5Q_EDIT_EXISTING,  /* the file must exist */
    H5Q_EDIT_OR_CREATE, /* a file that is missing or empty is created */
    H5Q_CREATE_NEW,     /* the name must be free */
    H5Q_CREATE_OVER     /* a file of that name is replaced at the first commit, and is whole until then */
} h5q_edit_mode;

/* Every field's default is zero. */
typedef struct h5q_edit_options {
    size_t size;
    const h5q_options *reading; /* its `threads` also compress, and its chunk cache holds changed chunks */
    bool no_sync;               /* a commit survives a kill, but perhaps not a power cut */
    bool no_lock; /* for a file system whose locks fail; nothing then keeps a second writer out */
    bool erases;  /* a commit overwrites with zeros all that was removed */

    /* Of a file that is created. */
    uint64_t user_block; /* bytes before the superblock: 0, or a power of two of at least 512 */
    uint64_t page_size;  /* if not 0, the file's space is paged */
    h5q_list_settings root_links, root_attributes;
} h5q_edit_options;

/* Open a local file for editing, under libhdf5's lock. Fails with H5Q_CAUSE_FILE_LOCKED if another writer, or
 * a reader that uses libhdf5, has it open. `options` may be NULL. */
h5q_file *h5q_edit(const char *name, h5q_edit_mode mode, const h5q_edit_options *options, h5q_error *error);

/* Edit a copy of the bytes in memory, or a new file there if `size` is 0. h5q_file_image gives the result. */
h5q_file *h5q_edit_memory(const void *bytes, size_t size, const h5q_edit_options *options, h5q_error *error);

/* Each callback does all that it is asked and returns 0, or returns an errno value. Only `read` is called
 * from several threads at once, and only unless options->reading->threads is 1. */
typedef struct h5q_medium {
    size_t size;
    void *context;
    h5q_read_fn *read;
    int (*write)(void *context, uint64_t offset, const void *bytes, size_t count); /* may lie past the end */
    int (*resize)(void *context, uint64_t size); /* bytes that are added and never written read as zeros */
    int (*sync)(void *context);                  /* may be NULL */
} h5q_medium;

/* Edit the `size` bytes behind the callbacks, or a new file there if `size` is 0. */
h5q_file *h5q_edit_custom(const h5q_medium *medium, uint64_t size, const h5q_edit_options *options,
                          h5q_error *error);

/* The root group of a file under edit, or NULL for any other file. It belongs to the file: do not close it.
 */
const h5q_object *h5q_root(const h5q_file *file);

/* Commit all changes. If that fails, the file is as of the last commit, and the changes still wait. */
h5q_status h5q_flush(h5q_file *file, h5q_error *error);

/* Give up all changes since the last commit. An open object that was made since then can only be closed. */
h5q_status h5q_abandon(h5q_file *file, h5q_error *error);

/* Commit, give back unused space, and close the file, which is closed on failure too. h5q_close does the
 * same, but can tell of a failure only through the `warn` callback. */
h5q_status h5q_commit_and_close(h5q_file *file, h5q_error *error);

/* Commit, and return a copy of the whole file; release it with free(). */
void *h5q_file_image(h5q_file *file, size_t *size, h5q_error *error);

/* ---- Objects and links ----
 * These return an open object, which the caller closes. With a NULL `path` no link leads to it, and it is
 * deleted once it is closed, unless it has been linked by then. */

h5q_object *h5q_make_group(const h5q_object *group, const char *path, h5q_error *error);

/* A NULL `shape` is a scalar. `compression` is NULL, or filters such as "gzip" or "shuffle+zstd:5". A dataset
 * that is compressed or may grow gets chunks of a shape that suits it. */
h5q_object *h5q_make_dataset(const h5q_object *group, const char *path, const h5q_type *type,
                             const h5q_shape *shape, const char *compression, h5q_error *error);

/* Make any group, dataset or committed datatype, a virtual dataset too. The `id` is ignored. To use a
 * committed type of this file, copy its h5q_type and set `address` to the address of the committed object.
 * The fill value is one element in memory, as h5q_source describes it. */
h5q_object *h5q_make_object(const h5q_object *group, const char *path, const h5q_new_object *object,
                            h5q_error *error);

/* Make a link of any kind. The entry's `name` is the path, and a hard link's `address` is that of an object
 * of this file. */
h5q_status h5q_make_link(const h5q_object *group, const h5q_new_link *link, h5q_error *error);

/* Give a link another path. A group cannot be moved into itself. */
h5q_status h5q_move(const h5q_object *group, const char *path, const char *new_path, h5q_error *error);

/* Remove a link. An object that has lost its last hard link is deleted once it is closed. */
h5q_status h5q_unlink(const h5q_object *group, const char *path, h5q_error *error);

/* Changes update these facts in place, in what h5q_describe and h5q_describe_file returned. So a thread that
 * runs beside one that changes the file reads them from a snapshot, which never waits for a change to end.
 * Any object of any file has one. */
typedef struct h5q_snapshot {
    h5q_shape shape; /* its `dims` are those below; null for a group or a datatype */
    uint64_t dims[H5Q_MAX_RANK];
    uint64_t storage_offset, storage_size, file_size;
    uint32_t link_count;
} h5q_snapshot;

void h5q_take_snapshot(const h5q_object *object, h5q_snapshot *snapshot);

/* ---- Values ---- */

/* The items of one sequence, in memory. */
typedef struct h5q_sequence {
    const void *items;
    size_t count;
} h5q_sequence;

/* Elements in the caller's memory. They may be changed as soon as a call returns.
 *
 * Their `type` says how they lie there, and they are converted from it: numbers as by h5q_convert, strings
 * from one kind and size to any other, and compounds by the names of their members. A stored member that they
 * lack keeps its value. In memory a variable string is an h5q_text, a sequence an h5q_sequence, and a
 * reference a `const h5q_reference *`; in each, a NULL pointer is the null value. */
typedef struct h5q_source {
    size_t size;
    const h5q_type *type; /* NULL for the type that is stored */
    const void *buffer;
    size_t buffer_size;
    bool repeats; /* the buffer is used again from its start until the selection is full */
} h5q_source;

/* Write a selection, given as for h5q_read, from C numbers, from h5q_text, or raw. If a value is out of
 * range, the nearest that fits is stored, the rest are still written, and the result is H5Q_RANGE. */
h5q_status h5q_write(const h5q_object *dataset, const h5q_range *selection, h5q_native from,
                     const void *buffer, size_t size, h5q_error *error);

/* The same for any selection and any source. Of an element that is selected twice, the later value stays. */
h5q_status h5q_write_from(const h5q_object *dataset, const h5q_selection *selection, const h5q_source *source,
                          h5q_error *error);

/* Lengthen the first dimension by as many rows as the source holds, and write them there. */
h5q_status h5q_append(const h5q_object *dataset, const h5q_source *rows, h5q_error *error);

/* Give a chunked dataset other dimensions, within its maximum. What is cut off reads as the fill value if it
 * comes back. A dimension that is given as H5Q_SAME_LENGTH stays as it is. */
#define H5Q_SAME_LENGTH UINT64_MAX
h5q_status h5q_resize(const h5q_object *dataset, const uint64_t *dims, h5q_error *error);

/* Store a chunk as h5q_read_chunk gives it, already filtered; its `offset` is ignored. The filters need no
 * encoder. The type may hold no variable-length value or reference. */
h5q_status h5q_store_chunk(const h5q_object *dataset, const h5q_chunk *chunk, const void *bytes,
                           h5q_error *error);

/* ---- Attributes ---- */

/* Make an attribute, or replace the one of that name. A NULL `shape` is a scalar, and NULL `values` are
 * zeros. With a NULL `type` the attribute must exist, and keeps its type, its shape and its place in the
 * order. */
h5q_status h5q_set_attribute(const h5q_object *owner, const char *name, const h5q_type *type,
                             const h5q_shape *shape, const h5q_source *values, h5q_error *error);

/* The same for one number, and for one variable UTF-8 string. */
h5q_status h5q_set_number_attribute(const h5q_object *owner, const char *name, h5q_native from,
                                    const void *value, h5q_error *error);
h5q_status h5q_set_string_attribute(const h5q_object *owner, const char *name, const char *text,
                                    h5q_error *error);

h5q_status h5q_rename_attribute(const h5q_object *owner, const char *name, const char *new_name,
                                h5q_error *error);
h5q_status h5q_delete_attribute(const h5q_object *owner, const char *name, h5q_error *error);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
#endif
