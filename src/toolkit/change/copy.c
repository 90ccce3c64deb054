/* h5q_copy_path. It first settles which objects are replaced, which groups are merged and which dimensions
 * the target has already. One import then copies the rest. */
#include "core/model/has_attribute.h"
#include "core/model/object.h"
#include "core/model/path_names.h"
#include "toolkit/change/change.h"
#include "toolkit/change/columns.h"
#include "toolkit/change/dimensions.h"
#include "toolkit/change/remove.h"
#include "toolkit/copy/import.h"
#include "toolkit/text/suggestion.h"

#include <stdlib.h>

typedef struct {
    h5q_file *source, *target;
    bool force;
    h5q_import *import;
    h5q_dimension_table
        dimensions;      /* of the whole source; empty unless some dataset that is copied has any */
    h5q_vector replaced; /* of h5q_link_path, in the target */
    h5q_map kept;        /* the addresses of the source that a substitute stands for */
    h5q_arena arena;
    h5q_error *err;
} copying;

static const char *keep_member_path(copying *c, const char *group_path, const char *name) {
    char *path = h5q_member_path(group_path, name, c->err);
    const char *kept = path ? h5q_arena_copy(&c->arena, path, strlen(path), c->err) : NULL;
    free(path);
    return kept;
}

static bool replace(copying *c, const char *path) {
    h5q_link_path link;
    if (!c->force) return h5q_refuse_taken(c->target, path, c->err);
    return h5q_split_link_path(path, NULL, &c->arena, &link, c->err) &&
           h5q_vector_add(&c->replaced, &link, sizeof link, c->err);
}

/* Attributes of the objects are not compared. */
static bool are_equal(const h5q_object *a, const h5q_object *b) {
    h5q_compare_options options = {.size = sizeof options,
                                   .ignore_attributes =
                                       a->info.kind == H5Q_ATTRIBUTE ? NULL : (const char *[]){"*", NULL},
                                   .stop_at_first = true};
    h5q_comparison *comparison = h5q_compare_objects(a, b, &options, NULL);
    bool is_equal = comparison && comparison->equal;
    h5q_free_comparison(comparison);
    return is_equal;
}

static bool have_equal_attribute(const h5q_object *a, const h5q_object *b, const char *name) {
    h5q_object *first = h5q_open_attribute(a, name, NULL), *second = h5q_open_attribute(b, name, NULL);
    bool is_equal = first && second ? are_equal(first, second) : first == second;
    h5q_close_object(first);
    h5q_close_object(second);
    return is_equal;
}

/* ---- Dimensions ---- */

static bool is_scale(const h5q_object *object) {
    char *class = object->info.kind == H5Q_DATASET ? h5q_read_string_attribute(object, "CLASS", NULL) : NULL;
    bool is = class && strcmp(class, NETCDF_SCALE_CLASS) == 0;
    free(class);
    return is;
}

/* The dataset of an unlimited dimension that is no variable has no length of any meaning. */
static bool is_same_dimension(const copying *c, const h5q_scaled_dataset *scale, const h5q_object *other) {
    h5q_object *own = is_scale(other) ? h5q_open_address(c->source, scale->address, NULL) : NULL;
    const h5q_shape *a = own ? own->info.shape : NULL, *b = other->info.shape;
    bool is_same = a && a->rank > 0 && b->rank > 0;
    if (is_same && scale->records.is_bare)
        is_same =
            a->dims[0] == b->dims[0] || (a->max_dims[0] == H5Q_UNLIMITED && b->max_dims[0] == H5Q_UNLIMITED);
    else if (is_same)
        is_same = are_equal(own, other) && have_equal_attribute(own, other, "units") &&
                  have_equal_attribute(own, other, "calendar");
    h5q_close_object(own);
    return is_same;
}

static bool substitute(copying *c, uint64_t address, uint64_t other) {
    return h5q_substitute_in_import(c->import, address, other, c->err) &&
           h5q_map_put(&c->kept, 0, address, 1, c->err);
}

/* Find the scale in the copy's group or above it, as netCDF would, or else have it copied too. */
static bool place_scale(copying *c, const h5q_scaled_dataset *scale, const h5q_link_path *to) {
    if (c->source == c->target) return substitute(c, scale->address, scale->address);
    const char *name = h5q_last_name(scale->path);
    h5q_link_path above = *to, beside;
    for (bool is_past_root = false; !is_past_root; is_past_root = !above.name[0]) {
        const char *group_path = keep_member_path(c, above.group_path, "");
        if (!group_path || !h5q_split_link_path(group_path, name, &c->arena, &beside, c->err) ||
            !h5q_split_link_path(above.group_path, NULL, &c->arena, &above, c->err))
            return false;
        h5q_object *other = h5q_open_object(c->target, beside.path, NULL);
        if (!other) continue;
        bool is_same = other->info.file == c->target && is_same_dimension(c, scale, other);
        uint64_t address = other->info.address;
        h5q_close_object(other);
        if (is_same) return substitute(c, scale->address, address);
        /* Outside netCDF a scale's name means nothing, and the import gives it one that is free. */
        if (!c->dimensions.is_netcdf) return true;
        if (strcmp(beside.group_path, to->group_path) != 0) break;
        return h5q_fail(
            c->err, H5Q_INVALID, H5Q_NO_ADDRESS,
            "%s: it differs from the dimension of that name that the copy needs; a copy in another "
            "group gets a dimension of its own",
            beside.path);
    }
    bool keeps_path = h5q_sees(to->path, scale->path) && !h5q_link_exists(c->target, scale->path);
    const char *path = keeps_path ? scale->path : keep_member_path(c, to->group_path, name);
    h5q_object *object = path ? h5q_open_address(c->source, scale->address, c->err) : NULL;
    if (object) h5q_add_to_import(c->import, object, h5q_root(c->target), path, c->err);
    h5q_close_object(object);
    return h5q_ok(c->err);
}

/* A coordinate variable of several dimensions needs further scales in its turn. */
static bool place_scales(copying *c, const h5q_dimension_table *copied, const h5q_link_path *to) {
    h5q_map placed = {0};
    h5q_vector users = {0};
    for (size_t i = 0; i < copied->datasets.count; i++)
        h5q_vector_add(&users, h5q_scaled_at(copied, i), sizeof(h5q_scaled_dataset), c->err);
    for (size_t i = 0; i < users.count && h5q_ok(c->err); i++) {
        h5q_scaled_dataset user = ((const h5q_scaled_dataset *)users.items)[i];
        for (unsigned axis = 0; axis < user.rank && h5q_ok(c->err); axis++) {
            uint64_t address = h5q_axis_scale(&c->dimensions, &user, axis);
            const h5q_scaled_dataset *scale = h5q_find_scaled(&c->dimensions, address);
            if (scale && !h5q_find_scaled(copied, address) && h5q_map_add(&placed, 0, address, c->err) &&
                place_scale(c, scale, to) && !h5q_map_get(&c->kept, 0, address))
                h5q_vector_add(&users, scale, sizeof *scale, c->err);
        }
    }
    h5q_vector_free(&users);
    h5q_map_free(&placed);
    return h5q_ok(c->err);
}

static bool mend_dimensions(copying *c) {
    h5q_map originals = {0}, copies = {0};
    for (size_t i = 0; i < c->dimensions.datasets.count && h5q_ok(c->err); i++) {
        const h5q_scaled_dataset *original = h5q_scaled_at(&c->dimensions, i);
        uint64_t copy = h5q_imported_address(c->import, original->address);
        if (copy != H5Q_NO_ADDRESS && h5q_map_put(&copies, 0, original->address, copy, c->err) &&
            !h5q_map_get(&c->kept, 0, original->address))
            h5q_map_put(&originals, 0, copy, (uintptr_t)original, c->err);
    }
    h5q_dimension_table table = {0};
    if (originals.count && h5q_ok(c->err) && h5q_read_dimension_table(c->target, "/", &table, c->err) &&
        h5q_adopt_scaled(&table, &c->dimensions, &originals, &copies, c->err) && c->source == c->target)
        h5q_check_dimensions_are_seen(&table, &originals, c->err);
    h5q_free_dimension_table(&table);
    h5q_map_free(&originals);
    h5q_map_free(&copies);
    return h5q_ok(c->err);
}

/* ---- Merging ---- */

static bool merge_attributes(copying *c, const h5q_object *group, const h5q_object *other, const char *path) {
    h5q_list *list = h5q_list_attributes(group, H5Q_AS_STORED, c->err);
    for (size_t i = 0; list && i < h5q_list_count(list) && h5q_ok(c->err); i++) {
        const char *name = h5q_list_entry(list, i)->name;
        /* That attribute only names the library that made the file. */
        if (!h5q_has_attribute(other, name) || strcmp(name, "_NCProperties") == 0 ||
            have_equal_attribute(group, other, name))
            continue;
        if (c->force)
            h5q_delete_attribute(other, name, c->err);
        else
            h5q_fail_because(c->err, H5Q_INVALID, H5Q_CAUSE_NAME_TAKEN,
                             "%s@%s: the attribute has another value; --force replaces it", path, name);
    }
    h5q_close_list(list);
    return h5q_ok(c->err);
}

static bool is_same_symbolic_link(const h5q_entry *a, const h5q_entry *b) {
    return a->link == b->link && a->target && strcmp(a->target, b->target) == 0 &&
           (a->link == H5Q_SOFT_LINK || strcmp(a->target_file, b->target_file) == 0);
}

typedef struct {
    uint64_t source, target;
    const char *path; /* in the target */
} group_pair;

/* Both groups have a link of one name. Two groups are added to `pairs`. */
static bool merge_link(copying *c, const h5q_list *own, size_t index, const h5q_list *others,
                       const char *path, h5q_vector *pairs) {
    const h5q_entry *link = h5q_list_entry(own, index), *other_link = h5q_list_entry(others, 0);
    if (link->link != H5Q_HARD_LINK || other_link->link != H5Q_HARD_LINK)
        return is_same_symbolic_link(link, other_link) || replace(c, path);
    if (h5q_imported_address(c->import, link->address) == other_link->address) return true;

    h5q_object *a = h5q_list_open(own, index, c->err), *b = a ? h5q_list_open(others, 0, c->err) : NULL;
    const h5q_scaled_dataset *scale = h5q_find_scaled(&c->dimensions, link->address);
    bool is_free = b && h5q_imported_address(c->import, link->address) == H5Q_NO_ADDRESS;
    h5q_kind kind = is_free && a->info.kind == b->info.kind ? a->info.kind : H5Q_ATTRIBUTE;
    if (kind == H5Q_GROUP && !h5q_is_one_value(a) && !h5q_is_one_value(b)) {
        group_pair pair = {link->address, other_link->address, path};
        if (h5q_merge_in_import(c->import, pair.source, pair.target, c->err))
            h5q_vector_add(pairs, &pair, sizeof pair, c->err);
    } else if ((kind == H5Q_DATATYPE && are_equal(a, b)) ||
               (kind == H5Q_DATASET && scale && scale->records.is_scale && is_same_dimension(c, scale, b))) {
        substitute(c, link->address, other_link->address);
    } else if (b) {
        replace(c, path);
    }
    h5q_close_object(a);
    h5q_close_object(b);
    return h5q_ok(c->err);
}

static bool merge_pair(copying *c, group_pair pair, h5q_vector *pairs) {
    h5q_object *group = h5q_open_address(c->source, pair.source, c->err);
    h5q_object *other = group ? h5q_open_address(c->target, pair.target, c->err) : NULL;
    h5q_list *links = other && merge_attributes(c, group, other, pair.path)
                          ? h5q_list_links(group, H5Q_AS_STORED, c->err)
                          : NULL;
    for (size_t i = 0; links && i < h5q_list_count(links) && h5q_ok(c->err); i++) {
        const char *name = h5q_list_entry(links, i)->name;
        h5q_list *others = h5q_find_link(other, name, NULL);
        const char *path = others ? keep_member_path(c, pair.path, name) : NULL;
        if (path) merge_link(c, links, i, others, path, pairs);
        h5q_close_list(others);
    }
    h5q_close_list(links);
    h5q_close_object(other);
    h5q_close_object(group);
    return h5q_ok(c->err);
}

static bool plan_merge(copying *c, const h5q_object *root, const h5q_object *group, const char *path) {
    if (c->source == c->target)
        return h5q_fail(c->err, H5Q_INVALID, H5Q_NO_ADDRESS, "a file cannot be merged with itself");
    h5q_vector pairs = {0};
    group_pair first = {root->info.address, group->info.address, path};
    if (h5q_merge_in_import(c->import, first.source, first.target, c->err))
        h5q_vector_add(&pairs, &first, sizeof first, c->err);
    for (size_t i = 0; i < pairs.count && h5q_ok(c->err); i++)
        merge_pair(c, ((const group_pair *)pairs.items)[i], &pairs);
    h5q_vector_free(&pairs);
    return h5q_ok(c->err) && h5q_add_to_import(c->import, root, NULL, path, c->err);
}

/* ---- The copy ---- */

static bool is_classic(h5q_file *file, const char *path) {
    h5q_object *group = h5q_open_object(file, path, NULL);
    bool has_mark = h5q_has_attribute(group, NETCDF_CLASSIC_MARK);
    h5q_close_object(group);
    return has_mark;
}

static bool has_links(const h5q_object *group) {
    h5q_list *links = h5q_list_links(group, H5Q_AS_STORED, NULL);
    bool has_any = links && h5q_list_count(links) > 0;
    h5q_close_list(links);
    return has_any;
}

/* netCDF's classic model has no groups and fewer types, so a file stays in it only if all its contents were.
 */
static bool leave_classic_model(copying *c) {
    if (!is_classic(c->target, "/")) return true;
    h5q_warn_as(&c->target->space, H5Q_INVALID, H5Q_NO_ADDRESS,
                "it is now netCDF-4 without the classic model");
    return h5q_delete_attribute(h5q_root(c->target), NETCDF_CLASSIC_MARK, c->err) == H5Q_OK;
}

static bool copy_object(copying *c, const h5q_object *object, const char *path, const h5q_link_path *to) {
    h5q_dimension_table copied;
    bool is_root = object->info.address == c->source->space.info.root_address;
    if (h5q_read_dimension_table(c->source, path, &copied, c->err) && copied.datasets.count)
        h5q_read_dimension_table(c->source, "/", &c->dimensions, c->err);
    h5q_object *group = is_root ? h5q_open_object(c->target, to->path, NULL) : NULL;
    bool merges = group && group->info.kind == H5Q_GROUP && group->info.file == c->target;
    bool fits_classic_model = is_classic(c->source, "/") && strcmp(to->group_path, "/") == 0 &&
                              (object->info.kind == H5Q_DATASET || !to->name[0]) &&
                              (is_classic(c->target, "/") || !has_links(h5q_root(c->target)));

    if (merges && h5q_ok(c->err))
        plan_merge(c, object, group, to->path);
    else if (h5q_ok(c->err) && (!h5q_link_exists(c->target, to->path) || replace(c, to->path)))
        h5q_add_to_import(c->import, object, h5q_root(c->target), to->path, c->err);
    h5q_close_object(group);
    if (h5q_ok(c->err) && h5q_remove_links(c->target, c->replaced.items, c->replaced.count, c->err))
        place_scales(c, &copied, to);
    h5q_free_dimension_table(&copied);
    return h5q_ok(c->err) && h5q_run_import(c->import, c->err) && mend_dimensions(c) &&
           (merges || h5q_list_column(c->target, to, c->err)) &&
           (fits_classic_model || leave_classic_model(c));
}

bool h5q_copy_path(h5q_file *source, const char *path, h5q_file *target, const char *new_path, bool force,
                   const h5q_copy_options *options, h5q_error *err) {
    copying c = {.target = target, .force = force, .arena.budget = UINT64_MAX, .err = err};
    h5q_link_path from, to;
    h5q_object *object = NULL;
    if (h5q_split_link_path(path, NULL, &c.arena, &from, err) &&
        h5q_split_link_path(new_path ? new_path : from.path, from.name, &c.arena, &to, err)) {
        object = h5q_open_object(source, from.path, err);
        if (err->code == H5Q_NOT_FOUND) h5q_suggest_path(source, from.path, err);
        if (!object) h5q_explain(err, "%s", from.path);
    }
    if (object) {
        c.source = object->info.file;
        c.import = h5q_open_import(c.source, target, options, true, err);
    }
    /* Behind an external link, the object has another path in its own file. */
    char *own_path =
        object && c.import && c.source != source ? h5q_path_of(c.source, object->info.address, err) : NULL;
    if (object && c.import && h5q_ok(err)) copy_object(&c, object, own_path ? own_path : from.path, &to);
    free(own_path);
    h5q_close_import(c.import);
    h5q_free_dimension_table(&c.dimensions);
    h5q_close_object(object);
    h5q_vector_free(&c.replaced);
    h5q_map_free(&c.kept);
    h5q_arena_free(&c.arena);
    return h5q_ok(err);
}
