/* Finding exactly which values of a dataset are lost, in a time that follows the size of the file rather than
 * that of the dataset. Here a dataset that is not chunked counts as one chunk. */
#ifndef H5Q_TOOLKIT_RECOVER_ASSESS_H
#define H5Q_TOOLKIT_RECOVER_ASSESS_H

#include "core/io/extents.h"
#include "core/select/box_list.h"
#include "toolkit/job/progress.h"

typedef enum { CHUNK_INTACT, CHUNK_PARTLY_LOST, CHUNK_LOST } chunk_state;

typedef struct {
    uint64_t ordinal; /* in the row-major order of the grid of chunks */
    h5q_extent stored;
    uint32_t skipped; /* as in h5q_chunk */
    chunk_state state;
} stored_chunk;

/* What the assessments of one file share. */
typedef struct {
    h5q_progress *progress;
    h5q_error *err;         /* the first failure that is not damage */
    bool counts_progress;   /* decoded chunks add to the progress, as they do not on a second pass */
    h5q_vector zeroed;      /* merged extents whose zeros are damage rather than values */
    h5q_vector faults;      /* the extents of what could not be read */
    uint64_t lookups_left;  /* in damaged chunk indexes; afterwards, a chunk that is not listed is lost */
    bool has_lost_objects;  /* so a reference that leads nowhere is a loss, and not the file's own flaw */
    uint64_t stored_bytes;  /* of the chunks that the file holds, be they lost or not */
    uint64_t carried_bytes; /* the stored and the variable-length bytes that a copy would carry over */
    uint64_t most_carried_bytes;
} assessor;

typedef struct {
    h5q_vector chunks;         /* of stored_chunk, by ordinal */
    h5q_box_list lost_storage; /* elements whose stored bytes are gone */
    h5q_box_list lost_targets; /* elements that point at a value or an object that is gone */
    h5q_box_list unwritten;    /* elements that were never stored, and read as the fill value */
    h5q_error lack_of_decoder; /* H5Q_NO_FILTER if some chunks count as intact only because they are there */
    bool has_damaged_index;
} assessment;

/* Fill in the result except for `lost_targets`, which elements.h finds. With `trusts_decoding`, chunks are
 * taken to decode. Fails only for a reason that is not damage. Free the result in any case. */
bool h5q_assess_values(assessor *by, const h5q_object *dataset, bool trusts_decoding, assessment *result);
void h5q_free_assessment(assessment *a);

static inline bool has_losses(const assessment *a) {
    return a->lost_storage.elements || a->lost_targets.elements;
}

static inline bool is_damaged(const assessment *a) {
    return has_losses(a) || a->has_damaged_index;
}

/* The dimensions of a chunk, and the part of the dataset that one covers. */
h5q_box h5q_chunk_shape_of(const h5q_object *dataset);
h5q_box h5q_box_of_chunk(const h5q_object *dataset, uint64_t ordinal);

/* Whether a failure means that something cannot be had from the file, so that work goes on without it. */
bool h5q_is_loss(const h5q_error *cause);

/* Keep the offset of a loss in by->faults, and any other failure in by->err. */
void h5q_note_fault(assessor *by, const h5q_error *cause);
/* Add to by->carried_bytes. Fails past the most, as structures that share their bytes could fill a disk. */
bool h5q_carry_bytes(assessor *by, uint64_t bytes, h5q_error *err);

/* The first run of a chunk's elements, from `first` on in the order of its box, whose stored bytes are
 * intact. The run is empty if there is none. */
h5q_stretch h5q_next_intact_run(const assessor *by, const h5q_object *dataset, const stored_chunk *chunk,
                                uint64_t first);

#endif
