#include "core/filter/blocks.h"
#include "core/filter/ids.h"
#include "core/filter/registry.h"

#include <libdeflate.h>

bool h5q_can_decode(const h5q_pipeline *pipeline, uint32_t mask, h5q_error *err) {
    for (size_t i = 0; i < pipeline->count; i++)
        if (!(mask >> i & 1) && !h5q_find_decoder(&pipeline->filters[i], err).decode) return false;
    return true;
}

/* How much a filter may have added to the data, by a header, a checksum or a failure to compress. */
static uint64_t most_growth(const h5q_filter *filter, uint64_t size) {
    enum { HEADERS = 1024 };
    switch (filter->id) {
    case H5Q_FILTER_SHUFFLE: return 0;
    case H5Q_FILTER_FLETCHER32: return sizeof(uint32_t);
    case H5Q_FILTER_ZFP:
        return h5q_add(h5q_mul(size, 32), HEADERS); /* it pads up to four dimensions to whole blocks */
    default: return h5q_add(size, HEADERS);
    }
}

/* The most that the writer can have given to a filter. */
static uint64_t output_limit(const h5q_pipeline *pipeline, size_t index, uint64_t size) {
    uint64_t limit = size;
    for (size_t i = 0; i < index; i++) limit = h5q_add(limit, most_growth(&pipeline->filters[i], size));
    return limit;
}

h5q_span h5q_decode(h5q_decoder *decoder, const h5q_pipeline *pipeline, const h5q_encoded *encoded,
                    h5q_error *err) {
    h5q_stage stage = {.bytes = encoded->bytes, .offset = encoded->offset, .decoder = decoder, .err = err};
    decoder->has_leftovers = false;
    for (size_t i = pipeline->count; i--;) {
        if (encoded->mask >> i & 1) continue;
        h5q_named_decoder found = h5q_find_decoder(&pipeline->filters[i], err);
        stage.filter = &pipeline->filters[i];
        stage.name = found.name;
        stage.limit = output_limit(pipeline, i, encoded->size);
        if (!found.decode || !found.decode(&stage)) return (h5q_span){0};
    }
    return stage.bytes;
}

void h5q_free_decoder(h5q_decoder *decoder) {
    h5q_buffer_free(&decoder->buffers[0]);
    h5q_buffer_free(&decoder->buffers[1]);
    h5q_buffer_free(&decoder->workspace);
    if (decoder->inflater) libdeflate_free_decompressor(decoder->inflater);
#ifdef H5Q_LIBZSTD
    if (decoder->zstd) h5q_free_zstd(decoder->zstd);
#endif
    *decoder = (h5q_decoder){0};
}
