#include "filter/filter.h"

#include <libdeflate.h>

typedef struct {
    unsigned id;
    const char *name;
    h5q_filter_fn *decode;
} known_filter;

static const known_filter known_filters[] = {
    {1, "deflate", h5q_decode_deflate},          {2, "shuffle", h5q_decode_shuffle},
    {3, "fletcher32", h5q_decode_fletcher32},    {5, "nbit", h5q_decode_nbit},
    {6, "scaleoffset", h5q_decode_scale_offset},
};

enum { KNOWN_FILTERS = sizeof known_filters / sizeof *known_filters };

const char *h5q_builtin_filter(size_t index, unsigned *id) {
    if (index >= KNOWN_FILTERS) return NULL;
    if (id) *id = known_filters[index].id;
    return known_filters[index].name;
}

static const known_filter *find_decoder(const h5q_filter *filter, h5q_error *err) {
    for (size_t i = 0; i < KNOWN_FILTERS; i++)
        if (known_filters[i].id == filter->id) return &known_filters[i];
    h5q_record(err, H5Q_NO_FILTER, H5Q_NO_ADDRESS, "no decoder for filter %u (%s)", filter->id,
               filter->name[0] ? filter->name : "unnamed");
    return NULL;
}

bool h5q_can_decode(const h5q_pipeline *pipeline, uint32_t mask, h5q_error *err) {
    for (size_t i = 0; i < pipeline->count; i++)
        if (!(mask >> i & 1) && !find_decoder(&pipeline->filters[i], err)) return false;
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
        const known_filter *known = find_decoder(&pipeline->filters[i], err);
        if (!known) return (h5q_span){0};
        stage.filter = &pipeline->filters[i];
        stage.name = known->name;
        stage.limit = output_limit(encoded->size, i);
        if (!known->decode(&stage)) return (h5q_span){0};
    }
    return stage.bytes;
}

void h5q_free_decoder(h5q_decoder *decoder) {
    h5q_buffer_free(&decoder->buffers[0]);
    h5q_buffer_free(&decoder->buffers[1]);
    if (decoder->inflater) libdeflate_free_decompressor(decoder->inflater);
    decoder->inflater = NULL;
}
