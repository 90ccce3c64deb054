#include "core/format/message/encoders.h"
#include "core/format/message/pipeline.h"

void h5q_encode_pipeline(h5q_image *out, const h5q_filter *filters, size_t count) {
    enum { VERSION = 2 };
    h5q_put_u8(out, VERSION);
    h5q_put_u8(out, count);
    for (const h5q_filter *filter = filters; filter < filters + count; filter++) {
        bool may_have_name = filter->id >= H5Q_FIRST_THIRD_PARTY_FILTER;
        size_t name_size = may_have_name && filter->name[0] ? strlen(filter->name) + 1 : 0;
        h5q_put_u16(out, filter->id);
        if (may_have_name) h5q_put_u16(out, name_size);
        h5q_put_u16(out, filter->optional ? H5Q_FILTER_IS_OPTIONAL : 0);
        h5q_put_u16(out, filter->value_count);
        h5q_put_bytes(out, filter->name, name_size);
        for (size_t i = 0; i < filter->value_count; i++) h5q_put_u32(out, filter->values[i]);
    }
}
