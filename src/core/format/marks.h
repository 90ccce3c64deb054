/* Recognising structures by their first bytes, where no address leads to them. A *mark* is an offset at which
 * a structure seems to start. Values can look like a structure by chance, so only decoding confirms a mark.
 */
#ifndef H5Q_CORE_FORMAT_MARKS_H
#define H5Q_CORE_FORMAT_MARKS_H

#include "core/base/memory.h"

typedef enum {
    H5Q_MARK_HEADER, /* an object header of either version */
    H5Q_MARK_CONTINUATION,
    H5Q_MARK_GROUP_TREE, /* a node of an old-style group's B-tree */
    H5Q_MARK_CHUNK_TREE,
    H5Q_MARK_SYMBOL_NODE,
    H5Q_MARK_LOCAL_HEAP,
    H5Q_MARK_NAMES, /* what looks like the data of a local heap, which has no signature */
    H5Q_MARK_FRACTAL_HEAP,
    H5Q_MARK_DIRECT_BLOCK,
    H5Q_MARK_NAME_INDEX, /* the header of a dense group's B-tree of names */
    H5Q_MARK_GLOBAL_HEAP,
    H5Q_MARK_SUPERBLOCK,
    H5Q_MARK_NONE
} h5q_mark_kind;

typedef struct {
    uint64_t offset;
    h5q_mark_kind kind;
} h5q_mark;

/* The most bytes after its start that it takes to recognise a structure or a link message. */
enum { H5Q_LOOKAHEAD = 1024 };

/* Append the marks among `count` bytes that came from `offset`. H5Q_LOOKAHEAD more bytes must follow them. */
void h5q_add_marks(h5q_vector *marks, uint64_t offset, const uint8_t *bytes, size_t count, h5q_error *err);

static inline const h5q_mark *h5q_mark_at(const h5q_vector *marks, size_t index) {
    return (const h5q_mark *)marks->items + index;
}

/* The index of the first mark at `offset` or later, or else the number of marks. */
size_t h5q_first_mark_from(const h5q_vector *marks, uint64_t offset);

#endif
