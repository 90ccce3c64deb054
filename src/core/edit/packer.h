/* From elements in the caller's memory, as an h5q_source gives them, to stored elements. */
#ifndef H5Q_CORE_EDIT_PACKER_H
#define H5Q_CORE_EDIT_PACKER_H

#include "core/edit/editor.h"

typedef struct {
    h5q_editor *editor;
    h5q_heap_use use;
    const uint8_t *source;
    uint64_t source_count; /* elements, after which it starts again */
    size_t from_size, to_size;
    struct h5q_packing *plan; /* NULL if the elements are stored as they are */
    bool needs_old;           /* some of a stored element stays, or has heap objects to release */
    bool has_clamped;         /* a value did not fit */
} h5q_packer;

/* Check a source against the `count` elements of `stored` that it is for. Close the packer even if this
 * fails. */
bool h5q_open_packer(h5q_packer *packer, h5q_editor *editor, h5q_heap_use use, const h5q_source *source,
                     const h5q_type *stored, uint64_t count, h5q_error *err);
/* If a value did not fit and nothing else has failed, this sets H5Q_RANGE. */
void h5q_close_packer(h5q_packer *packer, h5q_error *err);

/* Store the source's elements from number `first` on. If the packer `needs_old`, `out` holds the old elements
 * or zeros, and after a failure each of its values is still a whole old or new one. */
bool h5q_pack(h5q_packer *packer, uint64_t first, size_t count, uint8_t *out, h5q_error *err);

/* Those elements if they can be stored straight from the source, else NULL. */
static inline const uint8_t *h5q_packed_already(const h5q_packer *packer, uint64_t first, uint64_t count) {
    return !packer->plan && first + count <= packer->source_count ? packer->source + first * packer->from_size
                                                                  : NULL;
}

#endif
