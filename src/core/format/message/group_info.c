#include "core/format/message/group_info.h"

h5q_group_info h5q_read_group_info(const h5q_header *group) {
    const h5q_group_info defaults = {H5Q_DEFAULT_PHASE_LIMITS, .expected_links = 4,
                                     .expected_name_length = 8};
    h5q_error fault;
    h5q_cursor c;
    if (!h5q_find_message(group, H5Q_MESSAGE_GROUP_INFO, &c, h5q_clear(&fault))) return defaults;

    h5q_group_info info = defaults;
    h5q_version_byte(&c, H5Q_GROUP_INFO_VERSION, H5Q_GROUP_INFO_VERSION);
    unsigned flags = h5q_u8(&c);
    h5q_need(&c, !(flags & ~(unsigned)H5Q_GROUP_INFO_FLAGS), "unknown flags");
    if (flags & H5Q_GROUP_HAS_PHASE_LIMITS) {
        info.link_limits.most_compact = h5q_u16(&c);
        info.link_limits.fewest_dense = h5q_u16(&c);
    }
    if (flags & H5Q_GROUP_HAS_ESTIMATES) {
        info.expected_links = h5q_u16(&c);
        info.expected_name_length = h5q_u16(&c);
    }
    if (h5q_ok(&fault)) return info;
    h5q_warn(group->space, fault.offset, fault.what);
    return defaults;
}
