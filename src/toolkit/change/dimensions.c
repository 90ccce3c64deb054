#include "toolkit/change/dimensions.h"

#include "core/base/checked.h"
#include "core/model/has_attribute.h"
#include "core/model/path_names.h"
#include "core/model/walk.h"
#include "h5quill_edit.h"

#include <stddef.h>
#include <stdlib.h>

#define USER_LIST "REFERENCE_LIST"
#define DIMENSION_ID "_Netcdf4Dimid"
#define DIMENSION_IDS "_Netcdf4Coordinates"

/* ---- The table ---- */

typedef struct {
    h5q_dimension_table *table;
    h5q_heap *heap;
    h5q_map seen;
    h5q_error *err;
} table_reader;

static h5q_walk_choice add_to_table(void *context, const h5q_visit *visit) {
    table_reader *r = context;
    h5q_dimension_table *table = r->table;
    const h5q_info *info = visit->object ? h5q_describe(visit->object) : NULL;
    if (!h5q_ok(r->err)) return H5Q_WALK_STOP;
    if (!info || !h5q_map_add(&r->seen, 0, info->address, r->err)) return H5Q_WALK_PAST;
    if (info->kind != H5Q_DATASET) return H5Q_WALK_INTO;

    /* Records that are damaged say nothing, and no change here makes them worse. */
    h5q_error cause;
    h5q_scaled_dataset dataset = {.address = info->address, .rank = info->shape->rank};
    netcdf_records *records = &dataset.records;
    h5q_netcdf_read_records(visit->object, r->heap, &table->arena, records, h5q_clear(&cause));
    if (cause.code == H5Q_NOMEM) *r->err = cause;
    if (!records->is_scale && !records->scale_addresses) return H5Q_WALK_PAST;
    table->is_netcdf |= netcdf_marks_dataset(records);
    dataset.path = h5q_arena_copy(&table->arena, visit->escaped_path, strlen(visit->escaped_path), r->err);
    if (h5q_ok(r->err) && h5q_vector_add(&table->datasets, &dataset, sizeof dataset, r->err))
        h5q_map_put(&table->positions, 0, info->address, table->datasets.count, r->err);
    return H5Q_WALK_PAST;
}

bool h5q_read_dimension_table(h5q_file *file, const char *path, h5q_dimension_table *table, h5q_error *err) {
    *table = (h5q_dimension_table){.file = file, .arena.budget = UINT64_MAX};
    table_reader reader = {.table = table, .heap = h5q_open_heap(file, err), .err = err};
    h5q_object *root = reader.heap ? h5q_open_object(file, "/", err) : NULL;
    h5q_object *top = root ? h5q_open_object(file, path, NULL) : NULL;
    if (top && h5q_describe(top)->file == file) {
        table->is_netcdf = h5q_netcdf_marks_root(root);
        h5q_walk(&(h5q_walker){.enter = add_to_table, .context = &reader, .order = H5Q_BY_CREATION}, top,
                 path);
    }
    h5q_close_object(top);
    h5q_close_object(root);
    h5q_close_heap(reader.heap);
    h5q_map_free(&reader.seen);
    return h5q_ok(err);
}

void h5q_free_dimension_table(h5q_dimension_table *table) {
    h5q_vector_free(&table->datasets);
    h5q_map_free(&table->positions);
    h5q_arena_free(&table->arena);
}

h5q_scaled_dataset *h5q_find_scaled(const h5q_dimension_table *table, uint64_t address) {
    uint64_t position = h5q_map_get(&table->positions, 0, address);
    return position ? h5q_scaled_at(table, position - 1) : NULL;
}

/* A scale cannot have scales, so a coordinate variable of several dimensions has only their numbers. */
uint64_t h5q_axis_scale(const h5q_dimension_table *table, const h5q_scaled_dataset *dataset, unsigned axis) {
    const netcdf_records *records = &dataset->records;
    if (records->scale_addresses) return records->scale_addresses[axis];
    if (axis == 0) return dataset->address;
    for (size_t i = 0; records->dimension_ids && i < table->datasets.count; i++) {
        const h5q_scaled_dataset *scale = h5q_scaled_at(table, i);
        if (scale->records.is_scale && scale->records.dimension_id == records->dimension_ids[axis])
            return scale->address;
    }
    return H5Q_NO_ADDRESS;
}

bool h5q_is_dimension_record(const h5q_object *owner, const char *name) {
    if (h5q_describe(owner)->kind != H5Q_DATASET) return false;
    if (strcmp(name, "DIMENSION_LIST") == 0 || strcmp(name, USER_LIST) == 0 ||
        strcmp(name, DIMENSION_ID) == 0 || strcmp(name, DIMENSION_IDS) == 0)
        return true;
    bool is_netcdf_scale = h5q_has_attribute(owner, DIMENSION_ID);
    return (strcmp(name, "NAME") == 0 && is_netcdf_scale) ||
           (strcmp(name, "CLASS") == 0 && (is_netcdf_scale || h5q_has_attribute(owner, USER_LIST)));
}

/* ---- What a variable sees ---- */

bool h5q_sees(const char *path, const char *other) {
    return strncmp(path, other, (size_t)(h5q_last_name(other) - other)) == 0;
}

bool h5q_check_dimensions_are_seen(const h5q_dimension_table *table, const h5q_map *changed, h5q_error *err) {
    for (size_t i = 0; table->is_netcdf && i < table->datasets.count; i++) {
        const h5q_scaled_dataset *user = h5q_scaled_at(table, i);
        for (unsigned axis = 0; axis < user->rank; axis++) {
            const h5q_scaled_dataset *scale = h5q_find_scaled(table, h5q_axis_scale(table, user, axis));
            if (scale && !h5q_sees(user->path, scale->path) &&
                (h5q_map_get(changed, 0, user->address) || h5q_map_get(changed, 0, scale->address)))
                return h5q_fail(
                    err, H5Q_INVALID, H5Q_NO_ADDRESS,
                    "%s: its dimension would be %s, but netCDF finds only those of a variable's own "
                    "group and the groups above it",
                    user->path, scale->path);
        }
    }
    return true;
}

/* ---- A scale's list of users ---- */

typedef struct {
    uint64_t address;
    uint32_t axis;
} scale_user;

/* Entries that cannot be read are left out. */
static bool read_users(const h5q_object *scale, h5q_vector *users, h5q_error *err) {
    h5q_object *list = h5q_open_attribute(scale, USER_LIST, NULL);
    const h5q_info *info = list ? h5q_describe(list) : NULL;
    const h5q_member *members = info && info->type->member_count == 2 ? info->type->members : NULL;
    bool is_list = members && info->type->type_class == H5Q_COMPOUND;
    size_t size = is_list ? info->shape->elements * info->type->size : 0;
    uint8_t *entries = size ? h5q_alloc(size, err) : NULL;
    h5q_heap *heap = entries ? h5q_open_heap(info->file, err) : NULL;
    if (heap) h5q_read(list, NULL, H5Q_RAW, entries, size, err);
    for (size_t at = 0; heap && at < size && h5q_ok(err); at += info->type->size) {
        const h5q_reference *dataset =
            h5q_fetch_reference(heap, list, members[0].type, entries + at + members[0].offset, NULL);
        scale_user user = {.address = dataset ? dataset->address : H5Q_NO_ADDRESS};
        if (user.address != H5Q_NO_ADDRESS && h5q_convert(members[1].type, entries + at + members[1].offset,
                                                          0, 1, H5Q_UINT32, &user.axis, NULL) == H5Q_OK)
            h5q_vector_add(users, &user, sizeof user, err);
    }
    h5q_close_heap(heap);
    free(entries);
    h5q_close_object(list);
    return h5q_ok(err);
}

/* A scale that has no users has no list. */
static bool store_users(const h5q_object *scale, const h5q_vector *users, h5q_error *err) {
    if (users->count == 0) return h5q_delete_attribute(scale, USER_LIST, err) == H5Q_OK;
    typedef struct {
        const h5q_reference *dataset;
        uint32_t dimension;
    } entry;
    h5q_type reference = h5q_reference_type(H5Q_OLD_OBJECT_REF);
    h5q_member members[] = {
        {.name = "dataset", .type = &reference, .offset = offsetof(entry, dataset)},
        {.name = "dimension", .type = h5q_type_of(H5Q_UINT32), .offset = offsetof(entry, dimension)}};
    h5q_type type = h5q_compound_type(sizeof(entry), members, 2);

    uint64_t count = users->count;
    entry *entries = h5q_alloc_zeroed(count, sizeof *entries, err);
    h5q_reference *references = entries ? h5q_alloc_zeroed(count, sizeof *references, err) : NULL;
    for (size_t i = 0; references && i < count; i++) {
        const scale_user *user = (const scale_user *)users->items + i;
        references[i].address = user->address;
        entries[i] = (entry){&references[i], user->axis};
    }
    h5q_source source = {
        .size = sizeof source, .type = &type, .buffer = entries, .buffer_size = count * sizeof *entries};
    if (references)
        h5q_set_attribute(scale, USER_LIST, &type, &(h5q_shape){.rank = 1, .dims = &count}, &source, err);
    free(references);
    free(entries);
    return h5q_ok(err);
}

static bool lists_user(const h5q_vector *users, size_t count, scale_user user) {
    const scale_user *listed = users->items;
    for (size_t i = 0; i < count; i++)
        if (listed[i].address == user.address && listed[i].axis == user.axis) return true;
    return false;
}

/* Strike the users that are `gone` from a scale's list, and enter those that are `added`. */
static bool revise_users(const h5q_dimension_table *table, const h5q_scaled_dataset *scale,
                         const h5q_map *added, const h5q_map *gone, h5q_error *err) {
    h5q_vector users = {0};
    h5q_object *object = h5q_open_address(table->file, scale->address, err);
    if (object) read_users(object, &users, err);
    size_t before = users.count, kept = 0;
    scale_user *listed = users.items;
    for (size_t i = 0; i < before; i++)
        if (!h5q_map_get(gone, 0, listed[i].address)) listed[kept++] = listed[i];
    users.count = kept;

    for (size_t i = 0; i < table->datasets.count; i++) {
        const h5q_scaled_dataset *dataset = h5q_scaled_at(table, i);
        if (!dataset->records.scale_addresses || !h5q_map_get(added, 0, dataset->address)) continue;
        for (scale_user user = {dataset->address, 0}; user.axis < dataset->rank; user.axis++)
            if (dataset->records.scale_addresses[user.axis] == scale->address &&
                !lists_user(&users, kept, user))
                h5q_vector_add(&users, &user, sizeof user, err);
    }
    if ((kept < before || users.count > kept) && h5q_ok(err)) store_users(object, &users, err);
    h5q_close_object(object);
    h5q_vector_free(&users);
    return h5q_ok(err);
}

/* ---- The numbers of netCDF's dimensions ---- */

static bool store_numbers(h5q_file *file, uint64_t address, const char *name, const int32_t *numbers,
                          uint64_t count, h5q_error *err) {
    const h5q_type *type = h5q_type_of(H5Q_INT32);
    h5q_source source = {
        .size = sizeof source, .type = type, .buffer = numbers, .buffer_size = count * sizeof *numbers};
    h5q_object *dataset = h5q_open_address(file, address, err);
    if (dataset)
        h5q_set_attribute(dataset, name, h5q_has_attribute(dataset, name) ? NULL : type, NULL, &source, err);
    h5q_close_object(dataset);
    return h5q_ok(err);
}

typedef struct {
    const h5q_scaled_dataset *scale;
    uint64_t rank; /* scales are numbered in this order */
} ranked_scale;

static int by_rank(const void *first, const void *second) {
    const ranked_scale *a = first, *b = second;
    return a->rank != b->rank ? h5q_compare(a->rank, b->rank) : (a->scale > b->scale) - (a->scale < b->scale);
}

/* Number the dimensions from 0 without a gap, as the classic model needs. They keep their order, the `added`
 * ones come last, and those that are `gone` get none. `numbers` then maps an address to its number plus one.
 */
static bool number_dimensions(const h5q_dimension_table *table, const h5q_map *added, const h5q_map *gone,
                              h5q_map *numbers, h5q_error *err) {
    h5q_vector order = {0};
    for (size_t i = 0; i < table->datasets.count; i++) {
        const h5q_scaled_dataset *scale = h5q_scaled_at(table, i);
        uint64_t is_added = h5q_map_get(added, 0, scale->address) != 0;
        ranked_scale ranked = {scale, is_added << 32 | (uint32_t)scale->records.dimension_id};
        if (scale->records.is_scale && !h5q_map_get(gone, 0, scale->address))
            h5q_vector_add(&order, &ranked, sizeof ranked, err);
    }
    h5q_vector_sort(&order, sizeof(ranked_scale), by_rank);
    for (size_t i = 0; i < order.count && h5q_ok(err); i++) {
        const h5q_scaled_dataset *scale = ((const ranked_scale *)order.items)[i].scale;
        int32_t number = (int32_t)i;
        if (h5q_map_put(numbers, 0, scale->address, i + 1, err) && number != scale->records.dimension_id)
            store_numbers(table->file, scale->address, DIMENSION_ID, &number, 1, err);
    }
    h5q_vector_free(&order);
    return h5q_ok(err);
}

/* `scales` has the address of the scale of each axis. */
static bool renumber_axes(const h5q_dimension_table *table, const h5q_scaled_dataset *dataset,
                          const uint64_t *scales, const h5q_map *numbers, h5q_error *err) {
    const int32_t *old = dataset->records.dimension_ids;
    int32_t ids[H5Q_MAX_RANK];
    for (unsigned axis = 0; old && axis < dataset->rank; axis++) {
        uint64_t number = h5q_map_get(numbers, 0, scales[axis]);
        ids[axis] = number ? (int32_t)(number - 1) : old[axis];
    }
    return !old || memcmp(ids, old, dataset->rank * sizeof *ids) == 0 ||
           store_numbers(table->file, dataset->address, DIMENSION_IDS, ids, dataset->rank, err);
}

/* ---- Datasets that go and come ---- */

bool h5q_forget_scaled(const h5q_dimension_table *table, const h5q_map *gone, h5q_error *err) {
    h5q_map numbers = {0};
    if (table->is_netcdf) number_dimensions(table, &(h5q_map){0}, gone, &numbers, err);
    for (size_t i = 0; i < table->datasets.count && h5q_ok(err); i++) {
        const h5q_scaled_dataset *dataset = h5q_scaled_at(table, i);
        if (h5q_map_get(gone, 0, dataset->address)) continue;
        uint64_t scales[H5Q_MAX_RANK];
        for (unsigned axis = 0; axis < dataset->rank; axis++) {
            scales[axis] = h5q_axis_scale(table, dataset, axis);
            const h5q_scaled_dataset *scale = h5q_find_scaled(table, scales[axis]);
            if (scale && h5q_map_get(gone, 0, scale->address))
                h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                              "%s: it is a dimension of %s, and so can only be removed along with that",
                              scale->path, dataset->path);
        }
        if (h5q_ok(err) && renumber_axes(table, dataset, scales, &numbers, err) && dataset->records.is_scale)
            revise_users(table, dataset, &(h5q_map){0}, gone, err);
    }
    h5q_map_free(&numbers);
    return h5q_ok(err);
}

bool h5q_adopt_scaled(const h5q_dimension_table *table, const h5q_dimension_table *source,
                      const h5q_map *originals, const h5q_map *copies, h5q_error *err) {
    /* A file's dimensions stay right if they all go together, to a file that has none. */
    if (originals->count == source->datasets.count && originals->count == table->datasets.count) return true;

    /* The numbers that the copies came with mean nothing here, so they are kept from being looked up. */
    h5q_dimension_table kept = {.file = table->file};
    for (size_t i = 0; i < table->datasets.count; i++)
        if (!h5q_map_get(originals, 0, h5q_scaled_at(table, i)->address))
            h5q_vector_add(&kept.datasets, h5q_scaled_at(table, i), sizeof(h5q_scaled_dataset), err);
    h5q_map numbers = {0};
    if (table->is_netcdf && h5q_ok(err)) number_dimensions(table, originals, &(h5q_map){0}, &numbers, err);

    for (size_t i = 0; i < table->datasets.count && h5q_ok(err); i++) {
        const h5q_scaled_dataset *dataset = h5q_scaled_at(table, i);
        const h5q_scaled_dataset *original = h5q_map_pointer(originals, 0, dataset->address);
        uint64_t scales[H5Q_MAX_RANK];
        for (unsigned axis = 0; axis < dataset->rank; axis++)
            scales[axis] = original ? h5q_map_get(copies, 0, h5q_axis_scale(source, original, axis))
                                    : h5q_axis_scale(&kept, dataset, axis);
        if (renumber_axes(table, dataset, scales, &numbers, err) && dataset->records.is_scale)
            revise_users(table, dataset, originals, &(h5q_map){0}, err);
    }
    h5q_map_free(&numbers);
    h5q_free_dimension_table(&kept);
    return h5q_ok(err);
}
