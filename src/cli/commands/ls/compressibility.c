/* Whether compression is worth advising, judged by a few samples of a dataset. */
#include "cli/commands/ls/storage.h"
#include "cli/commands/ls/usage.h"
#include "cli/text/memory.h"
#include "core/filter/encode.h"
#include "core/write/declare.h"

#include <stdlib.h>

enum { SAMPLES = 4, SAMPLE_BYTES = 128 << 10, FEWEST_BYTES = 1 << 20, LARGE_GAIN = 2 };

uint64_t estimate_saving(const h5q_object *dataset, uint64_t stored) {
    const h5q_info *info = h5q_describe(dataset);
    /* Samples of a dataset that is mostly unwritten would promise too much. */
    if (info->storage->filter_count || info->type->indirect || info->type->size > SAMPLE_BYTES ||
        stored < FEWEST_BYTES || stored < logical_size(info) / 2)
        return 0;
    const h5q_filter filters[] = {
        {.id = 2, .value_count = 1, .values = (uint32_t[]){(uint32_t)info->type->size}},
        {.id = 1, .value_count = 1, .values = (uint32_t[]){4}}};
    uint64_t lengths[H5Q_MAX_RANK], compressed = 0;
    h5q_choose_chunks(info->shape, info->type->size, SAMPLE_BYTES, lengths);
    size_t size = h5q_product(lengths, info->shape->rank) * info->type->size;
    uint8_t *sample = must_allocate(size, 1);
    h5q_encoder encoder = {0};
    h5q_error error;
    h5q_clear(&error);
    for (uint64_t i = 0; i < SAMPLES && h5q_ok(&error); i++) {
        h5q_range box[H5Q_MAX_RANK];
        for (unsigned d = 0; d < info->shape->rank; d++)
            box[d] = (h5q_range){(info->shape->dims[d] - lengths[d]) / (2 * (uint64_t)SAMPLES) * (2 * i + 1),
                                 1, lengths[d], 1};
        uint32_t skipped;
        if (h5q_read(dataset, box, H5Q_RAW, sample, size, &error) == H5Q_OK)
            compressed += h5q_encode(&encoder, &(h5q_pipeline){filters, 2}, info->type,
                                     (h5q_span){sample, size}, &skipped, &error)
                              .size;
    }
    h5q_free_encoder(&encoder);
    free(sample);
    double share = (double)compressed / (double)(SAMPLES * size);
    return h5q_ok(&error) && share * LARGE_GAIN <= 1 ? (uint64_t)((1 - share) * (double)stored) : 0;
}
