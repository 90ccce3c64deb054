/* A request says which elements of an array to read and where each one goes. */
#ifndef H5Q_READ_REQUEST_H
#define H5Q_READ_REQUEST_H

#include "read/array.h"
#include "read/sink.h"
#include "select/selection.h"
#include "type/convert.h"

/* `length` coordinates from `from` go to positions from `to`. */
typedef struct {
    uint64_t from, to, length;
} h5q_run;

typedef struct {
    const h5q_run *runs; /* rising */
    size_t count;
    uint64_t pitch; /* elements of the sink between two positions */
} h5q_request_axis;

typedef struct {
    const h5q_array *array;
    h5q_sink *sink;
    uint64_t base;                    /* the element of the sink where all positions are 0 */
    const h5q_conversion *conversion; /* or NULL */
    unsigned tag;                     /* for h5q_tag_variables, or 0 */
    unsigned threads;
    struct h5q_scratch *scratch;   /* one for each thread */
    struct h5q_chunk_cache *cache; /* or NULL; it needs `threads` to be 1 */
    h5q_request_axis axes[H5Q_MAX_RANK];
} h5q_request;

/* Set the axes so that a box of the selection lands in row-major order from `base`. */
bool h5q_aim_at_box(h5q_request *request, const h5q_checked_selection *selection, const h5q_box *box,
                    h5q_arena *arena, h5q_error *err);

/* The index of the first run that reaches `coordinate` or lies beyond it. */
size_t h5q_first_run_from(const h5q_request_axis *axis, uint64_t coordinate);

/* A row-major block of an array's elements: a chunk, or all of it. A NULL origin is all zeros. */
typedef struct {
    unsigned rank;
    const uint64_t *origin, *extent;
} h5q_tile;

static inline h5q_tile h5q_whole_array(const h5q_array *array) {
    return (h5q_tile){array->shape.rank, NULL, array->shape.dims};
}

/* Visit the longest stretches of requested elements that are consecutive both in the tile (`from`) and in
 * the sink (`to`), until `visit` returns false. */
typedef bool h5q_run_fn(void *context, h5q_run run);
bool h5q_each_run(const h5q_request *request, h5q_tile tile, h5q_run_fn *visit, void *context);

/* Deliver raw elements of the array. These fail only by setting the sink's `failure`. */
bool h5q_deliver(const h5q_request *request, const uint8_t *elements, uint64_t to, uint64_t count);
bool h5q_deliver_tile(const h5q_request *request, h5q_tile tile, const uint8_t *elements);
bool h5q_deliver_fill(const h5q_request *request, h5q_tile tile);
bool h5q_deliver_loss(const h5q_request *request, h5q_tile tile, const h5q_error *cause);

#endif
