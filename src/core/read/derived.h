/* Derived arrays, whose elements are computed from those of other arrays. h5q_read and h5q_scan take one as
 * they take any dataset. There are two kinds:
 *
 *   arranged  Its elements lie otherwise than any stored ones, so a function fills each box that is wanted.
 *             A scan plans for it as for a virtual dataset.
 *   decoded   Each element comes from the one in the same place of its input, and may be missing. A scan
 *             plans for the input, and decodes each slab on its way to the consumer. */
#ifndef H5Q_CORE_READ_DERIVED_H
#define H5Q_CORE_READ_DERIVED_H

#include "core/read/read.h"

/* An array that runs across the stored order costs a pass over the file for each box, so its boxes are large.
 */
enum { H5Q_ARRANGED_BOX_BYTES = 64 << 20 };

/* A box of an arranged array, in memory. Along each dimension it has `ranges[d].count` rising coordinates:
 * those of `lists[d]` or, if that is NULL, of the range, whose block is 1. The element that is `p[d]` places
 * along each dimension goes to index `origin` + the sum of `p[d] * steps[d]`. */
typedef struct {
    unsigned rank;
    h5q_range ranges[H5Q_MAX_RANK];
    const uint64_t *lists[H5Q_MAX_RANK];
    int64_t steps[H5Q_MAX_RANK];
    int64_t origin;
    size_t count;
    uint8_t *values;

    h5q_sink *sink; /* whose elements from `first` on are the `values` */
    uint64_t first;
} h5q_block;

/* Give the block the geometry of a selection by ranges, in row-major order. */
void h5q_aim_block(h5q_block *block, const h5q_axis *axes, unsigned rank);
/* How many of the block's coordinates along a dimension are below `coordinate`. */
uint64_t h5q_block_places_below(const h5q_block *block, unsigned dimension, uint64_t coordinate);

/* If the block's sink `salvages`, elements that are lost are flagged one by one, and each cause is told once
 * in the array's coordinates. Both are for one thread at a time. */
bool h5q_flag_block_loss(const h5q_block *block, size_t index, h5q_error *err);
bool h5q_add_block_loss(const h5q_block *block, const h5q_loss *loss, h5q_error *err);

typedef struct h5q_derivation {
    const void *context;
    const char *name; /* for the messages of a scan of several arrays */

    /* Of an arranged array. */
    bool (*arrange)(const void *context, const h5q_block *block, h5q_error *err);

    /* Of a decoded array. With neither `mask` nor `decode` it has the bytes of its input, and only then may
     * the input be a decoded array too. */
    const h5q_array *input;
    const h5q_array *mask; /* or NULL; one byte for each element, which is not 0 where that is missing */
    bool may_be_missing;
    /* Returns `count` elements that it has put in one of the two buffers, and may flag more as missing. It
     * runs on several threads at once. */
    const void *(*decode)(const void *context, const void *elements, size_t count, uint8_t *missing,
                          h5q_buffer buffers[2], h5q_error *err);

    void (*release)(const void *context); /* may be NULL; called when the array's object is closed */
} h5q_derivation;

static inline bool h5q_is_arranged(const h5q_array *array) {
    return array->derivation && array->derivation->arrange;
}

static inline bool h5q_is_decoded(const h5q_array *array) {
    return array->derivation && array->derivation->input;
}

/* The array itself or, if it only has the bytes of its input, that input. */
const h5q_array *h5q_skip_aliases(const h5q_array *array);

/* h5q_read_box for an arranged array. */
bool h5q_arrange_box(const h5q_request *request, const h5q_checked_selection *selection, const h5q_box *box,
                     uint64_t to);

/* Some elements of a decoded array's input or mask, and NULL or a flag for each that is lost. */
typedef struct {
    const void *values;
    const uint8_t *lost;
} h5q_input_slab;

/* The same elements decoded. Zero it before first use; its memory serves one slab after another. */
typedef struct {
    const void *values;
    const uint8_t *lost, *missing;
    h5q_buffer results[2], flags;
} h5q_decoded_slab;

bool h5q_decode_slab(const h5q_derivation *derivation, h5q_input_slab input, h5q_input_slab mask,
                     size_t count, h5q_decoded_slab *decoded, h5q_error *err);
void h5q_free_decoded_slab(h5q_decoded_slab *decoded);

/* h5q_read_checked or, with an unpacker, h5q_read_unpacked for a decoded array that is no alias. */
bool h5q_read_decoded(const h5q_array *array, const h5q_checked_selection *selection, const h5q_type *type,
                      const h5q_unpacker *unpacker, const h5q_destination *destination, h5q_error *err);

#endif
