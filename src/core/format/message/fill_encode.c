#include "core/format/message/encoders.h"
#include "core/format/message/fill.h"

void h5q_encode_fill(h5q_image *out, const h5q_storage *storage, h5q_span value) {
    enum { VERSION = 3 };
    unsigned flags = (unsigned)storage->allocation | (unsigned)storage->fill_time << H5Q_FILL_TIME_SHIFT;
    if (!storage->fill_defined) flags |= H5Q_FILL_IS_UNDEFINED;
    if (value.size) flags |= H5Q_FILL_HAS_VALUE;
    h5q_put_u8(out, VERSION);
    h5q_put_u8(out, flags);
    if (!value.size) return;
    h5q_put_u32(out, value.size);
    h5q_put_bytes(out, value.data, value.size);
}
