#include "toolkit/recover/rebuild.h"

#include "core/write/writer.h"
#include "toolkit/recover/assess_file.h"
#include "toolkit/recover/dimensions.h"
#include "toolkit/recover/salvage.h"
#include "toolkit/recover/summary.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LEAST_SPARE_BYTES = 64 << 20 };

typedef struct {
    inventory *all;
    h5q_remarks *remarks;
    h5q_recovery_report *report;
    salvager salvager;
    dimension_plan dimensions;
    assessment *damage;  /* of the dataset in hand, or NULL */
    assessment unlisted; /* of a dataset that is not in the inventory */
    h5q_map damaged;     /* the ids of the objects that have lost something */
    h5q_map folders;     /* the indices of the folders that have been written */
    uint64_t given_up;   /* the id of the last dataset whose values the copier gave up on */
    h5q_error failure;   /* of the writer, in a callback of the copier */
} rebuilder;

/* Frees `words`. `id` is that of the object which has lost something, or 0. */
static bool tell(rebuilder *r, const char *path, uint64_t id, h5q_textbuf *words, bool is_loss) {
    h5q_add_remark(r->remarks, path, words, is_loss, r->all->err);
    if (is_loss && id && id != item_at(r->all, ROOT_ITEM)->link.address)
        h5q_map_add(&r->damaged, 0, id, r->all->err);
    return h5q_ok(r->all->err);
}

/* ---- The copier's callbacks ---- */

static void append_loss(h5q_textbuf *t, const h5q_copy_place *place, h5q_loss_kind kind) {
    if (kind == H5Q_LOST_TARGET) {
        if (place->attribute) h5q_text_printf(t, "in its attribute \"%s\", ", place->attribute);
        h5q_text_add(t, "references to objects that are gone have become null");
    } else if (place->attribute) {
        h5q_text_printf(t, "its attribute \"%s\" is lost", place->attribute);
    } else {
        static const char *const words[] = {[H5Q_LOST_OBJECT] = OBJECT_IS_LOST,
                                            [H5Q_LOST_LINKS] = LINKS_ARE_DAMAGED,
                                            [H5Q_LOST_NAME] = "it has been given another name",
                                            [H5Q_LOST_ATTRIBUTES] = "attributes of it may be lost",
                                            [H5Q_LOST_VALUES] = "values of it are lost"};
        h5q_text_add(t, words[kind]);
    }
}

/* The copier has failed on values that were judged intact. It does not say which, so all are listed. */
static bool list_all_as_lost(rebuilder *r, const h5q_copy_place *dataset) {
    h5q_box whole = h5q_whole_box(h5q_describe(dataset->object)->shape);
    if (r->given_up == dataset->id || !whole.elements) return true;
    r->given_up = dataset->id;
    h5q_box_list lost = {0};
    h5q_add_to_boxes(&lost, &whole, &r->failure);
    if (h5q_ok(&r->failure)) h5q_add_lost_attribute(r->salvager.writer, dataset, &lost, &r->failure);
    h5q_free_box_list(&lost);
    return h5q_ok(&r->failure);
}

static bool lose(void *context, const h5q_copy_place *place, h5q_loss_kind kind, const h5q_error *cause) {
    rebuilder *r = context;
    if (!h5q_is_loss(cause)) {
        *r->all->err = *cause;
        return false;
    }
    if (kind == H5Q_LOST_VALUES && !place->attribute && place->object) {
        if (r->damage) return true; /* its summary follows */
        if (h5q_has_copied(r->salvager.copier, place->id) && !list_all_as_lost(r, place)) return false;
    }
    h5q_textbuf words = {0};
    append_loss(&words, place, kind);
    if (cause->code != H5Q_CORRUPT && cause->code != H5Q_TRUNCATED && kind != H5Q_LOST_TARGET)
        h5q_text_printf(&words, " (%s)", cause->what);
    /* A sound file may have references to objects that were deleted. */
    bool counts = kind != H5Q_LOST_TARGET || r->all->assessor.has_lost_objects;
    return tell(r, place->path, kind == H5Q_LOST_OBJECT ? 0 : place->id, &words, counts);
}

static bool keeps_link(void *context, const h5q_object *group, const char *name) {
    return !h5q_is_garbled(((rebuilder *)context)->all, h5q_describe(group)->address, name);
}

static bool keeps_attribute(void *context, uint64_t owner, const char *name) {
    return !h5q_is_outdated_record(&((rebuilder *)context)->dimensions, owner, name);
}

static bool choose_storage(void *context, const h5q_copy_place *place, h5q_storage *storage) {
    rebuilder *r = context;
    size_t index = h5q_find_item(r->all, place->id);
    const inventory_item *it = index == NO_ITEM ? NULL : item_at(r->all, index);
    if (it && it->role == ITEM_OBJECT) {
        r->damage = it->damage;
    } else {
        /* A dataset that only a reference leads to has yet to be assessed. */
        trust level = it && it->is_overwritten ? TRUST_NOTHING : TRUST_WHAT_READS;
        h5q_free_assessment(&r->unlisted);
        if (!h5q_assess_dataset(&r->all->assessor, place->object, level, &r->unlisted)) return false;
        r->damage = is_damaged(&r->unlisted) ? &r->unlisted : NULL;
    }
    return !r->damage || h5q_plan_salvage(&r->salvager, place->object, r->damage, storage, &r->failure);
}

static bool has_damaged_source(const rebuilder *r, const h5q_storage *storage) {
    for (size_t i = 0; i < storage->mapping_count; i++) {
        const h5q_mapping *mapping = &storage->mappings[i];
        if (strcmp(mapping->file, ".") != 0) continue;
        h5q_object *source = h5q_open_object(r->all->file, mapping->dataset, NULL);
        size_t index = source ? h5q_find_item(r->all, h5q_describe(source)->address) : NO_ITEM;
        bool is_lost =
            source ? index != NO_ITEM && item_at(r->all, index)->damage : r->all->assessor.has_lost_objects;
        h5q_close_object(source);
        if (is_lost) return true;
    }
    return false;
}

/* Keeps the first fault. A file that the caller has forbidden us to open is not known to be lost. */
static bool keep_source_fault(void *context, const h5q_loss *loss) {
    if (loss->cause.code == H5Q_LIMIT) return true;
    *(h5q_error *)context = loss->cause;
    return false;
}

/* The sources of a virtual dataset, and files of raw data, stay names in the copy. Their loss is still one.
 */
static bool tell_of_sources(rebuilder *r, const h5q_copy_place *place) {
    const h5q_storage *storage = h5q_describe(place->object)->storage;
    if (!storage->mapping_count && !storage->external_count) return true;
    h5q_textbuf words = {0};
    if (has_damaged_source(r, storage)) {
        h5q_text_add(&words, "it is virtual, and values of its sources may be lost");
        return tell(r, place->path, place->id, &words, true);
    }
    h5q_error fault;
    h5q_verifier verifier = {.size = sizeof verifier,
                             .context = h5q_clear(&fault),
                             .fault = keep_source_fault,
                             .dangle = keep_source_fault};
    h5q_verify(place->object, &verifier, NULL);
    if (h5q_ok(&fault)) return true;
    h5q_text_printf(&words, "values that it keeps elsewhere are lost (%s)", fault.what);
    return tell(r, place->path, place->id, &words, true);
}

static bool added(void *context, const h5q_copy_place *place, bool *has_values) {
    rebuilder *r = context;
    const h5q_info *info = h5q_describe(place->object);
    r->report->objects += info->address != item_at(r->all, ROOT_ITEM)->link.address;
    if (info->kind != H5Q_DATASET) return true;
    if (!tell_of_sources(r, place)) return false;
    *has_values = r->damage;
    if (!r->damage) return true;
    if (!h5q_salvage_values(&r->salvager, place, r->damage, &r->failure)) {
        h5q_explain(&r->failure, "%s", place->path);
        return false;
    }
    if (has_losses(r->damage)) {
        h5q_textbuf words = {0};
        h5q_append_intact_values(&words, info->shape, r->damage);
        tell(r, place->path, place->id, &words, true);
    }
    r->damage = NULL;
    return h5q_ok(r->all->err);
}

/* ---- The root, and what the search found ---- */

static uint64_t id_of(const rebuilder *r, size_t index) {
    const inventory_item *it = item_at(r->all, index);
    bool is_copy = it->role == ITEM_OBJECT && h5q_has_copied(r->salvager.copier, it->link.address);
    return is_copy ? it->link.address : H5Q_FIRST_SPARE_ID + index;
}

static bool add_group(const rebuilder *r, size_t index, h5q_error *err) {
    h5q_new_object group = {.size = sizeof group, .id = id_of(r, index), .kind = H5Q_GROUP};
    return h5q_add_object(r->salvager.writer, &group, err) == H5Q_OK;
}

static bool copy_tree(rebuilder *r, const inventory_item *it, const char *path, h5q_error *err) {
    h5q_object *object = h5q_open_address(r->all->file, it->link.address, err);
    if (object) h5q_copy_tree(r->salvager.copier, object, path, err);
    h5q_close_object(object);
    return h5q_ok(err);
}

static bool add_link(const rebuilder *r, const inventory_item *it, uint64_t id, h5q_error *err) {
    h5q_entry entry = it->link;
    entry.address = id;
    h5q_new_link link = {.size = sizeof link, .entry = &entry};
    for (const char *c = entry.name; *c; c++) link.name_is_utf8 |= (uint8_t)*c > INT8_MAX;
    return h5q_add_link(r->salvager.writer, id_of(r, it->parent), &link, err) == H5Q_OK;
}

/* Whether the new file has a group for the item, to which links can be added. */
static bool is_present(const rebuilder *r, size_t index) {
    const inventory_item *it = item_at(r->all, index);
    if (index == ROOT_ITEM) return true;
    if (it->role == ITEM_FOLDER) return h5q_map_get(&r->folders, 0, index);
    return it->role == ITEM_OBJECT && h5q_has_copied(r->salvager.copier, it->link.address);
}

static bool write_item(rebuilder *r, size_t index, const char *path, h5q_error *err) {
    const inventory_item *it = item_at(r->all, index);
    h5q_textbuf words = {0};
    if (it->role == ITEM_LOST) {
        h5q_append_item_summary(&words, r->all, index);
        tell(r, path, 0, &words, true);
    }
    if (index == ROOT_ITEM)
        return (it->role == ITEM_LOST || copy_tree(r, it, path, err)) &&
               (id_of(r, index) < H5Q_FIRST_SPARE_ID || add_group(r, index, err));
    if (it->role == ITEM_LOST || it->role == ITEM_LEFT_OUT || !is_present(r, it->parent)) return true;
    if (it->role == ITEM_FOLDER) {
        h5q_map_add(&r->folders, 0, index, r->all->err);
        return add_group(r, index, err) && add_link(r, it, id_of(r, index), err);
    }
    if (it->role == ITEM_OBJECT && !copy_tree(r, it, path, err)) return false;
    bool has_target = it->link.link != H5Q_HARD_LINK || h5q_has_copied(r->salvager.copier, it->link.address);
    return !has_target || add_link(r, it, it->link.address, err);
}

static bool write_items(rebuilder *r, h5q_error *err) {
    h5q_textbuf path = {0};
    for (size_t i = 0; i < r->all->items.count && h5q_ok(err) && h5q_ok(r->all->err); i++) {
        if (i != ROOT_ITEM && !item_at(r->all, i)->is_found) continue;
        path.size = 0;
        h5q_append_item_path(&path, r->all, i);
        const char *whole_path = h5q_text_string(&path);
        if (h5q_text_is_whole(&path, err)) write_item(r, i, whole_path, err);
    }
    h5q_text_free(&path);
    return h5q_ok(err) && h5q_ok(r->all->err);
}

/* ---- netCDF's dimensions ---- */

/* A stand-in whose name is unknown, or taken, gets a number. */
static bool link_stand_in(rebuilder *r, const stand_in *dimension, h5q_error *err) {
    inventory_item it = {.parent = is_present(r, dimension->group) ? dimension->group : ROOT_ITEM};
    h5q_textbuf name = {0};
    if (dimension->name) h5q_text_add(&name, dimension->name);
    for (int64_t number = dimension->number;; number++) {
        if (!name.size) h5q_text_printf(&name, "dimension_%" PRId64, number);
        it.link.name = h5q_text_string(&name);
        if (!h5q_text_is_whole(&name, h5q_clear(err)) || add_link(r, &it, dimension->id, err) ||
            err->code != H5Q_INVALID)
            break;
        name.size = 0;
    }
    h5q_textbuf path = {0}, words = {0};
    if (it.parent != ROOT_ITEM) h5q_append_item_path(&path, r->all, it.parent);
    h5q_text_printf(&path, "/%s", it.link.name);
    h5q_text_add(&words, "it stands in for a dimension, and has no values");
    tell(r, h5q_text_string(&path), 0, &words, true);
    h5q_text_is_whole(&path, err);
    h5q_text_free(&path);
    h5q_text_free(&name);
    return h5q_ok(err);
}

static bool write_dimensions(rebuilder *r, h5q_error *err) {
    const stand_in *stand_ins = r->dimensions.stand_ins.items;
    for (size_t i = 0; i < r->dimensions.stand_ins.count; i++)
        if (!h5q_write_stand_in(&stand_ins[i], r->salvager.writer, err) ||
            !link_stand_in(r, &stand_ins[i], err))
            return false;
    return h5q_write_dimension_records(&r->dimensions, r->salvager.copier, r->salvager.writer, err);
}

bool h5q_rebuild_file(inventory *all, h5q_target *target, h5q_remarks *remarks, h5q_recovery_report *report,
                      h5q_error *err) {
    rebuilder r = {.all = all, .remarks = remarks, .report = report};
    report->objects = 0;
    h5q_copy_settings hooks = {.context = &r,
                               .lose = lose,
                               .keeps_link = keeps_link,
                               .keeps_attribute = keeps_attribute,
                               .choose_storage = choose_storage,
                               .added = added,
                               .guard = &target->guard,
                               .progress = all->assessor.progress,
                               .detaches_lost = all->assessor.has_lost_objects};
    bool is_planned = h5q_plan_dimensions(&r.dimensions, all, H5Q_FIRST_SPARE_ID + all->items.count);
    h5q_file_layout layout = h5q_layout_like(h5q_describe_file(all->file));
    h5q_copier *copier = is_planned && h5q_set_file_layout(target->writer, &layout, err)
                             ? h5q_open_copier(all->file, h5q_output_of(target), &hooks, err)
                             : NULL;
    r.salvager = (salvager){.writer = target->writer,
                            .copier = copier,
                            .assessor = &all->assessor,
                            .spare_bytes = h5q_add(LEAST_SPARE_BYTES, h5q_describe_file(all->file)->size)};
    if (copier && h5q_copy_user_block(copier, err) && write_items(&r, err) && h5q_copy_unlinked(copier, err))
        write_dimensions(&r, err);
    report->incomplete = r.damaged.count;

    /* A callback that fails can only stop the copier, so the real cause is elsewhere. */
    if (!h5q_ok(&r.failure)) *err = r.failure;
    if (!h5q_ok(err) && err->cause == H5Q_CAUSE_FILE_CHANGED) *all->err = *err;
    if (!h5q_ok(all->err)) h5q_clear(err);
    if (!h5q_ok(err) && err->code != H5Q_STOPPED) h5q_blame_target(target, err);
    h5q_close_copier(copier);
    h5q_buffer_free(&r.salvager.substitute);
    h5q_free_dimension_plan(&r.dimensions);
    h5q_free_assessment(&r.unlisted);
    h5q_map_free(&r.damaged);
    h5q_map_free(&r.folders);
    return h5q_ok(err) && h5q_ok(all->err);
}
