#include "core/filter/encode.h"

#include "core/filter/blocks.h"
#include "core/filter/registry.h"
#include "h5quill_write.h"

#include <libdeflate.h>

h5q_status h5q_check_encoder(const h5q_filter *filter, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_find_encoder(filter, err);
    return err->code;
}

h5q_span h5q_encode(h5q_encoder *encoder, const h5q_pipeline *pipeline, const h5q_type *type,
                    h5q_span elements, uint32_t *mask, h5q_error *err) {
    h5q_stage stage = {.bytes = elements,
                       .limit = UINT64_MAX,
                       .offset = H5Q_NO_ADDRESS,
                       .decoder = &encoder->scratch,
                       .encoder = encoder,
                       .type = type,
                       .err = err};
    *mask = 0;
    for (size_t i = 0; i < pipeline->count; i++) {
        h5q_error missing;
        stage.filter = &pipeline->filters[i];
        stage.name = h5q_filter_name(stage.filter);
        stage.is_first = stage.bytes.data == elements.data;
        h5q_filter_fn *encode = h5q_find_encoder(stage.filter, h5q_clear(&missing));
        if (!encode || !encode(&stage)) *mask |= UINT32_C(1) << i;
        if (!h5q_ok(err)) return (h5q_span){0};
    }
    return stage.bytes;
}

void h5q_free_encoder(h5q_encoder *encoder) {
    h5q_free_decoder(&encoder->scratch);
    if (encoder->deflater) libdeflate_free_compressor(encoder->deflater);
    h5q_buffer_free(&encoder->constant.deflated);
#ifdef H5Q_LIBZSTD
    if (encoder->zstd) h5q_free_zstd_encoder(encoder->zstd);
#endif
    *encoder = (h5q_encoder){0};
}

bool h5q_fit_filter(const h5q_filter *given, const h5q_filtered_data *data, h5q_arena *arena,
                    h5q_filter *filter, h5q_error *err) {
    *filter = *given;
    const char *name = given->name ? given->name : h5q_filter_name(given);
    filter->name = h5q_arena_copy(arena, name, strlen(name), err);

    h5q_fit_fn *fit = data ? h5q_find_fitter(given->id) : NULL;
    h5q_fitting fitting;
    if (fit) {
        fitting = (h5q_fitting){.data = data, .count = h5q_min(given->value_count, H5Q_MOST_FILTER_VALUES)};
        for (size_t i = 0; i < fitting.count; i++) fitting.values[i] = given->values[i];
        const char *problem = fit(&fitting);
        if (problem)
            return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "%s filter: %s", h5q_filter_name(given),
                            problem);
        filter->values = fitting.values;
        filter->value_count = fitting.count;
    }
    filter->values =
        (const void *)h5q_arena_copy(arena, filter->values, filter->value_count * sizeof(uint32_t), err);
    return h5q_ok(err);
}
