#include "core/format/encoders.h"

void h5q_encode_mappings(h5q_image *out, const h5q_mapping *mappings, size_t count) {
    enum { VERSION = 0 };
    size_t start = out->size;
    h5q_put_u8(out, VERSION);
    h5q_put_length(out, count);
    for (const h5q_mapping *m = mappings; m < mappings + count; m++) {
        if (!h5q_require(out->err, m->file && m->dataset, "a mapping does not name its source")) return;
        h5q_require(out->err, m->source.kind != H5Q_REGION_POINTS && m->target.kind != H5Q_REGION_POINTS,
                    "a mapping cannot select points");
        h5q_put_string(out, m->file);
        h5q_put_string(out, m->dataset);
        h5q_encode_region(out, &m->source);
        h5q_encode_region(out, &m->target);
    }
    h5q_put_checksum(out, start);
}
