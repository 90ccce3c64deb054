#include "core/read/stored_values.h"

bool h5q_read_values_at(const h5q_request *request, h5q_scratch *scratch, uint64_t address, void *buffer,
                        size_t size, const char *what, h5q_error *err) {
    const h5q_address_space *space = request->array->space;
    /* A box that needs only one small read may find it in the block cache, and then needs no check at all. */
    bool may_be_only = !scratch->has_read && size <= H5Q_SMALL_READ;
    scratch->has_read = true;
    if (may_be_only || !request->checks_later || !space->store->read_unchecked || !size)
        return h5q_read_at(space, address, buffer, size, what, err);
    scratch->owes_check = true;
    return h5q_space_holds(space, address, size, what, err) &&
           space->store->read_unchecked(space->store, h5q_offset_of(space, address), buffer, size, err);
}

bool h5q_settle_checks(const h5q_request *request, h5q_error *err) {
    h5q_scratch *end = request->scratch + request->threads;
    bool is_owed = false;
    for (h5q_scratch *s = request->scratch; s < end; s++) {
        is_owed |= s->owes_check;
        s->has_read = s->owes_check = false;
    }
    if (!is_owed || h5q_check_store(request->array->space->store, err)) return true;
    for (h5q_scratch *s = request->scratch; s < end; s++) s->chunk.data = NULL;
    return false;
}
