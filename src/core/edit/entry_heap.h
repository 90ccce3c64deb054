/* A fractal heap of links or attributes under edit.
 *
 * Every block names the heap's header, so the header cannot move: a commit switches it, before the object
 * that owns it. In between, the old index must still find all its objects. So objects are only ever added,
 * after the last one, and one that is removed stays as garbage until the whole list is rebuilt. */
#ifndef H5Q_CORE_EDIT_ENTRY_HEAP_H
#define H5Q_CORE_EDIT_ENTRY_HEAP_H

#include "core/edit/record_tree.h"
#include "core/format/fractal_header.h"

typedef struct {
    h5q_fractal_header header;
    h5q_message_type type;
    bool is_unsettled;

    /* The last direct block, up to the end of its objects. It is empty if the next object needs a new block.
     */
    h5q_image last;
    uint64_t last_offset, last_address;
    bool has_looked_for_last, is_last_unsettled;

    h5q_record_tree *huge; /* NULL until a huge object is added */
    uint64_t huge_garbage; /* bytes */
    bool has_garbage;      /* of this opening */
} h5q_entry_heap;

bool h5q_create_entry_heap(h5q_editor *editor, h5q_entry_heap *heap, h5q_message_type type, h5q_error *err);
/* False with no error for a heap of a form that we do not add to. */
bool h5q_open_entry_heap(h5q_editor *editor, h5q_entry_heap *heap, uint64_t address, h5q_message_type type,
                         h5q_error *err);
void h5q_close_entry_heap(h5q_editor *editor, h5q_entry_heap *heap);

bool h5q_add_to_entry_heap(h5q_editor *editor, h5q_entry_heap *heap, h5q_span object, uint8_t *id,
                           h5q_error *err);
/* Replace the contents of `out` with the object. */
bool h5q_read_from_entry_heap(h5q_editor *editor, h5q_entry_heap *heap, const uint8_t *id, h5q_image *out);
void h5q_discard_from_entry_heap(h5q_entry_heap *heap, const uint8_t *id, size_t size);
bool h5q_is_mostly_garbage(const h5q_entry_heap *heap);

bool h5q_settle_entry_heap(h5q_editor *editor, h5q_entry_heap *heap, h5q_error *err);

#endif
