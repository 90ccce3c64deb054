#include "core/format/message/attribute.h"
#include "core/format/message/datatype.h"
#include "core/format/message/encoders.h"

void h5q_begin_attribute(h5q_image *out, const char *name, bool name_is_utf8, h5q_span type, bool is_shared,
                         const h5q_shape *shape) {
    enum { VERSION = 3 };
    h5q_put_u8(out, VERSION);
    h5q_put_u8(out, is_shared ? H5Q_ATTRIBUTE_SHARES_TYPE : 0);
    h5q_put_u16(out, strlen(name) + 1);
    h5q_put_u16(out, type.size);
    size_t space_size_at = out->size;
    h5q_put_u16(out, 0);
    h5q_put_u8(out, name_is_utf8 ? H5Q_UTF8 : H5Q_ASCII);
    h5q_put_string(out, name);
    h5q_put_bytes(out, type.data, type.size);
    size_t start = out->size;
    h5q_encode_dataspace(out, shape);
    h5q_patch_uint(out, space_size_at, sizeof(uint16_t), out->size - start);
}
