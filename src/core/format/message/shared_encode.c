#include "core/format/message/encoders.h"
#include "core/format/message/shared.h"

void h5q_encode_shared(h5q_image *out, uint64_t address) {
    enum { VERSION = 2 };
    h5q_put_u8(out, VERSION);
    h5q_put_u8(out, H5Q_SHARED_IN_HEADER);
    h5q_put_address(out, address);
}
