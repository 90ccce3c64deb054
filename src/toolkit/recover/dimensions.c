/* toolkit/decode/netcdf/attributes.c describes the attributes. */
#include "toolkit/recover/dimensions.h"

#include "core/base/muting.h"
#include "core/format/name_heap.h"
#include "toolkit/decode/netcdf/attributes.h"
#include "toolkit/recover/salvage.h"

#include <math.h>
#include <stdlib.h>

static const char SCALE_LIST[] = "DIMENSION_LIST", NUMBER_LIST[] = "_Netcdf4Coordinates";

/* A dataset. Once it is mended, its records have the writer's ids for addresses. */
typedef struct {
    size_t item;
    uint64_t address;
    unsigned rank;
    netcdf_records records;
} variable;

typedef struct {
    dimension_plan *plan;
    const inventory *all;
    variable *variables; /* for each item; the rank is 0 unless it is a dataset with dimensions */
    h5q_map scales;      /* from a dimension's number to its scale's item */
    h5q_map stand_ins;   /* from a key of one of these kinds to an index, plus 1 */
    uint64_t first_id;
    int64_t next_number;
    bool is_netcdf; /* else a scale may be in any group */
    bool has_lost_paths, has_damaged_records;
} planner;

enum { KEY_IS_NUMBER, KEY_IS_ADDRESS };

/* ---- What the file says ---- */

static void note_scale(planner *p, const variable *scale) {
    int32_t number = scale->records.dimension_id;
    /* netCDF counts the scales that have no number of their own. */
    p->next_number = number > p->next_number ? (int64_t)number + 1 : p->next_number + 1;
    if (number != NETCDF_NO_ID && !h5q_map_get(&p->scales, 0, (uint64_t)number))
        h5q_map_put(&p->scales, 0, (uint64_t)number, scale->item, p->all->err);
}

static void read_item(planner *p, size_t index, h5q_heap *heap) {
    const inventory_item *it = item_at(p->all, index);
    p->has_lost_paths |= it->evidence != REACHABLE;
    if (it->role != ITEM_OBJECT || (it->kind != H5Q_DATASET && index != ROOT_ITEM)) return;
    h5q_object *object = h5q_try_address(p->all, it->link.address);
    if (object && index == ROOT_ITEM) {
        p->is_netcdf |= h5q_netcdf_marks_root(object);
    } else if (object) {
        variable *v = &p->variables[index];
        *v =
            (variable){.item = index, .address = it->link.address, .rank = h5q_describe(object)->shape->rank};
        h5q_error cause;
        p->has_damaged_records |=
            !h5q_netcdf_read_records(object, heap, &p->plan->arena, &v->records, h5q_clear(&cause));
        if (!h5q_is_loss(&cause)) *p->all->err = cause;
        p->is_netcdf |= netcdf_marks_dataset(&v->records);
        if (v->records.is_scale) note_scale(p, v);
    }
    h5q_close_object(object);
}

static uint64_t address_of_scale(const variable *v, unsigned axis) {
    return v->records.scale_addresses ? v->records.scale_addresses[axis] : H5Q_NO_ADDRESS;
}

/* The item that the records give for an axis, be it lost or not, or else NO_ITEM. */
static size_t find_scale(const planner *p, const variable *v, unsigned axis) {
    if (address_of_scale(v, axis) != H5Q_NO_ADDRESS) return h5q_find_item(p->all, address_of_scale(v, axis));
    if (!v->records.dimension_ids) return NO_ITEM;
    size_t item = h5q_map_get(&p->scales, 0, (uint64_t)v->records.dimension_ids[axis]);
    return item ? item : NO_ITEM;
}

static bool encloses(const inventory *all, size_t group, size_t item) {
    while (item != NO_ITEM && item != group) item = item_at(all, item)->parent;
    return item == group;
}

/* The references are kept in a heap, which may be lost while the scale is not. */
static bool has_only_number(const variable *v, unsigned axis) {
    return !v->records.is_scale && v->records.dimension_ids && address_of_scale(v, axis) == H5Q_NO_ADDRESS;
}

static bool needs_stand_in(const planner *p, const variable *v, unsigned axis) {
    if (v->records.is_scale && axis == 0) return false;
    if (address_of_scale(v, axis) == H5Q_NO_ADDRESS && !v->records.dimension_ids) return false;
    size_t index = find_scale(p, v, axis);
    if (index == NO_ITEM || !p->variables[index].records.is_scale) return true;
    if (v->records.dimension_ids && p->variables[index].records.dimension_id == NETCDF_NO_ID) return true;
    const inventory_item *scale = item_at(p->all, index);
    bool has_moved = scale->evidence != REACHABLE || item_at(p->all, v->item)->evidence != REACHABLE;
    return p->is_netcdf && has_moved && !encloses(p->all, scale->parent, v->item);
}

bool h5q_append_coordinate_name(h5q_textbuf *t, h5q_file *file, uint64_t address) {
    h5q_object *dataset = h5q_open_address(file, address, NULL);
    h5q_heap *heap = dataset ? h5q_open_heap(file, NULL) : NULL;
    h5q_arena arena = {.budget = UINT64_MAX};
    h5q_error ignored;
    netcdf_records records = {0};
    if (heap) h5q_netcdf_read_records(dataset, heap, &arena, &records, h5q_clear(&ignored));
    bool is_coordinate = records.is_scale && !records.is_bare && records.dimension_id != NETCDF_NO_ID;
    h5q_object *attribute = is_coordinate ? h5q_open_attribute(dataset, "NAME", NULL) : NULL;

    h5q_text name = {0};
    h5q_destination to = {
        .size = sizeof to, .buffer = &name, .buffer_size = sizeof name, .as = H5Q_TEXT, .heap = heap};
    bool has_name = attribute && h5q_read_into(attribute, NULL, &to, NULL) == H5Q_OK && name.bytes &&
                    name.bytes[0] && h5q_is_plausible_name(name.bytes);
    if (has_name) h5q_text_add(t, name.bytes);
    h5q_close_object(attribute);
    h5q_arena_free(&arena);
    h5q_close_heap(heap);
    h5q_close_object(dataset);
    return has_name;
}

/* ---- Planning ---- */

/* The variables that shared a dimension share its stand-in. */
static stand_in *stand_in_for(planner *p, const variable *v, unsigned axis) {
    h5q_vector *list = &p->plan->stand_ins;
    const int32_t *numbers = v->records.dimension_ids;
    uint64_t kind = numbers ? KEY_IS_NUMBER : KEY_IS_ADDRESS;
    uint64_t key = numbers ? (uint64_t)numbers[axis] : address_of_scale(v, axis);
    uint64_t known = h5q_map_get(&p->stand_ins, kind, key);
    if (known) return (stand_in *)list->items + known - 1;

    stand_in made = {.group = ROOT_ITEM,
                     .number = (int32_t)h5q_min((uint64_t)p->next_number++, INT32_MAX),
                     .id = p->first_id + list->count};
    size_t scale = find_scale(p, v, axis);
    if (scale != NO_ITEM && scale != ROOT_ITEM && item_at(p->all, scale)->role == ITEM_LOST) {
        made.group = item_at(p->all, scale)->parent;
        made.name = item_at(p->all, scale)->link.name;
    }
    stand_in *added = h5q_vector_add(list, &made, sizeof made, p->all->err);
    if (added) h5q_map_put(&p->stand_ins, kind, key, list->count, p->all->err);
    return added;
}

static const stand_in *use_stand_in(planner *p, const variable *v, const h5q_shape *shape, unsigned axis) {
    stand_in *dimension = stand_in_for(p, v, axis);
    if (!dimension) return NULL;
    dimension->length = h5q_max(dimension->length, shape->dims[axis]);
    dimension->is_unlimited |= shape->max_dims[axis] == H5Q_UNLIMITED;
    if (!encloses(p->all, dimension->group, v->item)) {
        dimension->group = ROOT_ITEM;
        dimension->name = NULL;
    }
    return dimension;
}

static void mend_variable(planner *p, const variable *v) {
    bool is_broken = false;
    for (unsigned axis = 0; axis < v->rank; axis++)
        is_broken |= needs_stand_in(p, v, axis) || has_only_number(v, axis);
    h5q_object *dataset = is_broken ? h5q_try_address(p->all, v->address) : NULL;
    if (!dataset) return;

    h5q_error *err = p->all->err;
    uint64_t *ids = h5q_arena_array(&p->plan->arena, v->rank, sizeof *ids, err);
    for (unsigned axis = 0; ids && axis < v->rank; axis++) {
        if (needs_stand_in(p, v, axis)) {
            const stand_in *dimension = use_stand_in(p, v, h5q_describe(dataset)->shape, axis);
            if (!dimension) break;
            ids[axis] = dimension->id;
            if (v->records.dimension_ids) v->records.dimension_ids[axis] = dimension->number;
        } else {
            size_t scale = find_scale(p, v, axis);
            ids[axis] = scale == NO_ITEM ? H5Q_NO_ADDRESS : p->variables[scale].address;
        }
    }
    h5q_close_object(dataset);
    variable *mended = h5q_vector_add(&p->plan->variables, v, sizeof *v, err);
    if (mended) mended->records.scale_addresses = ids;
    h5q_map_add(&p->plan->addresses, 0, v->address, err);
}

bool h5q_plan_dimensions(dimension_plan *plan, const inventory *all, uint64_t first_id) {
    *plan = (dimension_plan){.arena.budget = UINT64_MAX};
    planner p = {.plan = plan,
                 .all = all,

                 .first_id = first_id,
                 .has_lost_paths = all->assessor.has_lost_objects};
    assert(h5q_ok(all->err));
    h5q_heap *heap = h5q_open_heap(all->file, all->err);
    if (heap) p.variables = h5q_alloc_zeroed(all->items.count, sizeof *p.variables, all->err);
    if (!p.variables) {
        h5q_close_heap(heap);
        return false;
    }
    bool has_warned, *earlier = h5q_mute_warnings(&has_warned); /* copying gives the warnings */
    for (size_t i = 0; i < all->items.count; i++) read_item(&p, i, heap);
    bool needs_mending = p.has_lost_paths || p.has_damaged_records;
    for (size_t i = 0; needs_mending && i < all->items.count; i++) mend_variable(&p, &p.variables[i]);
    h5q_mute_warnings(earlier);
    plan->leaves_classic_model = p.has_lost_paths || plan->stand_ins.count;
    h5q_close_heap(heap);
    h5q_map_free(&p.scales);
    h5q_map_free(&p.stand_ins);
    free(p.variables);
    return h5q_ok(all->err);
}

void h5q_free_dimension_plan(dimension_plan *plan) {
    h5q_vector_free(&plan->stand_ins);
    h5q_vector_free(&plan->variables);
    h5q_map_free(&plan->addresses);
    h5q_arena_free(&plan->arena);
}

bool h5q_is_outdated_record(const dimension_plan *plan, uint64_t owner, const char *attribute) {
    if (strcmp(attribute, NETCDF_CLASSIC_MARK) == 0) return plan->leaves_classic_model;
    return h5q_map_get(&plan->addresses, 0, owner) &&
           (strcmp(attribute, SCALE_LIST) == 0 || strcmp(attribute, NUMBER_LIST) == 0);
}

/* ---- Writing ---- */

/* A `count` of 0 makes a scalar. */
static bool add_attribute(h5q_writer *writer, uint64_t owner, const char *name, const h5q_type *type,
                          uint64_t count, const void *values, h5q_error *err) {
    const h5q_shape list = {.rank = 1, .dims = &count};
    h5q_new_attribute attribute = {.size = sizeof attribute,
                                   .name = name,
                                   .type = type,
                                   .shape = count ? &list : NULL,
                                   .values = values};
    return h5q_add_attribute(writer, owner, &attribute, err) == H5Q_OK;
}

static bool add_text(h5q_writer *writer, uint64_t owner, const char *name, const char *words,
                     h5q_error *err) {
    h5q_type type = {.type_class = H5Q_STRING, .size = strlen(words) + 1, .address = H5Q_NO_ADDRESS};
    return add_attribute(writer, owner, name, &type, 0, words, err);
}

bool h5q_write_stand_in(const stand_in *dimension, h5q_writer *writer, h5q_error *err) {
    enum { LONGEST_CHUNK = 1024 };
    const float nan = NAN;
    const uint64_t id = dimension->id, length = dimension->length, lost[] = {0, length};
    const uint64_t most = dimension->is_unlimited ? H5Q_UNLIMITED : length;
    const uint64_t chunk = h5q_min(h5q_max(most, 1), LONGEST_CHUNK);
    h5q_storage storage = {.layout = H5Q_CHUNKED,
                           .chunk_dims = &chunk,
                           .allocation = H5Q_ALLOCATE_BY_CHUNK,
                           .fill_time = H5Q_FILL_IF_SET,
                           .fill_defined = true,
                           .fill = &nan};
    h5q_new_object scale = {.size = sizeof scale,
                            .id = id,
                            .kind = H5Q_DATASET,
                            .type = h5q_type_of(H5Q_FLOAT32),
                            .shape = &(h5q_shape){.rank = 1, .dims = &length, .max_dims = &most},
                            .storage = &storage};
    return h5q_add_object(writer, &scale, err) == H5Q_OK &&
           add_text(writer, id, "CLASS", NETCDF_SCALE_CLASS, err) &&
           add_text(writer, id, "NAME", NETCDF_BARE_DIMENSION_NAME, err) &&
           add_attribute(writer, id, "_Netcdf4Dimid", h5q_type_of(H5Q_INT32), 0, &dimension->number, err) &&
           (!length || add_attribute(writer, id, LOST_ATTRIBUTE, h5q_type_of(H5Q_UINT64), 2, lost, err));
}

static bool write_scale_list(const variable *v, const h5q_copier *copier, h5q_writer *writer,
                             h5q_error *err) {
    static const h5q_type reference = {.type_class = H5Q_REFERENCE,
                                       .size = H5Q_OLD_OBJECT_REF_SIZE,
                                       .address = H5Q_NO_ADDRESS,
                                       .reference_form = H5Q_OLD_OBJECT_REF};
    static const h5q_type sequence = {
        .type_class = H5Q_SEQUENCE, .size = H5Q_VARIABLE_SIZE, .address = H5Q_NO_ADDRESS, .base = &reference};
    uint8_t list[H5Q_MAX_RANK][H5Q_VARIABLE_SIZE] = {0}, scale[H5Q_OLD_OBJECT_REF_SIZE];
    for (unsigned axis = 0; axis < v->rank; axis++) {
        uint64_t id = v->records.scale_addresses[axis];
        bool is_stand_in = id >= H5Q_FIRST_SPARE_ID && id != H5Q_NO_ADDRESS;
        if (!is_stand_in && !h5q_has_copied(copier, id)) continue;
        if (h5q_make_reference(writer, &reference, &(h5q_reference){.address = id}, scale, err) != H5Q_OK ||
            h5q_make_variable(writer, &sequence, scale, 1, list[axis], err) != H5Q_OK)
            return false;
    }
    return add_attribute(writer, v->address, SCALE_LIST, &sequence, v->rank, list, err);
}

bool h5q_write_dimension_records(const dimension_plan *plan, const h5q_copier *copier, h5q_writer *writer,
                                 h5q_error *err) {
    for (size_t i = 0; i < plan->variables.count; i++) {
        const variable *v = (const variable *)plan->variables.items + i;
        const int32_t *numbers = v->records.dimension_ids;
        if (!h5q_has_copied(copier, v->address)) continue;
        if (!v->records.is_scale && !write_scale_list(v, copier, writer, err)) return false;
        if (numbers &&
            !add_attribute(writer, v->address, NUMBER_LIST, h5q_type_of(H5Q_INT32), v->rank, numbers, err))
            return false;
    }
    return true;
}
