#include "toolkit/copy/edit_output.h"

#include "core/write/types.h"

#include <assert.h>
#include <stdlib.h>

typedef struct {
    uint64_t group, target; /* ids */
    const char *name;
} waiting_link;

struct h5q_edit_output {
    h5q_file *file;
    h5q_map addresses; /* from an id to its address plus one, since a map holds no zero */
    h5q_map adopted;   /* of ids */
    h5q_map handles;   /* from an id to its open object, which keeps one that has no link from deletion */
    h5q_vector waiting_links;

    h5q_arena arena; /* the names of those links, and the types */
    h5q_map types;
    h5q_image scratch;

    /* An element that points elsewhere holds a 32-bit position in `held`, counted from 1, as the smallest of
     * them has no room for a pointer. */
    h5q_vector held; /* of h5q_sequence: a string's bytes, a sequence's raw items, or one h5q_reference */
    h5q_arena values;
};

h5q_edit_output *h5q_open_edit_output(h5q_file *file, h5q_error *err) {
    h5q_edit_output *output = h5q_alloc(sizeof *output, err);
    if (output)
        *output = (h5q_edit_output){.file = file, .arena.budget = UINT64_MAX, .values.budget = UINT64_MAX};
    return output;
}

void h5q_close_edit_output(h5q_edit_output *output) {
    if (!output) return;
    uint64_t major, id;
    for (size_t position = 0; h5q_map_next(&output->handles, &position, &major, &id);)
        h5q_close_object(h5q_map_pointer(&output->handles, 0, id));
    h5q_map_free(&output->handles);
    h5q_map_free(&output->addresses);
    h5q_map_free(&output->adopted);
    h5q_map_free(&output->types);
    h5q_vector_free(&output->waiting_links);
    h5q_vector_free(&output->held);
    h5q_free_image(&output->scratch);
    h5q_arena_free(&output->arena);
    h5q_arena_free(&output->values);
    free(output);
}

/* ---- Ids ---- */

bool h5q_adopt_in_output(h5q_edit_output *output, uint64_t id, uint64_t address, h5q_error *err) {
    return h5q_map_put(&output->addresses, 0, id, address + 1, err) &&
           h5q_map_put(&output->adopted, 0, id, 1, err);
}

uint64_t h5q_address_in_output(const h5q_edit_output *output, uint64_t id) {
    return h5q_map_get(&output->addresses, 0, id) - 1;
}

static const h5q_object *keep_open(h5q_edit_output *output, uint64_t id, h5q_object *object, h5q_error *err) {
    if (object && h5q_map_put(&output->handles, 0, id, (uintptr_t)object, err)) return object;
    h5q_close_object(object);
    return NULL;
}

static const h5q_object *object_of(h5q_edit_output *output, uint64_t id, h5q_error *err) {
    const h5q_object *object = h5q_map_pointer(&output->handles, 0, id);
    if (object) return object;
    assert(h5q_address_in_output(output, id) != H5Q_NO_ADDRESS);
    return keep_open(output, id, h5q_open_address(output->file, h5q_address_in_output(output, id), err), err);
}

/* ---- Elements that point elsewhere ---- */

static h5q_status hold(h5q_edit_output *output, h5q_sequence value, const h5q_type *type, void *element,
                       h5q_error *err) {
    uint32_t position = 0;
    if (h5q_require(err, type->size >= sizeof position, "a reference of two bytes cannot be copied") &&
        value.items && h5q_vector_add(&output->held, &value, sizeof value, err))
        position = (uint32_t)output->held.count;
    if (!h5q_ok(err)) return err->code;
    memset(element, 0, type->size);
    memcpy(element, &position, sizeof position);
    return H5Q_OK;
}

h5q_status h5q_edit_output_variable(h5q_edit_output *output, const h5q_type *type, const void *values,
                                    size_t count, void *element, h5q_error *err) {
    size_t item_size = type->type_class == H5Q_SEQUENCE ? type->base->size : 1;
    h5q_sequence value = {h5q_keep(&output->values, values, count * item_size, h5q_clear(err)), count};
    return hold(output, value, type, element, err);
}

static const h5q_region *keep_region(h5q_arena *arena, const h5q_region *region, h5q_error *err) {
    h5q_region *copy = h5q_keep(arena, region, sizeof *region, err);
    if (!copy) return NULL;
    size_t corners = region->kind == H5Q_REGION_BLOCKS ? 2 * region->count : region->count;
    copy->ranges = h5q_keep(arena, region->ranges, region->rank * sizeof *region->ranges, err);
    copy->coordinates = h5q_keep(arena, region->coordinates, corners * region->rank * sizeof(uint64_t), err);
    return copy;
}

h5q_status h5q_edit_output_reference(h5q_edit_output *output, const h5q_type *type,
                                     const h5q_reference *reference, void *element, h5q_error *err) {
    h5q_arena *arena = &output->values;
    h5q_clear(err);
    h5q_reference copy = {.address = reference->address,
                          .file = h5q_keep_string(arena, reference->file, err),
                          .attribute = h5q_keep_string(arena, reference->attribute, err),
                          .region = keep_region(arena, reference->region, err)};
    if (!copy.file && copy.address != H5Q_NO_ADDRESS) {
        copy.address = h5q_address_in_output(output, copy.address);
        assert(copy.address != H5Q_NO_ADDRESS);
    }
    return hold(output, (h5q_sequence){h5q_keep(arena, &copy, sizeof copy, err), 1}, type, element, err);
}

static const uint8_t *unpack(h5q_edit_output *output, const h5q_type *from, const h5q_type *to,
                             const uint8_t *in, size_t count, h5q_error *err);

/* Lay one element out as h5q_source describes, with pointers in place of positions. */
static void unpack_element(h5q_edit_output *output, const h5q_type *from, const h5q_type *to,
                           const uint8_t *in, uint8_t *out, h5q_error *err) {
    if (!to->indirect) {
        memcpy(out, in, to->size);
    } else if (to->type_class == H5Q_COMPOUND) {
        for (size_t i = 0; i < to->member_count; i++) {
            const h5q_member *source = &from->members[i], *target = &to->members[i];
            unpack_element(output, source->type, target->type, in + source->offset, out + target->offset,
                           err);
        }
    } else if (to->type_class == H5Q_ARRAY) {
        for (size_t i = 0; i < to->size / to->base->size; i++)
            unpack_element(output, from->base, to->base, in + i * from->base->size, out + i * to->base->size,
                           err);
    } else {
        uint32_t position = 0;
        memcpy(&position, in, h5q_min(sizeof position, from->size));
        if (position == 0) return;
        assert(position <= output->held.count);
        h5q_sequence value = ((const h5q_sequence *)output->held.items)[position - 1];
        if (to->type_class == H5Q_SEQUENCE)
            value.items = unpack(output, from->base, to->base, value.items, value.count, err);
        if (to->type_class == H5Q_STRING)
            memcpy(out, &(h5q_text){value.items, value.count}, sizeof(h5q_text));
        else
            memcpy(out, &value, to->type_class == H5Q_SEQUENCE ? sizeof value : sizeof value.items);
    }
}

static const uint8_t *unpack(h5q_edit_output *output, const h5q_type *from, const h5q_type *to,
                             const uint8_t *in, size_t count, h5q_error *err) {
    if (!in || !to->indirect) return in;
    uint8_t *out = h5q_arena_array(&output->values, count, to->size, err);
    for (size_t i = 0; out && i < count; i++)
        unpack_element(output, from, to, in + i * from->size, out + i * to->size, err);
    return out;
}

/* Raw elements as the editor takes them. `type` is room for the type that they then have. */
static bool make_source(h5q_edit_output *output, const h5q_type *given, const void *values, uint64_t count,
                        h5q_type *type, h5q_source *source, h5q_error *err) {
    *type = *given;
    if (given->indirect) {
        output->scratch.err = err;
        const h5q_declared_type *declared =
            h5q_declare_type((h5q_workspace){&output->arena, &output->scratch}, &output->types, given, err);
        if (!declared) return false;
        *type = *declared->stored;
    }
    type->address = h5q_address_in_output(output, given->address);
    *source = (h5q_source){.size = sizeof *source,
                           .type = given->indirect ? type : NULL,
                           .buffer = unpack(output, given, type, values, count, err),
                           .buffer_size = count * type->size};
    return h5q_ok(err);
}

static h5q_status drop_held_values(h5q_edit_output *output, const h5q_error *err) {
    output->held.count = 0;
    h5q_arena_free(&output->values);
    return err->code;
}

/* ---- Objects, links and attributes ---- */

h5q_status h5q_edit_output_object(h5q_edit_output *output, const h5q_new_object *object, h5q_error *err) {
    h5q_clear(err);
    if (h5q_map_get(&output->adopted, 0, object->id)) return H5Q_OK;
    h5q_new_object copy = *object;
    h5q_storage storage = object->storage ? *object->storage : (h5q_storage){0};
    h5q_type type;
    h5q_source fill;
    if (object->type) {
        if (!make_source(output, object->type, storage.fill, 1, &type, &fill, err)) return err->code;
        copy.type = &type;
        storage.fill = fill.buffer;
    }
    if (object->storage) copy.storage = &storage;
    const h5q_object *made =
        keep_open(output, object->id, h5q_make_object(h5q_root(output->file), NULL, &copy, err), err);
    if (made) h5q_map_put(&output->addresses, 0, object->id, h5q_describe(made)->address + 1, err);
    return err->code;
}

static bool has_hard_link(const h5q_object *group, const h5q_entry *link) {
    h5q_list *found = h5q_find_link(group, link->name, NULL);
    const h5q_entry *entry = found ? h5q_list_entry(found, 0) : NULL;
    bool is_same = entry && entry->link == H5Q_HARD_LINK && entry->address == link->address;
    h5q_close_list(found);
    return is_same;
}

h5q_status h5q_edit_output_link(h5q_edit_output *output, uint64_t group, const h5q_new_link *link,
                                h5q_error *err) {
    h5q_entry entry = *link->entry;
    h5q_new_link copy = *link;
    copy.entry = &entry;
    const h5q_object *parent = object_of(output, group, h5q_clear(err));
    /* The editor would take the name for a path. */
    if (!parent || !h5q_require(err, !strchr(entry.name, '/'), "a link's name holds a slash"))
        return err->code;
    if (entry.link != H5Q_HARD_LINK) return h5q_make_link(parent, &copy, err);

    uint64_t id = entry.address;
    entry.address = h5q_address_in_output(output, id);
    if (entry.address == H5Q_NO_ADDRESS) {
        waiting_link waiting = {group, id, h5q_keep_string(&output->arena, entry.name, err)};
        if (waiting.name) h5q_vector_add(&output->waiting_links, &waiting, sizeof waiting, err);
        return err->code;
    }
    if (h5q_map_get(&output->adopted, 0, id) && has_hard_link(parent, &entry)) return H5Q_OK;
    if (h5q_make_link(parent, &copy, err) != H5Q_OK) return err->code;

    /* A dataset is linked once it is complete, and a group before its members are added. */
    h5q_object *target = h5q_map_pointer(&output->handles, 0, id);
    if (target && h5q_describe(target)->kind != H5Q_GROUP) {
        h5q_map_remove(&output->handles, 0, id);
        h5q_close_object(target);
    }
    return H5Q_OK;
}

bool h5q_make_waiting_links(h5q_edit_output *output, h5q_error *err) {
    for (size_t i = 0; i < output->waiting_links.count && h5q_ok(err); i++) {
        waiting_link waiting = ((const waiting_link *)output->waiting_links.items)[i];
        assert(h5q_address_in_output(output, waiting.target) != H5Q_NO_ADDRESS);
        h5q_entry entry = {.name = waiting.name, .address = waiting.target};
        h5q_edit_output_link(output, waiting.group,
                             &(h5q_new_link){.size = sizeof(h5q_new_link), .entry = &entry}, err);
    }
    output->waiting_links.count = 0;
    return h5q_ok(err);
}

h5q_status h5q_edit_output_attribute(h5q_edit_output *output, uint64_t owner,
                                     const h5q_new_attribute *attribute, h5q_error *err) {
    const h5q_object *object = object_of(output, owner, h5q_clear(err));
    const h5q_shape *shape = attribute->shape;
    uint64_t count = shape->is_null ? 0 : h5q_product(shape->dims, shape->rank);
    h5q_type type;
    h5q_source source;
    if (object && make_source(output, attribute->type, attribute->values, count, &type, &source, err))
        h5q_set_attribute(object, attribute->name, &type, shape, source.buffer ? &source : NULL, err);
    return drop_held_values(output, err);
}

/* ---- Values ---- */

h5q_status h5q_edit_output_box(h5q_edit_output *output, uint64_t dataset, const h5q_type *type,
                               const uint64_t *start, const uint64_t *dims, const void *values,
                               h5q_error *err) {
    const h5q_object *object = object_of(output, dataset, h5q_clear(err));
    if (!object) return err->code;
    unsigned rank = h5q_describe(object)->shape->rank;
    h5q_axis axes[H5Q_MAX_RANK];
    for (unsigned d = 0; d < rank; d++)
        axes[d] = (h5q_axis){.range = {.start = start[d], .stride = 1, .count = dims[d], .block = 1}};
    h5q_selection box = {.size = sizeof box, .axes = rank ? axes : NULL};
    h5q_type memory_type;
    h5q_source source;
    if (make_source(output, type, values, h5q_product(dims, rank), &memory_type, &source, err))
        h5q_write_from(object, &box, &source, err);
    return drop_held_values(output, err);
}

h5q_status h5q_edit_output_chunk(h5q_edit_output *output, uint64_t dataset, const h5q_chunk *chunk,
                                 const void *bytes, h5q_error *err) {
    const h5q_object *object = object_of(output, dataset, h5q_clear(err));
    return object ? h5q_store_chunk(object, chunk, bytes, err) : err->code;
}
