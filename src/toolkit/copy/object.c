/* Copying one object: its header, its attributes and its values. */
#include "core/format/dataset_rules.h"
#include "core/format/entries.h"
#include "toolkit/copy/copier.h"
#include "toolkit/copy/data_frames.h"
#include "toolkit/copy/dimension_scales.h"
#include "toolkit/copy/link_choice.h"

#include <assert.h>
#include <stdlib.h>

/* The type of a dataset or attribute as the writer takes it: a committed type's address becomes an id. */
static bool name_type(h5q_copier *copier, const h5q_info *info, h5q_type *type, h5q_error *err) {
    *type = *info->type;
    if (type->address == H5Q_NO_ADDRESS) return true;
    if (copier->output.edit) h5q_want_added(copier, info->file, type->address, err);
    type->address = h5q_id_of(copier, info->file, type->address, err);
    return h5q_ok(err);
}

/* Only once the writer has taken the user of a committed type does anything lead to that. */
static bool want_type(h5q_copier *copier, const h5q_info *info, h5q_error *err) {
    uint64_t address = info->type->address;
    return address == H5Q_NO_ADDRESS || h5q_want_object(copier, info->file, address, NULL, err);
}

/* ---- Attributes ---- */

static bool add_attribute(h5q_copier *copier, const h5q_copy_place *place, const h5q_shape *shape,
                          const void *values, h5q_error *err) {
    const h5q_object *attribute = place->object;
    h5q_type type;
    if (!name_type(copier, &attribute->info, &type, err)) return false;
    h5q_retyping retyping = {0};
    if (copier->settings->makes_attributes_native && h5q_start_retyping(&retyping, attribute->info.type, err))
        values = h5q_retype(&retyping, values, shape->elements, err);
    h5q_new_attribute copy = {.size = sizeof copy,
                              .name = place->attribute,
                              .name_is_utf8 = attribute->name_is_utf8,
                              .type = retyping.plan ? retyping.type : &type,
                              .shape = shape,
                              .values = values};
    h5q_error fault;
    bool is_refused = h5q_ok(err) && h5q_output_attribute(copier->output, place->id, &copy, &fault) != H5Q_OK;
    h5q_end_retyping(&retyping);
    if (is_refused) return h5q_lose_to_writer(copier, place, H5Q_LOST_ATTRIBUTES, &fault, err);
    return h5q_ok(err) && want_type(copier, &attribute->info, err);
}

/* Strike the columns that are left out from the `count` raw `elements` of an AnnData column list. */
static bool drop_columns(const h5q_copier *copier, const h5q_object *owner, size_t element_size,
                         uint8_t *elements, uint64_t *count, h5q_error *err) {
    h5q_arena arena = {.budget = UINT64_MAX};
    h5q_data_frame frame;
    if (h5q_read_data_frame(owner, &arena, &frame, err) && frame.index) {
        assert(frame.column_count == *count);
        *count = 0;
        for (size_t i = 0; i < frame.column_count; i++)
            if (h5q_choice_keeps_link(copier->settings->choice, owner, frame.columns[i]))
                memmove(elements + (*count)++ * element_size, elements + i * element_size, element_size);
    }
    h5q_arena_free(&arena);
    return h5q_ok(err);
}

static bool copy_attribute(h5q_copier *copier, const h5q_object *owner, const h5q_copy_place *place,
                           h5q_error *err) {
    const h5q_array *array = &place->object->array;
    bool lists_columns =
        copier->settings->choice && array->shape.rank == 1 && strcmp(place->attribute, H5Q_COLUMN_LIST) == 0;
    if (!array->type->indirect && !lists_columns)
        return add_attribute(copier, place, &array->shape, array->layout.compact, err);

    uint8_t *elements = h5q_buffer_reserve(&copier->elements, array->storage.size, err);
    if (!elements) return false;
    if (array->storage.size) memcpy(elements, array->layout.compact, array->storage.size);
    h5q_shape shape = array->shape;
    uint64_t count = shape.elements;
    if (lists_columns && !drop_columns(copier, owner, array->type->size, elements, &count, err)) return false;
    if (h5q_detach_left_out(copier, place, elements, &count) && count == 0) return true;
    if (count < shape.elements) shape.dims = shape.max_dims = &count;

    /* An attribute has no way to say which of its elements are lost, so it is copied whole or not at all. */
    uint8_t *lost = h5q_alloc_zeroed(count, sizeof *lost, err);
    if (lost && h5q_translate_elements(copier, place, elements, count, lost, err) && !memchr(lost, 1, count))
        add_attribute(copier, place, &shape, elements, err);
    free(lost);
    return h5q_ok(err);
}

/* Where the order of creation is not tracked, the stored order stands in for it, as it does for netCDF. */
static bool copy_attributes(h5q_copier *copier, const h5q_copy_place *owner, h5q_error *err) {
    const h5q_copy_settings *settings = copier->settings;
    h5q_order order = owner->object->header.tracks_attribute_order ? H5Q_BY_CREATION : H5Q_AS_STORED;
    h5q_error cause;
    h5q_list *list = h5q_list_attributes(owner->object, order, &cause);
    if (!list) return h5q_lose(copier, owner, H5Q_LOST_ATTRIBUTES, &cause, err);
    for (size_t i = 0; h5q_list_loss(list, i) && h5q_ok(err); i++)
        h5q_lose(copier, owner, H5Q_LOST_ATTRIBUTES, h5q_list_loss(list, i), err);

    for (size_t i = 0; i < h5q_list_count(list) && h5q_ok(err); i++) {
        const char *name = h5q_list_entry(list, i)->name;
        if (settings->keeps_attribute && !settings->keeps_attribute(settings->context, owner->id, name))
            continue;
        if (h5q_cut_voids_attribute(h5q_cut_in(copier, owner->object), name)) continue;
        h5q_object *attribute = h5q_list_open(list, i, &cause);
        h5q_copy_place place = {owner->path, name, attribute, owner->id};
        if (attribute)
            copy_attribute(copier, owner->object, &place, err);
        else
            h5q_lose(copier, &place, H5Q_LOST_ATTRIBUTES, &cause, err);
        h5q_close_object(attribute);
    }
    h5q_close_list(list);
    return h5q_ok(err);
}

/* ---- The header ---- */

static h5q_list_settings settings_of(bool tracks_order, bool indexes_order, h5q_phase_limits limits) {
    return (h5q_list_settings){.tracks_order = tracks_order,
                               .indexes_order = indexes_order,
                               .has_limits = true,
                               .most_compact = limits.most_compact,
                               .fewest_dense = limits.fewest_dense};
}

/* All but the type and the storage. */
static h5q_new_object describe_object(const h5q_copy_place *place) {
    const h5q_object *object = place->object;
    const h5q_header *header = &object->header;
    h5q_new_object copy = {.size = sizeof copy,
                           .id = place->id,
                           .kind = object->info.kind,
                           .shape = object->info.shape,
                           .comment = object->info.comment,
                           .attributes =
                               settings_of(header->tracks_attribute_order, header->indexes_attribute_order,
                                           header->attribute_limits),
                           .access_time = header->times.access,
                           .modification_time = header->times.modification,
                           .change_time = header->times.change,
                           .birth_time = header->times.birth};
    /* libhdf5 gives the one time of a version 1 header as the time of change. */
    if (header->version == 1) copy.change_time = copy.modification_time;

    /* A fault in the link information is met again when the links are listed. */
    h5q_entries_info links;
    h5q_error ignored;
    if (copy.kind == H5Q_GROUP &&
        h5q_read_entries_info(header, H5Q_MESSAGE_LINK, &links, h5q_clear(&ignored)))
        copy.links = settings_of(links.tracks_order, links.indexes_order, object->group_info.link_limits);
    return copy;
}

static bool refuse(h5q_copier *copier, const h5q_copy_place *place, const h5q_error *cause, h5q_error *err) {
    return h5q_lose(copier, place, H5Q_LOST_OBJECT, cause, err) &&
           h5q_map_put(&copier->states, 0, place->id, H5Q_REFUSED, err);
}

/* `storage` is NULL unless it is a dataset. */
static bool add_object(h5q_copier *copier, const h5q_copy_place *place, const h5q_storage *storage,
                       h5q_error *err) {
    const h5q_info *info = &place->object->info;
    assert(info->type || !storage);
    h5q_new_object copy = describe_object(place);
    h5q_type type;
    if (info->type) {
        if (!name_type(copier, info, &type, err)) return false;
        copy.type = storage && copier->retyping.plan ? copier->retyping.type : &type;
    }
    const h5q_cut *cut = h5q_cut_in(copier, place->object);
    if (cut) copy.shape = &cut->shape;
    /* Some writers give a maximum shape to a dataset that cannot grow. It has no effect, so it is dropped. */
    h5q_shape fixed;
    if (storage && !h5q_storage_can_grow(storage)) {
        fixed = *copy.shape;
        fixed.max_dims = NULL;
        copy.shape = &fixed;
    }
    copy.storage = storage;
    copy.keeps_filter_values = storage && h5q_keeps_chunks(copier, info, storage);

    h5q_error fault, cause;
    if (h5q_output_object(copier->output, &copy, &fault) != H5Q_OK) {
        h5q_blame_writer(&fault, h5q_clear(&cause), err);
        return refuse(copier, place, &cause, err);
    }
    return h5q_map_put(&copier->states, 0, place->id, H5Q_ADDED, err) &&
           (!storage || want_type(copier, info, err));
}

/* The type stays where the values lie outside the file, or cannot be filtered again. */
static bool make_native(h5q_copier *copier, const h5q_info *dataset, h5q_storage *storage, h5q_error *err) {
    h5q_end_retyping(&copier->retyping);
    h5q_error ignored;
    if (storage->layout == H5Q_VIRTUAL || storage->external_count ||
        !h5q_check_encoders(storage, h5q_clear(&ignored)))
        return true;
    if (h5q_start_retyping(&copier->retyping, dataset->type, err))
        storage->fill = h5q_retype(&copier->retyping, storage->fill, 1, err);
    return h5q_ok(err);
}

/* Adding the target of a reference in the fill value may come here again, so that value is dealt with first,
 * and in memory of its own. */
static bool add_dataset(h5q_copier *copier, const h5q_copy_place *place, h5q_storage *storage,
                        uint64_t *chunk_dims, h5q_error *err) {
    const h5q_copy_settings *settings = copier->settings;
    h5q_error cause;
    if (!h5q_plan_storage(copier, place->object, storage, chunk_dims, h5q_clear(&cause)))
        return refuse(copier, place, &cause, err);
    if (h5q_state_of(copier, place->id) == H5Q_ADDED) return true;

    const h5q_type *type = place->object->info.type;
    void *fill = type->indirect && storage->fill ? h5q_alloc(type->size, err) : NULL;
    if (fill) h5q_translate_elements(copier, place, memcpy(fill, storage->fill, type->size), 1, NULL, err);
    h5q_arena_free(&copier->names);
    if (h5q_ok(err) && h5q_rename_files_of(copier, storage, err) &&
        h5q_may_go_on(
            !settings->choose_storage || settings->choose_storage(settings->context, place, storage), err)) {
        h5q_storage translated = *storage;
        if (fill) translated.fill = fill;
        if (!settings->makes_datasets_native || make_native(copier, &place->object->info, &translated, err))
            add_object(copier, place, &translated, err);
    }
    free(fill);
    return h5q_ok(err);
}

/* Unless that has been done. `storage` is set for a dataset. */
static bool add_any(h5q_copier *copier, const h5q_copy_place *place, h5q_storage *storage,
                    uint64_t *chunk_dims, h5q_error *err) {
    if (place->object->info.kind == H5Q_DATASET) return add_dataset(copier, place, storage, chunk_dims, err);
    return h5q_state_of(copier, place->id) == H5Q_ADDED || add_object(copier, place, NULL, err);
}

bool h5q_want_added(h5q_copier *copier, h5q_file *file, uint64_t address, h5q_error *err) {
    enum { DEEPEST = 16 };
    uint64_t id = h5q_want_object(copier, file, address, NULL, err);
    if (!id || h5q_state_of(copier, id) != H5Q_WANTED) return id;
    if (copier->depth_ahead == DEEPEST)
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "fill values refer to one another's datasets");
    h5q_object *object = h5q_open_address(file, address, err);
    if (!object) return false;
    h5q_storage storage;
    uint64_t chunk_dims[H5Q_MAX_RANK];
    copier->depth_ahead++;
    add_any(copier, &(h5q_copy_place){.path = "an object that it refers to", .object = object, .id = id},
            &storage, chunk_dims, err);
    copier->depth_ahead--;
    h5q_close_object(object);
    return h5q_ok(err);
}

bool h5q_copy_contents(h5q_copier *copier, const h5q_copy_place *place, h5q_error *err) {
    const h5q_copy_settings *settings = copier->settings;
    bool is_dataset = place->object->info.kind == H5Q_DATASET;
    h5q_storage storage;
    uint64_t chunk_dims[H5Q_MAX_RANK];
    if (!add_any(copier, place, &storage, chunk_dims, err) || h5q_state_of(copier, place->id) != H5Q_ADDED ||
        !h5q_map_put(&copier->states, 0, place->id, H5Q_COPIED, err))
        return h5q_ok(err);

    bool has_values = false;
    if (!copy_attributes(copier, place, err) ||
        (settings->added && !h5q_may_go_on(settings->added(settings->context, place, &has_values), err)))
        return false;
    return !is_dataset || has_values || h5q_copy_values(copier, place, &storage, err);
}
