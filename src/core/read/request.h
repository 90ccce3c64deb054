/* A request says which elements of an array to read and where each one goes. */
#ifndef H5Q_CORE_READ_REQUEST_H
#define H5Q_CORE_READ_REQUEST_H

#include "core/read/array.h"
#include "core/read/sink.h"
#include "core/select/runs.h"
#include "core/type/convert.h"

/* From a virtual source's type to its dataset's, or from the array's to the caller's. */
typedef struct h5q_conversion_step {
    h5q_conversion_plan *plan;
    size_t to_size;
    const struct h5q_conversion_step *then; /* or NULL */
    bool reports_range;                     /* a virtual dataset's values are defined by the clamping */
} h5q_conversion_step;

typedef struct {
    const h5q_array *array;
    h5q_sink *sink;
    const h5q_conversion_step *conversion; /* or NULL */
    unsigned tag;                          /* for h5q_tag_elements, or 0 */
    bool converts_sequences; /* a conversion on the way leaves some to be converted when they are fetched */
    const char *source_file, *source_dataset; /* if the array is read as a virtual source */
    unsigned threads;
    struct h5q_scratch *scratch;          /* one for each thread */
    bool uses_cache;                      /* the file's, as a later read may want the rest of a chunk */
    struct h5q_read_cache *private_cache; /* or NULL; it stands in for the file's */
    bool reads_every_byte;                /* of each small chunk that it touches, to verify it */
    bool has_padding;                     /* the array's type has bits outside its precision */
    bool checks_later;                    /* that the file is unchanged; see stored_values.h */
    h5q_element_map map;
} h5q_request;

static inline h5q_tile h5q_whole_array(const h5q_array *array) {
    return (h5q_tile){array->shape.rank, NULL, array->shape.dims};
}

/* Deliver raw elements of the array, or their loss. These fail only by setting the sink's `failure`. */
bool h5q_deliver(const h5q_request *request, const uint8_t *elements, uint64_t to, uint64_t count);
/* `first` points at the series' first element. */
bool h5q_deliver_series(const h5q_request *request, const uint8_t *first, const h5q_series *series);
bool h5q_deliver_tile(const h5q_request *request, h5q_tile tile, const uint8_t *elements);
bool h5q_deliver_fill(const h5q_request *request, h5q_tile tile);

bool h5q_lose_series(const h5q_request *request, const h5q_series *series, const h5q_error *cause);
bool h5q_lose_tile(const h5q_request *request, h5q_tile tile, const h5q_error *cause);

/* Set or clear the sink's `unwritten` flags, if it keeps them. */
bool h5q_flag_unwritten(const h5q_request *request, h5q_tile tile, bool is_unwritten);

#endif
