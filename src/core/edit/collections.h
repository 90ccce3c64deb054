/* Global heap collections under edit: those that take new objects, and those whose objects are being
 * released. */
#ifndef H5Q_CORE_EDIT_COLLECTIONS_H
#define H5Q_CORE_EDIT_COLLECTIONS_H

#include "core/base/map.h"
#include "core/format/encoders.h"
#include "core/format/global_heap.h"

struct h5q_editor;

/* A collection is released only with its last object. The values of datasets are therefore kept apart from
 * the rest, which tends to outlive them. */
typedef enum { H5Q_FOR_DATASET_VALUES, H5Q_FOR_METADATA, H5Q_HEAP_USES } h5q_heap_use;

typedef struct {
    h5q_image image; /* its origin is the collection's address */
    h5q_open_collection open;
    size_t room;      /* the bytes that are allocated for it */
    size_t next_room; /* doubles as a commit's values go on */
    bool is_unsettled;
    struct h5q_live_objects *live;
} h5q_growing_collection;

/* Zero before first use. */
typedef struct {
    h5q_growing_collection growing[H5Q_HEAP_USES];
    h5q_map live;          /* from the address of a collection, to which of its objects are still in use */
    h5q_collection loaded; /* the last that was read; its address is 0 if there is none */
    h5q_vector erasures;   /* of h5q_extent: the released objects that the next commit is to erase */
} h5q_open_collections;

static inline bool h5q_has_unsettled_collections(const h5q_open_collections *collections) {
    return collections->growing[H5Q_FOR_DATASET_VALUES].is_unsettled ||
           collections->growing[H5Q_FOR_METADATA].is_unsettled;
}

bool h5q_add_to_collection(struct h5q_editor *editor, h5q_heap_use use, h5q_span object, h5q_heap_id *id,
                           h5q_error *err);
/* The result is valid until the next call here. NULL on failure. */
const h5q_span *h5q_read_from_collection(struct h5q_editor *editor, h5q_heap_id id, h5q_error *err);
/* An object that cannot be found is passed over. */
bool h5q_release_from_collection(struct h5q_editor *editor, h5q_heap_id id, h5q_error *err);

bool h5q_settle_collections(struct h5q_editor *editor, h5q_error *err);
/* Before a commit. A collection goes on growing after it only if it lies in one page, and `may_grow` is set.
 */
bool h5q_finish_collections(struct h5q_editor *editor, bool may_grow, h5q_error *err);
/* Forget everything, written or not. The struct stays usable. */
void h5q_forget_open_collections(h5q_open_collections *all);

#endif
