#include "core/format/encoders.h"

void h5q_encode_entries_info(h5q_image *out, h5q_message_type type, const h5q_entries_info *info) {
    h5q_put_u8(out, H5Q_INFO_VERSION);
    h5q_put_u8(out, (info->tracks_order ? H5Q_INFO_TRACKS_ORDER : 0U) |
                        (info->indexes_order ? H5Q_INFO_INDEXES_ORDER : 0U));
    if (info->tracks_order)
        h5q_put_uint(out, type == H5Q_MESSAGE_LINK ? H5Q_LINK_ORDER_SIZE : H5Q_ATTRIBUTE_ORDER_SIZE,
                     info->next_order);
    h5q_put_address(out, info->heap);
    h5q_put_address(out, info->name_index);
    if (info->indexes_order) h5q_put_address(out, info->order_index);
}
