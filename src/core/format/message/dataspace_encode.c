#include "core/format/message/dataspace.h"
#include "core/format/message/encoders.h"

void h5q_encode_dataspace(h5q_image *out, const h5q_shape *shape) {
    enum { VERSION = 2 };
    /* Without a stated maximum, libhdf5 could not regrow a dataset that it has shrunk. */
    bool has_maximum = shape->rank > 0;
    h5q_put_u8(out, VERSION);
    h5q_put_u8(out, shape->rank);
    h5q_put_u8(out, has_maximum ? H5Q_DATASPACE_HAS_MAXIMUM : 0);
    if (shape->is_null)
        h5q_put_u8(out, H5Q_NULL_DATASPACE);
    else
        h5q_put_u8(out, shape->rank ? H5Q_SIMPLE_DATASPACE : H5Q_SCALAR_DATASPACE);
    for (unsigned d = 0; d < shape->rank; d++) h5q_put_length(out, shape->dims[d]);
    for (unsigned d = 0; has_maximum && d < shape->rank; d++) h5q_put_length(out, shape->max_dims[d]);
}
