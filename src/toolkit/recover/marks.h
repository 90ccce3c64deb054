/* Looking through a file's bytes for the places where a structure may start. */
#ifndef H5Q_TOOLKIT_RECOVER_MARKS_H
#define H5Q_TOOLKIT_RECOVER_MARKS_H

#include "toolkit/recover/extents.h"

typedef enum {
    MARK_HEADER, /* an object header of either version */
    MARK_CONTINUATION,
    MARK_GROUP_TREE, /* a node of an old-style group's B-tree */
    MARK_CHUNK_TREE,
    MARK_SYMBOL_NODE,
    MARK_LOCAL_HEAP,
    MARK_NAMES, /* what looks like the data of a local heap, which has no signature */
    MARK_FRACTAL_HEAP,
    MARK_DIRECT_BLOCK,
    MARK_NAME_INDEX, /* the header of a dense group's B-tree of names */
    MARK_GLOBAL_HEAP,
    MARK_SUPERBLOCK,
    MARK_NONE
} mark_kind;

typedef struct {
    uint64_t offset;
    mark_kind kind;
} mark;

static inline const mark *mark_at(const h5q_vector *marks, size_t index) {
    return (const mark *)marks->items + index;
}

/* Append the marks in the order of their offsets. The merged extents `skipped` are not looked at. */
bool find_marks(h5q_store *store, const h5q_vector *skipped, h5q_vector *marks, h5q_error *err);

/* The index of the first mark at `offset` or later, or else their count. */
size_t first_mark_from(const h5q_vector *marks, uint64_t offset);

/* Drop the marks inside HDF5 files that are stored in this one, whose own superblock is at `base`.
 * Those files join the merged extents `skipped`. */
void drop_embedded_marks(h5q_store *store, uint64_t base, h5q_vector *marks, h5q_vector *skipped);

enum { LOOKAHEAD = 1024 };

/* Takes `count` bytes from `offset`. LOOKAHEAD more follow them, which are zeros past the end of the file. */
typedef void window_fn(void *context, uint64_t offset, const uint8_t *bytes, size_t count);
bool sweep_file(h5q_store *store, const h5q_vector *skipped, window_fn *look, void *context, h5q_error *err);

#endif
