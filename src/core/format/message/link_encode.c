#include "core/format/message/datatype.h"
#include "core/format/message/encoders.h"

static unsigned link_class(const h5q_entry *entry) {
    switch (entry->link) {
    case H5Q_HARD_LINK: return H5Q_LINK_CLASS_HARD;
    case H5Q_SOFT_LINK: return H5Q_LINK_CLASS_SOFT;
    case H5Q_EXTERNAL_LINK: return H5Q_LINK_CLASS_EXTERNAL;
    default: return entry->user_class;
    }
}

static void encode_value(h5q_image *out, const h5q_link_message *link) {
    const h5q_entry *entry = &link->entry;
    size_t size_at = out->size;
    h5q_put_u16(out, 0);
    size_t start = out->size;
    if (entry->link == H5Q_SOFT_LINK) {
        h5q_put_text(out, entry->target);
    } else if (entry->link == H5Q_EXTERNAL_LINK) {
        h5q_put_u8(out, H5Q_EXTERNAL_LINK_VERSION);
        h5q_put_string(out, entry->target_file);
        h5q_put_string(out, entry->target);
    } else {
        h5q_put_bytes(out, link->user_bytes.data, link->user_bytes.size);
    }
    h5q_patch_uint(out, size_at, sizeof(uint16_t), out->size - start);
}

void h5q_encode_link(h5q_image *out, const h5q_link_message *link) {
    const h5q_entry *entry = &link->entry;
    size_t name_size = strlen(entry->name);
    unsigned flags = h5q_width_code(name_size);
    if (entry->link != H5Q_HARD_LINK) flags |= H5Q_LINK_HAS_CLASS;
    if (link->has_creation_order) flags |= H5Q_LINK_HAS_ORDER;
    if (link->name_is_utf8) flags |= H5Q_LINK_HAS_CHARACTER_SET;

    h5q_put_u8(out, H5Q_LINK_VERSION);
    h5q_put_u8(out, flags);
    if (flags & H5Q_LINK_HAS_CLASS) h5q_put_u8(out, link_class(entry));
    if (flags & H5Q_LINK_HAS_ORDER) h5q_put_u64(out, link->creation_order);
    if (flags & H5Q_LINK_HAS_CHARACTER_SET) h5q_put_u8(out, H5Q_UTF8);
    h5q_put_uint(out, 1U << (flags & H5Q_LINK_NAME_WIDTH), name_size);
    h5q_put_text(out, entry->name);
    if (entry->link == H5Q_HARD_LINK)
        h5q_put_address(out, entry->address);
    else
        encode_value(out, link);
}
