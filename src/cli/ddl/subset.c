#include "cli/ddl/subset.h"

#include "core/base/checked.h"
#include "core/base/error.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool parse_number_list(const char *words, size_t size, number_list *list) {
    list->count = 0;
    for (const char *end = words + size; (words += strspn(words, ", \t()")) < end;) {
        if (!isdigit((unsigned char)*words) || list->count == H5Q_MAX_RANK) return false;
        char *next;
        errno = 0;
        list->numbers[list->count++] = strtoull(words, &next, 10);
        if (errno) return false;
        words = next;
    }
    return true;
}

bool parse_compact_subset(const char *words, subset *s) {
    for (subset_part part = 0; part < SUBSET_PARTS; part++) {
        size_t size = strcspn(words, ";]");
        if (!parse_number_list(words, size, &s->parts[part])) return false;
        words += size;
        if (*words == ';') words++;
    }
    return !*words || strcmp(words, "]") == 0;
}

/* A start may leave out its last numbers. */
static bool complete_part(const subset *given, subset_part part, unsigned rank, number_list *complete,
                          h5q_error *error) {
    static const char *const names[] = {"start", "stride", "count", "block"};
    const number_list *list = &given->parts[part];
    if (list->count > rank || (list->count && list->count < rank && part != SUBSET_START))
        return h5q_fail(error, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "the subset's %s has a length of %u, but the dataset has a rank of %u", names[part],
                        list->count, rank);
    complete->count = rank;
    for (unsigned d = 0; d < rank; d++)
        complete->numbers[d] = d < list->count ? list->numbers[d] : part != SUBSET_START;
    return true;
}

bool complete_subset(const subset *given, const h5q_shape *shape, subset *complete, h5q_error *error) {
    for (subset_part part = 0; part < SUBSET_PARTS; part++)
        if (!complete_part(given, part, shape->rank, &complete->parts[part], error)) return false;
    h5q_range ranges[H5Q_MAX_RANK];
    ranges_of(complete, ranges);
    for (unsigned d = 0; d < shape->rank; d++)
        if (ranges[d].stride < ranges[d].block)
            return h5q_fail(error, H5Q_INVALID, H5Q_NO_ADDRESS,
                            "the subset's blocks overlap in dimension %u: a block of %" PRIu64
                            " needs a stride of at least that, not %" PRIu64,
                            d, ranges[d].block, ranges[d].stride);
    return true;
}

void ranges_of(const subset *complete, h5q_range *ranges) {
    const number_list *parts = complete->parts;
    for (unsigned d = 0; d < parts->count; d++) {
        ranges[d] = (h5q_range){parts[SUBSET_START].numbers[d], parts[SUBSET_STRIDE].numbers[d],
                                parts[SUBSET_COUNT].numbers[d], parts[SUBSET_BLOCK].numbers[d]};
        if (ranges[d].count <= 1) ranges[d].stride = ranges[d].block; /* it never takes a step */
    }
}

bool selects_nothing(const h5q_range *ranges, unsigned rank) {
    for (unsigned d = 0; d < rank; d++)
        if (!ranges[d].count || !ranges[d].block) return true;
    return false;
}

bool check_bounds(const h5q_range *ranges, const h5q_shape *shape, h5q_error *error) {
    for (unsigned d = 0; d < shape->rank; d++) {
        h5q_range r = ranges[d];
        uint64_t last = h5q_add(h5q_add(r.start, h5q_mul(r.count - 1, r.stride)), r.block - 1);
        if (last >= shape->dims[d])
            return h5q_fail(error, H5Q_INVALID, H5Q_NO_ADDRESS,
                            "the subset reaches index %" PRIu64 " of dimension %u, whose size is %" PRIu64,
                            last, d, shape->dims[d]);
    }
    return true;
}
