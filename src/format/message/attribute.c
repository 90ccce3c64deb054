#include "format/message/attribute.h"

#include "format/message/dataspace.h"
#include "format/message/datatype.h"
#include "format/message/shared.h"

enum { TYPE_SHARED = 0x01, SPACE_SHARED = 0x02 };

typedef struct {
    unsigned flags;
    h5q_cursor name, type, space;
} attribute_parts;

static void split(h5q_cursor *c, attribute_parts *parts) {
    unsigned version = h5q_version_byte(c, 1, 3), flags = h5q_u8(c);
    unsigned name_size = h5q_u16(c), type_size = h5q_u16(c), space_size = h5q_u16(c);
    unsigned alignment = version == 1 ? 8 : 1;
    if (version == 3) h5q_skip(c, 1); /* the name's character set */
    parts->flags = version == 1 ? 0 : flags;
    parts->name = h5q_subcursor(c, h5q_round_up(name_size, alignment), "attribute name");
    parts->type = h5q_subcursor(c, h5q_round_up(type_size, alignment), "datatype");
    parts->space = h5q_subcursor(c, h5q_round_up(space_size, alignment), "dataspace");
}

const char *h5q_attribute_name(h5q_cursor c) {
    attribute_parts parts;
    split(&c, &parts);
    const char *name = h5q_string(&parts.name, 1);
    return h5q_ok(c.err) ? name : NULL;
}

bool h5q_decode_attribute(const h5q_address_space *v, h5q_cursor *c, h5q_arena *arena,
                          h5q_attribute_message *attribute) {
    attribute_parts parts;
    split(c, &parts);
    attribute->type = h5q_decode_datatype(v, &parts.type, parts.flags & TYPE_SHARED, arena);
    if (!attribute->type) return false;
    if (parts.flags & SPACE_SHARED && !h5q_follow_shared(v, arena, H5Q_MESSAGE_DATASPACE, &parts.space, NULL))
        return false;
    if (!h5q_decode_dataspace(&parts.space, arena, &attribute->shape)) return false;
    attribute->values = h5q_take(c, h5q_mul(attribute->shape.elements, attribute->type->size));
    return attribute->values;
}
