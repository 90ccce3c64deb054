#include "toolkit/recover/tail.h"

#include "core/model/file.h"
#include "toolkit/recover/blanks.h"

/* A sound file may end with padding, or with a heap or an index node that is mostly empty. */
enum { LONGEST_SLACK = 4096 };

bool measure_tail(const inventory *all, file_tail *tail, h5q_error *err) {
    const h5q_file_info *info = h5q_describe_file(all->file);
    uint64_t zeros_start = start_of_zeros(all->file->space.store, info->size, err);
    *tail = (file_tail){0};

    h5q_extent zeros = {zeros_start, info->size - zeros_start};
    if (zeros.size > LONGEST_SLACK && !overlaps_any(&all->assessor.blanks, zeros)) {
        h5q_vector values = list_values(all, PLAIN_VALUES);
        if (overlaps_any(&values, zeros)) tail->zeros = zeros.size;
        h5q_vector_free(&values);
    }
    /* A SWMR writer flushes a dataset without moving the recorded end. */
    if (zeros_start > info->expected_size) {
        h5q_vector values = list_values(all, ALL_VALUES);
        uint64_t end = info->expected_size;
        if (values.count) end = h5q_max(end, end_of(extent_at(&values, values.count - 1)));
        if (zeros_start > h5q_add(end, LONGEST_SLACK)) tail->unrecorded = info->size - end;
        h5q_vector_free(&values);
    }
    return h5q_ok(err);
}
