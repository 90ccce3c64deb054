#include "core/format/message/attribute.h"
#include "core/format/message/datatype.h"
#include "core/format/message/encoders.h"

/* Returns where the size of the dataspace is, which the caller sets. */
static size_t put_name_and_type(h5q_image *out, unsigned flags, const char *name, bool name_is_utf8,
                                h5q_span type) {
    enum { VERSION = 3 };
    h5q_put_u8(out, VERSION);
    h5q_put_u8(out, flags);
    h5q_put_u16(out, strlen(name) + 1);
    h5q_put_u16(out, type.size);
    size_t space_size_at = out->size;
    h5q_put_u16(out, 0);
    h5q_put_u8(out, name_is_utf8 ? H5Q_UTF8 : H5Q_ASCII);
    h5q_put_string(out, name);
    h5q_put_bytes(out, type.data, type.size);
    return space_size_at;
}

void h5q_begin_attribute(h5q_image *out, const char *name, bool name_is_utf8, h5q_span type, bool is_shared,
                         const h5q_shape *shape) {
    size_t space_size_at =
        put_name_and_type(out, is_shared ? H5Q_ATTRIBUTE_SHARES_TYPE : 0, name, name_is_utf8, type);
    size_t start = out->size;
    h5q_encode_dataspace(out, shape);
    h5q_patch_uint(out, space_size_at, sizeof(uint16_t), out->size - start);
}

void h5q_encode_renamed_attribute(h5q_image *out, h5q_cursor old, const char *name, bool name_is_utf8) {
    h5q_attribute_contents contents;
    if (!h5q_split_attribute(old, &contents)) return;
    size_t space_size_at = put_name_and_type(out, contents.flags, name, name_is_utf8, contents.type);
    h5q_patch_uint(out, space_size_at, sizeof(uint16_t), contents.space.size);
    h5q_put_bytes(out, contents.space.data, contents.space.size);
    h5q_put_bytes(out, contents.values.data, contents.values.size);
}
