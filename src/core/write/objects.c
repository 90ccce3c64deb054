/* The calls that add objects, links and attributes. Each checks everything before it changes anything. */
#include "core/base/checksum.h"
#include "core/model/options.h"
#include "core/write/dataset.h"
#include "core/write/declare.h"

#include <inttypes.h>

enum { MOST_TRACKED_ATTRIBUTES = UINT16_MAX };

static bool use_type(h5q_writer *writer, const h5q_type *type, h5q_type_use *use, h5q_error *err) {
    *use = (h5q_type_use){.type = h5q_declare_type(h5q_workspace_of(writer), &writer->types, type, err)};
    if (use->type && type->address != 0 && type->address != H5Q_NO_ADDRESS)
        use->committed = h5q_name_object(writer, type->address, err);
    return h5q_ok(err);
}

static void count_use(const h5q_type_use *use) {
    if (use->committed) use->committed->link_count++;
}

/* ---- Objects ---- */

static bool add_object(h5q_writer *writer, const h5q_new_object *given, h5q_error *err) {
    h5q_pending_object *slot = h5q_name_object(writer, given->id, err);
    if (!slot) return false;
    if (slot->is_added)
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "an object with id %" PRIu64 " was added already",
                        given->id);
    h5q_require(err, given->kind <= H5Q_DATATYPE, "an object is a group, a dataset or a datatype");
    h5q_require(err, !given->comment || strlen(given->comment) < H5Q_LARGEST_MESSAGE,
                "a comment is longer than 65534 bytes");

    h5q_pending_object object = *slot;
    object.is_added = true;
    object.kind = given->kind;
    object.comment = h5q_keep_string(&writer->arena, given->comment, err);
    object.times =
        (h5q_times){given->access_time, given->modification_time, given->change_time, given->birth_time};
    object.links.settings = given->links;
    object.attributes.settings = given->attributes;
    h5q_complete_list_settings(&object.links.settings, err);
    h5q_complete_list_settings(&object.attributes.settings, err);
    if (!h5q_ok(err) || (given->kind != H5Q_GROUP && !use_type(writer, given->type, &object.use, err)))
        return false;
    if (given->kind == H5Q_DATATYPE) object.use.committed = NULL; /* the reader gives it its own address */
    if (given->kind == H5Q_DATASET)
        object.dataset = h5q_add_pending_dataset(writer, given, object.use.type, err);
    if (!h5q_ok(err)) return false;

    *slot = object;
    count_use(&slot->use);
    if (given->kind == H5Q_GROUP && !writer->root) {
        writer->root = slot;
        slot->link_count++; /* the superblock's */
    }
    return true;
}

h5q_status h5q_add_object(h5q_writer *writer, const h5q_new_object *object, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_new_object full;
    if (h5q_begin_call(writer, err) && h5q_copy_sized(object, &full, sizeof full, err))
        add_object(writer, &full, err);
    return h5q_end_call(writer, err);
}

/* ---- Lists ---- */

/* Set `hash` to the free key under which the name goes in the writer's `names`. */
static bool check_name_is_new(const h5q_writer *writer, const h5q_pending_list *list, const char *name,
                              const char *what, uint64_t *hash, h5q_error *err) {
    for (*hash = h5q_lookup3(name, strlen(name));; ++*hash) {
        const h5q_pending_entry *other = h5q_map_pointer(&writer->names, (uintptr_t)list, *hash);
        if (!other) return true;
        if (strcmp(other->name, name) == 0)
            return h5q_fail_because(err, H5Q_INVALID, H5Q_CAUSE_NAME_TAKEN,
                                    "there is already %s named \"%.200s\"", what, name);
    }
}

static bool append_entry(h5q_writer *writer, h5q_pending_list *list, uint64_t hash, h5q_pending_entry *entry,
                         h5q_error *err) {
    if (!h5q_ok(err) || !h5q_map_put(&writer->names, (uintptr_t)list, hash, (uintptr_t)entry, err))
        return false;
    *(list->last ? &list->last->next : &list->first) = entry;
    list->last = entry;
    list->count++;
    return true;
}

/* ---- Links ---- */

static bool add_link(h5q_writer *writer, h5q_pending_object *group, const h5q_new_link *given,
                     h5q_error *err) {
    const h5q_entry *entry = given->entry;
    uint64_t hash;
    h5q_link_message message;
    if (!h5q_require(err, !group->is_added || group->kind == H5Q_GROUP, "only a group has links") ||
        !h5q_declare_link(h5q_workspace_of(writer), given, &message, err) ||
        !check_name_is_new(writer, &group->links, entry->name, "a link", &hash, err))
        return false;

    h5q_pending_object *target =
        entry->link == H5Q_HARD_LINK ? h5q_name_object(writer, entry->address, err) : NULL;
    h5q_pending_link link = {.entry.name = message.entry.name, .target = target, .message = message};
    if (!append_entry(writer, &group->links, hash, h5q_keep(&writer->arena, &link, sizeof link, err), err))
        return false;
    if (target) target->link_count++;
    return true;
}

h5q_status h5q_add_link(h5q_writer *writer, uint64_t group, const h5q_new_link *link, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_new_link full;
    if (h5q_begin_call(writer, err) && h5q_copy_sized(link, &full, sizeof full, err)) {
        h5q_pending_object *object = h5q_name_object(writer, group, err);
        if (object) add_link(writer, object, &full, err);
    }
    return h5q_end_call(writer, err);
}

/* ---- Attributes ---- */

static bool add_attribute(h5q_writer *writer, h5q_pending_list *list, const h5q_new_attribute *given,
                          h5q_error *err) {
    h5q_pending_attribute attribute = {.name_is_utf8 = given->name_is_utf8};
    uint64_t hash;
    if (!h5q_require(err, given->name && given->name[0], "an attribute needs a name") ||
        !h5q_require(err, strlen(given->name) < UINT16_MAX,
                     "an attribute's name is longer than 65534 bytes") ||
        !h5q_require(err, !list->settings.tracks_order || list->count < MOST_TRACKED_ATTRIBUTES,
                     "an object that tracks their order has at most 65535 attributes") ||
        !check_name_is_new(writer, list, given->name, "an attribute", &hash, err) ||
        !use_type(writer, given->type, &attribute.use, err) ||
        !h5q_declare_shape(&writer->arena, given->shape, &attribute.shape, err))
        return false;
    const h5q_declared_type *type = attribute.use.type;
    if (!h5q_require(err, h5q_mul(attribute.shape.elements, type->stored->size) <= UINT32_MAX,
                     "an attribute must be smaller than 4 GiB"))
        return false;

    size_t size = attribute.shape.elements * type->given->size;
    attribute.values = h5q_spool_reserve(&writer->held, size);
    if (given->values) h5q_spool_write(&writer->held, attribute.values, given->values, size, err);
    attribute.entry.name = h5q_keep_string(&writer->arena, given->name, err);
    if (!append_entry(writer, list, hash, h5q_keep(&writer->arena, &attribute, sizeof attribute, err), err))
        return false;
    count_use(&attribute.use);
    return true;
}

h5q_status h5q_add_attribute(h5q_writer *writer, uint64_t owner, const h5q_new_attribute *attribute,
                             h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_new_attribute full;
    if (h5q_begin_call(writer, err) && h5q_copy_sized(attribute, &full, sizeof full, err)) {
        h5q_pending_object *object = h5q_name_object(writer, owner, err);
        if (object) add_attribute(writer, &object->attributes, &full, err);
    }
    return h5q_end_call(writer, err);
}
