/* The header messages of an object under edit: loading them from the file, and changing them in memory. */
#include "core/edit/edited.h"
#include "core/edit/entry_list.h"

h5q_header h5q_header_settings(const h5q_edited *object) {
    return (h5q_header){.address = object->address,
                        .version = 2,
                        .link_count = object->link_count,
                        .tracks_attribute_order = object->tracks_attribute_order,
                        .indexes_attribute_order = object->indexes_attribute_order,
                        .attribute_limits = object->attribute_limits,
                        .times = object->times};
}

bool h5q_header_of(const h5q_editor *editor, const h5q_edited *object, h5q_arena *arena, h5q_header *header,
                   h5q_error *err) {
    *header = h5q_header_settings(object);
    header->space = editor->space;
    header->arena = arena;
    return h5q_adopt_messages(header, h5q_image_bytes(&object->messages), err);
}

h5q_object *h5q_open_edited(h5q_editor *editor, const h5q_edited *object, h5q_error *err) {
    h5q_header settings = h5q_header_settings(object);
    return h5q_load_from_messages(editor->file, &settings, h5q_image_bytes(&object->messages), err);
}

void h5q_cut_messages(h5q_edited *object, size_t start, size_t end) {
    h5q_image *messages = &object->messages;
    memmove(messages->bytes + start, messages->bytes + end, messages->size - end);
    messages->size -= end - start;
}

/* Set `start` and `end` to the first message of a type, or both to the end of the messages. */
static bool find_message(const h5q_edited *object, h5q_message_type type, size_t *start, size_t *end) {
    h5q_message message;
    for (*start = *end = 0;
         h5q_next_message(h5q_image_bytes(&object->messages), object->tracks_attribute_order, end, &message);
         *start = *end)
        if (message.type == type) return true;
    return false;
}

void h5q_remove_messages(h5q_edited *object, h5q_message_type type) {
    size_t kept = 0, start = 0;
    h5q_span messages = h5q_image_bytes(&object->messages);
    h5q_message message;
    for (size_t end = 0; h5q_next_message(messages, object->tracks_attribute_order, &end, &message);
         start = end) {
        if (message.type == type) continue;
        memmove(object->messages.bytes + kept, messages.data + start, end - start);
        kept += end - start;
    }
    object->messages.size = kept;
}

/* A message that is added comes first. These are the ones that change most often, and there they stay in the
 * first block. It also keeps an attribute information message from ending a block, which pyfive reads past.
 */
bool h5q_set_message(h5q_edited *object, h5q_message_type type, unsigned flags, h5q_span body,
                     h5q_error *err) {
    h5q_image *messages = &object->messages;
    size_t start, end, old_size = messages->size;
    if (!find_message(object, type, &start, &end)) start = end = 0;
    size_t size = h5q_message_prefix_size(object->tracks_attribute_order) + body.size;
    messages->err = err;
    if (!h5q_extend(messages, size)) return false;
    memmove(messages->bytes + start + size, messages->bytes + end, old_size - end);

    h5q_store_message(messages->bytes + start, object->tracks_attribute_order, type,
                      &(h5q_message){.body = body, .flags = flags});
    messages->size = old_size + size - (end - start);
    return h5q_ok(err);
}

/* ---- Loading ---- */

static bool refuse(const h5q_header *header, const char *reason, h5q_error *err) {
    return h5q_fail(err, H5Q_UNSUPPORTED, h5q_offset_of(header->space, header->address),
                    "the object cannot be changed in place, as %s; 'h5quill repack' makes a copy that can",
                    reason);
}

static bool copy_unknown_messages(const h5q_header *header, h5q_image *messages, h5q_error *err) {
    for (const h5q_message *m = header->unknown; m; m = m->next) {
        if (m->flags & H5Q_WRITER_MUST_KNOW_FLAG || m->type > UINT8_MAX)
            return refuse(header, "its header has a message of an unknown type", err);
        h5q_message marked = *m;
        if (m->flags & H5Q_MARK_IF_UNKNOWN_FLAG) marked.flags |= H5Q_WAS_UNKNOWN_FLAG;
        h5q_encode_message(messages, header->tracks_attribute_order, (h5q_message_type)m->type, &marked);
    }
    return h5q_ok(err);
}

/* Every header is written back in version 2, which has a checksum, can lead to dense attributes, and holds
 * the times in itself. Attributes come last, so that they are the ones to go to a continuation block. */
static bool copy_messages(h5q_editor *editor, const h5q_header *header, h5q_edited *object, h5q_error *err) {
    h5q_image *messages = h5q_reuse_image(editor, &object->messages, err);
    const unsigned left_out = 1U << H5Q_MESSAGE_CONTINUATION | 1U << H5Q_MESSAGE_LINK_COUNT |
                              1U << H5Q_MESSAGE_TIME | 1U << H5Q_MESSAGE_OLD_TIME |
                              1U << H5Q_MESSAGE_ATTRIBUTE;
    for (h5q_message_type type = 0; type < H5Q_MESSAGE_TYPES; type++)
        for (const h5q_message *m = left_out >> type & 1 ? NULL : header->first[type]; m; m = m->next)
            h5q_encode_message(messages, header->tracks_attribute_order, type, m);
    if (!copy_unknown_messages(header, messages, err)) return false;
    for (const h5q_message *m = header->first[H5Q_MESSAGE_ATTRIBUTE]; m; m = m->next)
        h5q_encode_message(messages, header->tracks_attribute_order, H5Q_MESSAGE_ATTRIBUTE, m);

    /* In a version 2 header, libhdf5 finds no attribute without this message. */
    if (header->first[H5Q_MESSAGE_ATTRIBUTE] && !header->first[H5Q_MESSAGE_ATTRIBUTE_INFO] && h5q_ok(err)) {
        h5q_entries_info info =
            h5q_empty_entries_info(header->tracks_attribute_order, header->indexes_attribute_order);
        h5q_set_entries_info(editor, object, H5Q_MESSAGE_ATTRIBUTE, &info, err);
    }
    for (const h5q_message *m = header->first[H5Q_MESSAGE_CONTINUATION]; m && h5q_ok(err); m = m->next) {
        h5q_extent *block = h5q_vector_push(&object->continuations, sizeof *block, err);
        if (block) *block = h5q_continuation_block(header, m, err);
    }
    return h5q_ok(err);
}

bool h5q_load_messages(h5q_editor *editor, h5q_edited *object, h5q_error *err) {
    h5q_arena arena = {.budget = editor->space->options->max_header_bytes};
    h5q_header header;
    if (h5q_read_header(editor->space, object->address, &arena, &header, err) && header.loss)
        *err = *header.loss;
    if (h5q_ok(err)) {
        bool is_dataset = header.first[H5Q_MESSAGE_LAYOUT];
        object->kind = is_dataset ? H5Q_DATASET : h5q_header_is_group(&header) ? H5Q_GROUP : H5Q_DATATYPE;
        object->link_count = object->committed_link_count = header.link_count;
        object->tracks_attribute_order = header.tracks_attribute_order;
        object->indexes_attribute_order = header.indexes_attribute_order;
        object->attribute_limits = header.attribute_limits;
        uint32_t seconds = header.times.modification;
        object->times = header.version == 1 ? (h5q_times){seconds, seconds, seconds, seconds} : header.times;
        object->first_block_size = header.first_block_size;
        if (copy_messages(editor, &header, object, err) && !h5q_fit_first_block(editor, object))
            refuse(&header, "its header has no room to grow", err);
    }
    h5q_arena_free(&arena);
    return h5q_ok(err);
}
