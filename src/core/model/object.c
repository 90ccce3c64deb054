#include "core/model/object.h"

#include "core/format/entries.h"
#include "core/format/message/attribute.h"
#include "core/format/message/datatype.h"
#include "core/format/message/expect.h"
#include "core/format/message/rules.h"
#include "core/model/dataset.h"
#include "core/read/derived.h"
#include "core/read/editing.h"
#include "core/read/follow.h"
#include "core/read/kept.h"
#include "h5quill_edit.h"

#include <stdlib.h>

static h5q_object *new_object(h5q_file *file, uint64_t address, h5q_error *err) {
    h5q_object *object = h5q_alloc(sizeof *object, err);
    if (!object) return NULL;
    *object = (h5q_object){.array = {.space = &file->space, .storage = {.offset = H5Q_NO_ADDRESS}},
                           .info = {.file = h5q_retain_file(file), .address = address},
                           .arena = {.budget = file->set->options.max_header_bytes}};
    return object;
}

static h5q_object *publish(h5q_object *object, h5q_error *err) {
    if (h5q_ok(err)) return object;
    h5q_close_object(object);
    return NULL;
}

static void expose_array(h5q_object *object, h5q_kind kind) {
    object->info.kind = kind;
    object->info.type = object->array.type;
    object->info.shape = &object->array.shape;
    object->info.storage = &object->array.storage;
}

static const h5q_type *read_type(const h5q_header *header, h5q_error *err) {
    const h5q_message *message = header->first[H5Q_MESSAGE_DATATYPE];
    h5q_cursor c = h5q_message_cursor(header->space, H5Q_MESSAGE_DATATYPE, message, err);
    return h5q_decode_datatype(header->space, &c, message->flags & H5Q_SHARED_FLAG, header->arena);
}

/* The message is a string with a NUL. */
static void read_comment(h5q_object *object, h5q_error *err) {
    h5q_cursor c;
    if (!h5q_find_message(&object->header, H5Q_MESSAGE_COMMENT, &c, err)) return;
    object->info.comment = h5q_arena_copy(&object->arena, c.bytes, c.size, err);
    if (!memchr(c.bytes, 0, c.size)) {
        h5q_warn_of(object->header.space, &c, "has no NUL");
        return;
    }
    h5q_string(&c, 1);
    h5q_expect_end(object->header.space, &c);
}

/* The header does not state the kind of its object, which follows from the messages in it. */
static void load_by_kind(h5q_object *object, h5q_error *err) {
    const h5q_header *header = &object->header;
    bool has_type = header->first[H5Q_MESSAGE_DATATYPE];
    bool has_values = header->first[H5Q_MESSAGE_DATASPACE] || header->first[H5Q_MESSAGE_LAYOUT] ||
                      header->first[H5Q_MESSAGE_FILL];
    bool is_whole_dataset =
        has_type && header->first[H5Q_MESSAGE_DATASPACE] && header->first[H5Q_MESSAGE_LAYOUT];
    if (h5q_header_is_group(header) && !is_whole_dataset) {
        object->info.kind = H5Q_GROUP;
        object->group_info = h5q_read_group_info(header);
    } else if (has_type && has_values) {
        object->array.type = object->stored_type = read_type(header, err);
        if (object->array.type && h5q_load_dataset(object, err)) expose_array(object, H5Q_DATASET);
    } else if (has_type) {
        object->info.kind = H5Q_DATATYPE;
        object->info.type = read_type(header, err);
    } else {
        if (header->loss) *err = *header->loss;
        h5q_set_error(err, H5Q_CORRUPT, h5q_offset_of(header->space, header->address),
                      "object header: describes no group, dataset or datatype");
    }
}

static void describe_from_header(h5q_object *object, const h5q_object *reader, h5q_error *err) {
    object->reader = reader;
    object->array.warned = reader ? reader->array.warned : &object->warned;
    object->info.link_count = object->header.link_count;
    object->info.tracks_attribute_order = object->header.tracks_attribute_order;
    object->info.indexes_attribute_order = object->header.indexes_attribute_order;
    object->info.modification_time = object->header.times.modification;
    load_by_kind(object, err);
    read_comment(object, err);
    h5q_edit_hooks *editor = object->array.space->editor;
    if (editor && h5q_ok(err)) editor->attach(editor, object, err);
}

h5q_object *h5q_load_object(h5q_file *file, uint64_t address, const h5q_object *reader, h5q_error *err) {
    h5q_reading reading;
    if (!h5q_begin_reading(&file->space, &reading, err)) return NULL;
    h5q_object *object = new_object(file, address, err);
    if (object && h5q_read_header(&file->space, address, &object->arena, &object->header, err)) {
        describe_from_header(object, reader, err);
        if (h5q_ok(err)) h5q_warn_of_stray_messages(&object->header, object->info.kind);
    }
    h5q_end_reading(&reading);
    return publish(object, err);
}

h5q_object *h5q_load_from_messages(h5q_file *file, const h5q_header *settings, h5q_span messages,
                                   h5q_error *err) {
    h5q_object *object = new_object(file, settings->address, err);
    if (!object) return NULL;
    object->header = *settings;
    object->header.space = &file->space;
    object->header.arena = &object->arena;
    if (h5q_adopt_messages(&object->header, messages, err)) describe_from_header(object, NULL, err);
    return publish(object, err);
}

bool h5q_current_header(const h5q_object *object, h5q_arena *arena, h5q_header *header, h5q_error *err) {
    const h5q_address_space *space = object->array.space;
    if (object->info.kind != H5Q_ATTRIBUTE && (space->editor || h5q_is_live(space)))
        return h5q_read_header(space, object->info.address, arena, header, err);
    *header = object->header;
    return true;
}

h5q_object *h5q_load_attribute(h5q_file *file, uint64_t owner, const h5q_message *message, h5q_error *err) {
    h5q_object *object = new_object(file, owner, err);
    h5q_reading reading; /* its type may be a committed one */
    if (!object || !h5q_begin_reading(&file->space, &reading, err)) return publish(object, err);
    h5q_cursor c = h5q_message_cursor(&file->space, H5Q_MESSAGE_ATTRIBUTE, message, err);
    c.bytes = (const uint8_t *)h5q_arena_copy(&object->arena, c.bytes, c.size, err);
    h5q_attribute_message attribute;
    if (c.bytes && h5q_decode_attribute(&file->space, &c, &object->arena, &attribute)) {
        h5q_array *array = &object->array;
        object->name_is_utf8 = attribute.name_is_utf8;
        array->warned = &object->warned;
        array->type = attribute.type;
        array->shape = attribute.shape;
        array->layout.compact = attribute.values;
        array->storage.size = attribute.shape.elements * attribute.type->size;
        array->storage.allocation = H5Q_ALLOCATE_EARLY;
        expose_array(object, H5Q_ATTRIBUTE);
    }
    h5q_end_reading(&reading);
    return publish(object, err);
}

bool h5q_check_is_array(const h5q_object *object, h5q_error *err) {
    return object->info.shape || h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "a %s has no values",
                                          object->info.kind == H5Q_GROUP ? "group" : "datatype");
}

h5q_object *h5q_open_object(h5q_file *file, const char *path, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_file *awake = h5q_wake_file(file, err);
    h5q_object *object = awake ? h5q_load_path(awake, NULL, path, NULL, err) : NULL;
    h5q_release_file(awake);
    return object;
}

bool h5q_check_is_not_deleted(const h5q_file *file, uint64_t address, h5q_error *err) {
    h5q_reading reading;
    if (!h5q_begin_reading(&file->space, &reading, err)) return false;
    if (reading.hooks && reading.hooks->is_deleted(reading.hooks, address))
        h5q_set_error(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "the object has been deleted");
    h5q_end_reading(&reading);
    return h5q_ok(err);
}

h5q_object *h5q_open_address(h5q_file *file, uint64_t address, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_file *awake = h5q_check_is_not_deleted(file, address, err) ? h5q_wake_file(file, err) : NULL;
    if (!awake) return NULL;
    h5q_object *object = NULL;
    h5q_tries tries = h5q_first_try(&awake->space);
    do {
        h5q_close_object(object);
        object = h5q_load_object(awake, address, NULL, err);
    } while (h5q_try_again(&tries, err));
    h5q_release_file(awake);
    return object;
}

h5q_object *h5q_retain_object(const h5q_object *object) {
    h5q_object *shared = (h5q_object *)object;
    atomic_fetch_add(&shared->other_handles, 1);
    return shared;
}

void h5q_close_object(h5q_object *object) {
    if (!object || atomic_fetch_sub(&object->other_handles, 1) > 0) return;
    const h5q_derivation *derivation = object->array.derivation;
    if (derivation && derivation->release) derivation->release(derivation->context);
    if (object->edited) object->array.space->editor->detach(object->array.space->editor, object);
    h5q_release_kept(&object->array);
    h5q_release_file(object->info.file);
    h5q_arena_free(&object->arena);
    free(object);
}

void h5q_take_snapshot(const h5q_object *object, h5q_snapshot *snapshot) {
    const h5q_info *info = &object->info;
    h5q_lock_facts(&info->file->space);
    snapshot->shape = info->shape ? *info->shape : (h5q_shape){.is_null = true};
    for (unsigned d = 0; d < snapshot->shape.rank; d++) snapshot->dims[d] = info->shape->dims[d];
    snapshot->shape.dims = snapshot->dims;
    snapshot->storage_offset = info->storage ? info->storage->offset : H5Q_NO_ADDRESS;
    snapshot->storage_size = info->storage ? info->storage->size : 0;
    snapshot->link_count = info->link_count;
    snapshot->file_size = info->file->space.info.size;
    h5q_unlock_facts(&info->file->space);
}

bool h5q_is_same_shape(const h5q_shape *a, const h5q_shape *b) {
    bool is_same = a->is_null == b->is_null && a->rank == b->rank;
    for (unsigned d = 0; is_same && d < a->rank; d++) is_same = a->dims[d] == b->dims[d];
    return is_same;
}

const h5q_info *h5q_describe(const h5q_object *object) {
    return &object->info;
}
