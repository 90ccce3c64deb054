#include "core/read/scratch.h"

#include "core/read/follow.h"
#include "core/read/kept.h"

#include <assert.h>

h5q_index *h5q_scratch_index(h5q_scratch *scratch, const h5q_array *array, h5q_error *err) {
    /* The last chunk goes too, since another may have its address by now. */
    while (!scratch->index || !h5q_index_is_current(scratch->index)) {
        h5q_close_index(scratch->index);
        scratch->chunk.data = NULL;
        scratch->array = array;
        scratch->index = h5q_take_index(array, err);
        if (!scratch->index) break;
    }
    assert(scratch->array == array);
    return scratch->index;
}

bool h5q_look_up_chunk(h5q_scratch *scratch, const h5q_array *array, const uint64_t *cell,
                       h5q_chunk_record *record, h5q_error *err) {
    if (h5q_scratch_index(scratch, array, err) && h5q_find_chunk(scratch->index, cell, record, err))
        return true;
    scratch->index_failed = true;
    return false;
}

void h5q_reset_scratch(h5q_scratch *scratch, unsigned count) {
    for (h5q_scratch *s = scratch; s < scratch + count; s++) {
        if (s->index_failed)
            h5q_close_index(s->index);
        else
            h5q_put_back_index(s->array, s->index);
        if (s->latest) h5q_forget_latest(s);
        s->index = NULL;
        s->index_failed = false;
        s->chunk.data = NULL;
    }
}

void h5q_free_scratch(h5q_scratch *scratch, unsigned count) {
    h5q_reset_scratch(scratch, count);
    for (unsigned i = 0; i < count; i++) {
        h5q_buffer_free(&scratch[i].stored);
        h5q_free_decoder(&scratch[i].decoder);
    }
}
