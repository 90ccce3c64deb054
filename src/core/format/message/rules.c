#include "core/format/message/rules.h"

#include "core/format/message/expect.h"

#include <assert.h>

enum {
    IN_GROUP = 1 << H5Q_GROUP,
    IN_DATASET = 1 << H5Q_DATASET,
    IN_DATATYPE = 1 << H5Q_DATATYPE,
    IN_ANY_OBJECT = IN_GROUP | IN_DATASET | IN_DATATYPE,
    IN_EXTENSION = 0 /* the superblock's, which is no object */
};

static const struct {
    const char *name;
    unsigned places;
    bool repeats, is_shareable;
} rules[H5Q_MESSAGE_TYPES] = {
    [H5Q_MESSAGE_NIL] = {"null message", IN_ANY_OBJECT, .repeats = true},
    [H5Q_MESSAGE_DATASPACE] = {"dataspace", IN_DATASET, .is_shareable = true},
    [H5Q_MESSAGE_LINK_INFO] = {"link information", .places = IN_GROUP},
    [H5Q_MESSAGE_DATATYPE] = {"datatype", IN_DATASET | IN_DATATYPE, .is_shareable = true},
    [H5Q_MESSAGE_OLD_FILL] = {"fill value", IN_DATASET, .is_shareable = true},
    [H5Q_MESSAGE_FILL] = {"fill value", IN_DATASET, .is_shareable = true},
    [H5Q_MESSAGE_LINK] = {"link", IN_GROUP, .repeats = true},
    [H5Q_MESSAGE_EXTERNAL] = {"external file list", .places = IN_DATASET},
    [H5Q_MESSAGE_LAYOUT] = {"layout", .places = IN_DATASET},
    [H5Q_MESSAGE_BOGUS] = {"test message", IN_ANY_OBJECT, .repeats = true, .is_shareable = true},
    [H5Q_MESSAGE_GROUP_INFO] = {"group information", .places = IN_GROUP},
    [H5Q_MESSAGE_PIPELINE] = {"filter pipeline", IN_DATASET | IN_GROUP, .is_shareable = true},
    [H5Q_MESSAGE_ATTRIBUTE] = {"attribute", IN_ANY_OBJECT, .repeats = true, .is_shareable = true},
    [H5Q_MESSAGE_COMMENT] = {"comment", .places = IN_ANY_OBJECT},
    [H5Q_MESSAGE_OLD_TIME] = {"modification time", .places = IN_ANY_OBJECT},
    [H5Q_MESSAGE_SHARED_TABLE] = {"shared message table", .places = IN_EXTENSION},
    [H5Q_MESSAGE_CONTINUATION] = {"header continuation", IN_ANY_OBJECT, .repeats = true},
    [H5Q_MESSAGE_SYMBOL_TABLE] = {"symbol table", .places = IN_GROUP},
    [H5Q_MESSAGE_TIME] = {"modification time", .places = IN_ANY_OBJECT},
    [H5Q_MESSAGE_BTREE_K] = {"B-tree parameters", .places = IN_EXTENSION},
    [H5Q_MESSAGE_DRIVER] = {"driver information", .places = IN_EXTENSION},
    [H5Q_MESSAGE_ATTRIBUTE_INFO] = {"attribute information", .places = IN_ANY_OBJECT},
    [H5Q_MESSAGE_LINK_COUNT] = {"link count", .places = IN_ANY_OBJECT},
    [H5Q_MESSAGE_FILE_SPACE] = {"file space information", .places = IN_EXTENSION},
    [H5Q_MESSAGE_CACHE_IMAGE] = {"cache image", .places = IN_EXTENSION},
};

const char *h5q_message_name(h5q_message_type type) {
    assert(type < H5Q_MESSAGE_TYPES);
    return rules[type].name;
}

bool h5q_message_is_shareable(h5q_message_type type) {
    assert(type < H5Q_MESSAGE_TYPES);
    return rules[type].is_shareable;
}

bool h5q_message_flags_are_valid(unsigned type, unsigned flags) {
    if (flags & H5Q_SHARED_FLAG && flags & H5Q_NEVER_SHARE_FLAG) return false;
    if (flags & H5Q_WAS_UNKNOWN_FLAG &&
        (flags & H5Q_WRITER_MUST_KNOW_FLAG || !(flags & H5Q_MARK_IF_UNKNOWN_FLAG)))
        return false;
    return type >= H5Q_MESSAGE_TYPES || rules[type].is_shareable ||
           !(flags & (H5Q_SHARED_FLAG | H5Q_SHAREABLE_FLAG));
}

/* NULL if the header has a place for its messages of this type. */
static const char *why_misplaced(const h5q_header *header, h5q_kind kind, h5q_message_type type) {
    if (!(rules[type].places & 1U << kind)) return "this kind of object has no use for it";
    bool has_link_info = header->first[H5Q_MESSAGE_LINK_INFO];
    if (type == H5Q_MESSAGE_SYMBOL_TABLE && has_link_info) return "the group keeps its links in messages";
    bool needs_link_info = type == H5Q_MESSAGE_LINK || type == H5Q_MESSAGE_PIPELINE;
    if (kind == H5Q_GROUP && needs_link_info && !has_link_info)
        return "the group keeps its links in a symbol table";
    return NULL;
}

void h5q_warn_of_stray_messages(const h5q_header *header, h5q_kind kind) {
    assert(kind != H5Q_ATTRIBUTE);
    for (h5q_message_type type = 0; type < H5Q_MESSAGE_TYPES; type++) {
        const h5q_message *stray = header->first[type];
        if (!stray) continue;
        const char *reason = why_misplaced(header, kind, type);
        if (!reason && stray->next && !rules[type].repeats) {
            stray = stray->next;
            reason = "the object has one already";
        }
        if (!reason) continue;
        h5q_error none;
        h5q_cursor c = h5q_message_cursor(header->space, type, stray, h5q_clear(&none));
        h5q_warn_of(header->space, &c, "the message is ignored, as %s", reason);
    }
}
