/* Finding exactly which values of a dataset are lost, in a time that follows the size of the file rather than
 * that of the dataset. Here a dataset that is not chunked counts as one chunk. */
#ifndef H5Q_TOOLKIT_RECOVER_ASSESS_H
#define H5Q_TOOLKIT_RECOVER_ASSESS_H

#include "toolkit/recover/boxes.h"
#include "toolkit/recover/extents.h"

typedef enum { CHUNK_INTACT, CHUNK_PARTLY_LOST, CHUNK_LOST } chunk_state;

typedef struct {
    uint64_t ordinal; /* in the row-major order of the grid of chunks */
    h5q_extent stored;
    uint32_t skipped; /* as in h5q_chunk */
    chunk_state state;
} stored_chunk;

/* What the assessments of one file share. */
typedef struct {
    h5q_vector blanks;      /* merged extents whose zeros are damage rather than values */
    h5q_vector faults;      /* gains the extents of what could not be read */
    uint64_t lookups_left;  /* in damaged chunk indexes; afterwards, a chunk that is not listed is lost */
    bool has_lost_objects;  /* so a reference that leads nowhere is a loss, and not the file's own flaw */
    uint64_t carried_bytes; /* gains the stored and the variable-length bytes that a copy would carry over */
    uint64_t most_carried_bytes;
    void (*advance)(uint64_t stored_bytes); /* may be NULL */
} assessor;

typedef struct {
    h5q_vector chunks;         /* of stored_chunk, by ordinal */
    box_list lost_storage;     /* their stored bytes are gone */
    box_list lost_targets;     /* what they point at is gone */
    box_list unwritten;        /* never stored, so the fill value */
    h5q_error lack_of_decoder; /* H5Q_NO_FILTER if some chunks count as intact only because they are there */
    bool has_damaged_index;
} assessment;

/* Fill in all but `lost_targets`; see elements.h. With `trusts_decoding`, chunks are taken to decode. Fails
 * only for a reason that is not damage, such as a failed read. Free the result in any case. */
bool assess_values(assessor *by, const h5q_object *dataset, bool trusts_decoding, assessment *result,
                   h5q_error *err);
/* For a dataset none of whose stored values can be believed. */
void lose_all_values(const h5q_object *dataset, assessment *result);
void free_assessment(assessment *a);

static inline bool has_losses(const assessment *a) {
    return a->lost_storage.elements || a->lost_targets.elements;
}

static inline bool is_damaged(const assessment *a) {
    return has_losses(a) || a->has_damaged_index;
}

/* The dimensions of a chunk, and the part of the dataset that one covers. */
box chunk_shape(const h5q_object *dataset);
box chunk_box(const h5q_object *dataset, uint64_t ordinal);

bool read_stored_chunk(const h5q_object *dataset, const stored_chunk *chunk, void *bytes, h5q_error *err);

/* Whether a failure means that something cannot be had from the file, so that work goes on without it. */
bool is_loss(const h5q_error *cause);

/* Add to by->faults. */
void note_fault(assessor *by, const h5q_error *cause);
/* Add to by->carried_bytes. Fails past the most, as structures that share their bytes could fill a disk. */
bool carry(assessor *by, uint64_t bytes, h5q_error *err);

/* The elements of a chunk whose stored bytes remain, in the order of its box: the first such run from
 * `first` on. It is empty if there is none. */
run next_intact_run(const assessor *by, const h5q_object *dataset, const stored_chunk *chunk, uint64_t first);

#endif
