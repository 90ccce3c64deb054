#include "core/format/message/attribute.h"

#include "core/format/message/dataspace.h"
#include "core/format/message/datatype.h"
#include "core/format/message/expect.h"
#include "core/format/message/shared.h"

typedef struct {
    size_t stated_size;
    h5q_cursor c; /* over the part and its padding */
} attribute_part;

typedef struct {
    unsigned flags, character_set, alignment;
    attribute_part name, type, space;
} attribute_parts;

/* Leaves `c` at the values. */
static void split(h5q_cursor *c, attribute_parts *parts) {
    unsigned version = h5q_version_byte(c, 1, H5Q_NEWEST_ATTRIBUTE), flags = h5q_u8(c);
    parts->flags = version == 1 ? 0 : flags;
    h5q_need(c, !(parts->flags & ~(unsigned)H5Q_ATTRIBUTE_FLAGS), "unknown flags");
    parts->name.stated_size = h5q_u16(c);
    parts->type.stated_size = h5q_u16(c);
    parts->space.stated_size = h5q_u16(c);
    parts->character_set = version == 3 ? h5q_u8(c) : H5Q_ASCII;
    unsigned alignment = parts->alignment = version == 1 ? H5Q_ATTRIBUTE_1_ALIGNMENT : 1;
    parts->name.c = h5q_subcursor(c, h5q_round_up(parts->name.stated_size, alignment), "attribute name");
    parts->type.c = h5q_subcursor(c, h5q_round_up(parts->type.stated_size, alignment), "datatype");
    parts->space.c = h5q_subcursor(c, h5q_round_up(parts->space.stated_size, alignment), "dataspace");
}

/* A name is certain if its size merely omits the NUL or counts further ones. */
static const char *decode_name(attribute_part *part) {
    const char *name = h5q_string(&part->c, 1);
    size_t length = strlen(name);
    h5q_need(&part->c, length <= part->stated_size, "is longer than its stated size");
    for (size_t i = length; i < part->stated_size && h5q_ok(part->c.err); i++)
        h5q_need(&part->c, !name[i], "has a NUL before its stated end");
    return h5q_need(&part->c, length > 0, "is empty") ? name : NULL;
}

bool h5q_split_attribute(h5q_cursor c, h5q_attribute_contents *contents) {
    attribute_parts parts;
    split(&c, &parts);
    *contents = (h5q_attribute_contents){parts.flags,
                                         {parts.type.c.bytes, parts.type.stated_size},
                                         {parts.space.c.bytes, parts.space.stated_size},
                                         {c.bytes + c.position, h5q_left(&c)}};
    return h5q_ok(c.err);
}

const char *h5q_attribute_name(h5q_cursor c) {
    attribute_parts parts;
    split(&c, &parts);
    return decode_name(&parts.name);
}

/* A datatype or dataspace that is decoded shows its own size. */
static void warn_of_size(const h5q_address_space *space, const attribute_part *part) {
    h5q_warn_of(space, &part->c, "has %zu bytes, but its attribute says %zu", part->c.position,
                part->stated_size);
}

static bool decode_type(const h5q_address_space *space, attribute_parts *parts, h5q_arena *arena,
                        h5q_attribute_message *attribute) {
    attribute_part *part = &parts->type;
    bool is_shared = parts->flags & H5Q_ATTRIBUTE_SHARES_TYPE;
    attribute->type = h5q_decode_datatype(space, &part->c, is_shared, arena);
    /* libhdf5 has stated sizes that are too large, so only one that is too small is a fault. */
    if (!is_shared && part->stated_size < part->c.position) warn_of_size(space, part);
    return attribute->type;
}

static bool decode_shape(const h5q_address_space *space, attribute_parts *parts, h5q_arena *arena,
                         h5q_shape *shape) {
    attribute_part *part = &parts->space;
    if (parts->flags & H5Q_ATTRIBUTE_SHARES_SPACE)
        return h5q_follow_shared(space, arena, H5Q_MESSAGE_DATASPACE, &part->c, NULL) &&
               h5q_decode_dataspace(space, &part->c, arena, shape);
    /* With data left over, either the rank is too small or the values start earlier than stated. */
    if (!h5q_decode_dataspace(space, &part->c, arena, shape) ||
        !h5q_need(&part->c, !h5q_has_unread_data(&part->c), "is smaller than its attribute says"))
        return false;
    size_t size = part->c.position;
    if (part->stated_size != size && part->stated_size != h5q_round_up(size, parts->alignment))
        warn_of_size(space, part);
    return true;
}

bool h5q_decode_attribute(const h5q_address_space *space, h5q_cursor *c, h5q_arena *arena,
                          h5q_attribute_message *attribute) {
    attribute_parts parts;
    split(c, &parts);
    const char *name = attribute->name = decode_name(&parts.name);
    if (!name) return false;
    if (strlen(name) + 1 != parts.name.stated_size)
        h5q_warn_of(space, c, "the name \"%s\" has %zu bytes with its NUL, but its stated size is %zu", name,
                    strlen(name) + 1, parts.name.stated_size);
    if (parts.character_set > H5Q_UTF8)
        h5q_warn_of(space, c, "the name \"%s\" has an unknown character set", name);
    attribute->name_is_utf8 = parts.character_set == H5Q_UTF8;

    if (!decode_type(space, &parts, arena, attribute) ||
        !decode_shape(space, &parts, arena, &attribute->shape))
        return false;
    attribute->values = h5q_take(c, h5q_mul(attribute->shape.elements, attribute->type->size));
    if (h5q_has_unread_data(c))
        h5q_warn_of(space, c, "\"%s\" holds more bytes than its dataspace and datatype call for", name);
    return attribute->values;
}
