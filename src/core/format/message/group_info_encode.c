#include "core/format/message/encoders.h"
#include "core/format/message/group_info.h"

void h5q_encode_group_info(h5q_image *out, h5q_phase_limits limits) {
    h5q_phase_limits usual = H5Q_DEFAULT_PHASE_LIMITS;
    bool is_usual = limits.most_compact == usual.most_compact && limits.fewest_dense == usual.fewest_dense;
    h5q_put_u8(out, H5Q_GROUP_INFO_VERSION);
    h5q_put_u8(out, is_usual ? 0 : H5Q_GROUP_HAS_PHASE_LIMITS);
    if (is_usual) return;
    h5q_put_u16(out, limits.most_compact);
    h5q_put_u16(out, limits.fewest_dense);
}
