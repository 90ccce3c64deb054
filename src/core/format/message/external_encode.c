#include "core/format/message/encoders.h"
#include "core/format/message/external.h"

void h5q_encode_externals(h5q_image *out, const h5q_external *externals, size_t count, uint64_t heap,
                          const uint64_t *places) {
    h5q_put_u8(out, H5Q_EXTERNAL_VERSION);
    h5q_extend(out, H5Q_EXTERNAL_RESERVED);
    h5q_put_u16(out, count); /* allocated */
    h5q_put_u16(out, count); /* used */
    h5q_put_address(out, heap);
    for (size_t i = 0; i < count; i++) {
        h5q_put_length(out, places[i]);
        h5q_put_length(out, externals[i].offset);
        h5q_put_length(out, externals[i].size);
    }
}
