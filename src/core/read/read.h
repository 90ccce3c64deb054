/* Reading an array of any layout. */
#ifndef H5Q_CORE_READ_READ_H
#define H5Q_CORE_READ_READ_H

#include "core/read/prefetch.h"
#include "core/read/request.h"

/* Fail if none of the array's values can be read, before work starts on a stream of losses. */
bool h5q_check_readable(const h5q_array *array, h5q_error *err);

/* The elements in the thinnest row-major box of the selection that decodes no chunk twice. */
uint64_t h5q_band_of(const h5q_array *array, const h5q_checked_selection *selection);
/* Whether the selection is a small enough part of the array for its chunks to be worth caching. */
bool h5q_is_worth_caching(const h5q_array *array, const h5q_checked_selection *selection);

/* Deliver every requested element, or its loss. False if the sink has failed. */
bool h5q_execute_read(const h5q_request *request);
/* Map a box of the selection to the sink's elements from `to`, and execute that. */
bool h5q_read_box(h5q_request *request, const h5q_checked_selection *selection, const h5q_box *box,
                  uint64_t to);

/* List what those two would read first from the array's own file. They need no sink. */
void h5q_list_read(const h5q_request *request, h5q_prefetch_list *list);
void h5q_list_box(h5q_request *request, const h5q_checked_selection *selection, const h5q_box *box,
                  h5q_prefetch_list *list);

/* Read a selection into the destination's buffer, which has room for it as elements of `type`. */
bool h5q_read_checked(const h5q_array *array, const h5q_checked_selection *selection, const h5q_type *type,
                      const h5q_destination *destination, h5q_error *err);

/* Takes `count` raw elements that follow `first` others of the selection. */
typedef struct {
    bool (*unpack)(void *context, const uint8_t *elements, uint64_t first, size_t count, h5q_error *err);
    void *context;
} h5q_unpacker;

/* Hand a selection to the unpacker, part by part and on the calling thread. Of the destination, only its way
 * to stop the read is used. */
bool h5q_read_unpacked(const h5q_array *array, const h5q_checked_selection *selection,
                       const h5q_unpacker *unpacker, const h5q_destination *destination, h5q_error *err);

/* Whether its values are one block of this file. */
bool h5q_is_stored_contiguously(const h5q_array *array);

#endif
