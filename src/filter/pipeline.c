#include "filter/blocks.h"
#include "filter/registry.h"

#include <libdeflate.h>

bool h5q_can_decode(const h5q_pipeline *pipeline, uint32_t mask, h5q_error *err) {
    for (size_t i = 0; i < pipeline->count; i++)
        if (!(mask >> i & 1) && !h5q_find_decoder(&pipeline->filters[i], err).decode) return false;
    return true;
}

/* An earlier filter may have grown the data, by a header, a checksum or a failure to compress. */
static uint64_t output_limit(uint64_t size, size_t earlier_filters) {
    return h5q_add(size, h5q_mul(earlier_filters, size / 4 + 1024));
}

h5q_span h5q_decode(h5q_decoder *decoder, const h5q_pipeline *pipeline, const h5q_encoded *encoded,
                    h5q_error *err) {
    h5q_stage stage = {.bytes = encoded->bytes, .offset = encoded->offset, .decoder = decoder, .err = err};
    for (size_t i = pipeline->count; i--;) {
        if (encoded->mask >> i & 1) continue;
        h5q_named_decoder found = h5q_find_decoder(&pipeline->filters[i], err);
        stage.filter = &pipeline->filters[i];
        stage.name = found.name;
        stage.limit = output_limit(encoded->size, i);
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
