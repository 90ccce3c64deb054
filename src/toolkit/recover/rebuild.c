#include "toolkit/recover/rebuild.h"

#include "cli/text/memory.h"
#include "toolkit/recover/dimensions.h"
#include "toolkit/recover/salvage.h"
#include "toolkit/recover/summary.h"
#include "toolkit/recover/survey.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LEAST_SPARE_BYTES = 64 << 20 };

typedef struct {
    inventory *all;
    const rebuild_settings *settings;
    rebuilt *counts;
    salvager salvager;
    dimension_plan dimensions;
    assessment *damage; /* of the dataset in hand, or NULL */
    assessment unlisted;
    h5q_textbuf last_line; /* a fault may be met many times in a row */
    h5q_map damaged;       /* ids */
    h5q_map folders;       /* the items that have been written */
    h5q_error failure;     /* that made a callback stop the copier */
} rebuilder;

static void tell(rebuilder *r, const char *path, uint64_t id, h5q_textbuf *words, bool is_loss) {
    h5q_textbuf line = {0};
    h5q_text_printf(&line, "%s: %s", path, h5q_text_string(words));
    if (strcmp(h5q_text_string(&line), h5q_text_string(&r->last_line)) != 0)
        r->settings->tell(r->settings->context, path, words->data, is_loss);
    if (is_loss && id && id != item_at(r->all, ROOT_ITEM)->link.address)
        r->counts->damaged += add_to_set(&r->damaged, 0, id);
    h5q_text_free(&r->last_line);
    r->last_line = line;
    h5q_text_free(words);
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

static bool lose(void *context, const h5q_copy_place *place, h5q_loss_kind kind, const h5q_error *cause) {
    rebuilder *r = context;
    if (!is_loss(cause)) {
        r->failure = *cause;
        return false;
    }
    if (kind == H5Q_LOST_VALUES && !place->attribute && r->damage) return true; /* its summary follows */
    h5q_textbuf words = {0};
    append_loss(&words, place, kind);
    if (cause->code != H5Q_CORRUPT && cause->code != H5Q_TRUNCATED && kind != H5Q_LOST_TARGET)
        h5q_text_printf(&words, " (%s)", cause->what);
    /* A sound file may have references to objects that were deleted. */
    bool counts = kind != H5Q_LOST_TARGET || r->all->assessor.has_lost_objects;
    tell(r, place->path, kind == H5Q_LOST_OBJECT ? 0 : place->id, &words, counts);
    return true;
}

static bool keeps_link(void *context, const h5q_object *group, const char *name) {
    return !is_disowned(&((rebuilder *)context)->all->disowned, h5q_describe(group)->address, name);
}

static bool keeps_attribute(void *context, uint64_t owner, const char *name) {
    return !is_outdated_record(&((rebuilder *)context)->dimensions, owner, name);
}

/* A dataset that only a reference leads to has not been surveyed. */
static bool find_damage(rebuilder *r, const h5q_copy_place *place) {
    size_t index = find_item(r->all, place->id);
    const inventory_item *it = index == NO_ITEM ? NULL : item_at(r->all, index);
    if (it && it->role == ITEM_OBJECT) {
        r->damage = it->damage;
        return true;
    }
    free_assessment(&r->unlisted);
    bool is_assessed = assess_dataset(&r->all->assessor, place->object,
                                      it && it->is_overwritten ? TRUST_NOTHING : TRUST_WHAT_READS,
                                      &r->unlisted, &r->failure);
    r->damage = is_damaged(&r->unlisted) ? &r->unlisted : NULL;
    return is_assessed;
}

static bool choose_storage(void *context, const h5q_copy_place *place, h5q_storage *storage) {
    rebuilder *r = context;
    return find_damage(r, place) &&
           (!r->damage || plan_salvage(&r->salvager, place->object, r->damage, storage, &r->failure));
}

static bool has_lost_source(const rebuilder *r, const h5q_storage *storage) {
    for (size_t i = 0; i < storage->mapping_count; i++) {
        const h5q_mapping *mapping = &storage->mappings[i];
        if (strcmp(mapping->file, ".") != 0) continue;
        h5q_object *source = h5q_open_object(r->all->file, mapping->dataset, NULL);
        size_t index = source ? find_item(r->all, h5q_describe(source)->address) : NO_ITEM;
        bool is_lost =
            source ? index != NO_ITEM && item_at(r->all, index)->damage : r->all->assessor.has_lost_objects;
        h5q_close_object(source);
        if (is_lost) return true;
    }
    return false;
}

static bool added(void *context, const h5q_copy_place *place, bool *has_values) {
    rebuilder *r = context;
    const h5q_info *info = h5q_describe(place->object);
    r->counts->objects += info->address != item_at(r->all, ROOT_ITEM)->link.address;
    if (info->kind != H5Q_DATASET) return true;
    h5q_textbuf words = {0};
    if (has_lost_source(r, info->storage)) {
        h5q_text_add(&words, "it is virtual, and values of its sources may be lost");
        tell(r, place->path, place->id, &words, true);
    }
    *has_values = r->damage;
    if (!r->damage) return true;
    if (!salvage_values(&r->salvager, place, r->damage, &r->failure)) {
        h5q_explain(&r->failure, "%s", place->path);
        return false;
    }
    if (has_losses(r->damage)) {
        append_intact_values(&words, info->shape, r->damage);
        tell(r, place->path, place->id, &words, true);
    }
    r->damage = NULL;
    return true;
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
        append_item_summary(&words, r->all, index);
        tell(r, path, 0, &words, true);
    }
    if (index == ROOT_ITEM)
        return (it->role == ITEM_LOST || copy_tree(r, it, path, err)) &&
               (id_of(r, index) < H5Q_FIRST_SPARE_ID || add_group(r, index, err));
    if (it->role == ITEM_LOST || it->role == ITEM_LEFT_OUT || !is_present(r, it->parent)) return true;
    if (it->role == ITEM_FOLDER) {
        add_to_set(&r->folders, 0, index);
        return add_group(r, index, err) && add_link(r, it, id_of(r, index), err);
    }
    if (it->role == ITEM_OBJECT && !copy_tree(r, it, path, err)) return false;
    bool has_target = it->link.link != H5Q_HARD_LINK || h5q_has_copied(r->salvager.copier, it->link.address);
    return !has_target || add_link(r, it, it->link.address, err);
}

static bool write_items(rebuilder *r, h5q_error *err) {
    h5q_textbuf path = {0};
    for (size_t i = 0; i < r->all->items.count && h5q_ok(err); i++) {
        if (i != ROOT_ITEM && !item_at(r->all, i)->is_found) continue;
        path.size = 0;
        append_item_path(&path, r->all, i);
        write_item(r, i, h5q_text_string(&path), err);
    }
    h5q_text_free(&path);
    return h5q_ok(err);
}

/* ---- netCDF's dimensions ---- */

/* One whose name is unknown, or taken, gets a number. */
static bool link_stand_in(rebuilder *r, const stand_in *dimension, h5q_error *err) {
    inventory_item it = {.parent = is_present(r, dimension->group) ? dimension->group : ROOT_ITEM};
    h5q_textbuf name = {0};
    if (dimension->name) h5q_text_add(&name, dimension->name);
    for (int64_t number = dimension->number;; number++) {
        if (!name.size) h5q_text_printf(&name, "dimension_%" PRId64, number);
        it.link.name = h5q_text_string(&name);
        if (add_link(r, &it, dimension->id, err) || err->code != H5Q_INVALID) break;
        name.size = 0;
    }
    h5q_textbuf path = {0}, words = {0};
    if (it.parent != ROOT_ITEM) append_item_path(&path, r->all, it.parent);
    h5q_text_printf(&path, "/%s", it.link.name);
    h5q_text_add(&words, "it stands in for a dimension, and has no values");
    tell(r, h5q_text_string(&path), 0, &words, true);
    h5q_text_free(&path);
    h5q_text_free(&name);
    return h5q_ok(err);
}

static bool write_dimensions(rebuilder *r, h5q_error *err) {
    const stand_in *stand_ins = r->dimensions.stand_ins.items;
    for (size_t i = 0; i < r->dimensions.stand_ins.count; i++)
        if (!write_stand_in(&stand_ins[i], r->salvager.writer, err) || !link_stand_in(r, &stand_ins[i], err))
            return false;
    return write_dimension_records(&r->dimensions, r->salvager.copier, r->salvager.writer, err);
}

bool rebuild_file(inventory *all, h5q_writer *writer, const rebuild_settings *settings, rebuilt *counts,
                  h5q_error *err) {
    rebuilder r = {.all = all, .settings = settings, .counts = counts};
    plan_dimensions(&r.dimensions, all, H5Q_FIRST_SPARE_ID + all->items.count);
    h5q_copy_settings hooks = {.context = &r,
                               .lose = lose,
                               .keeps_link = keeps_link,
                               .keeps_attribute = keeps_attribute,
                               .choose_storage = choose_storage,
                               .added = added,
                               .guard = settings->guard,
                               .progress = settings->progress,
                               .detaches_lost = all->assessor.has_lost_objects};
    h5q_copier *copier = h5q_open_copier(all->file, writer, &hooks, err);
    r.salvager = (salvager){.writer = writer,
                            .copier = copier,
                            .assessor = &all->assessor,
                            .spare_bytes = h5q_add(LEAST_SPARE_BYTES, h5q_describe_file(all->file)->size)};
    if (copier && h5q_copy_user_block(copier, err) && write_items(&r, err) && h5q_copy_unlinked(copier, err))
        write_dimensions(&r, err);
    if (err->code == H5Q_STOPPED) *err = r.failure;
    h5q_close_copier(copier);
    h5q_buffer_free(&r.salvager.substitute);
    free_dimension_plan(&r.dimensions);
    free_assessment(&r.unlisted);
    h5q_text_free(&r.last_line);
    h5q_map_free(&r.damaged);
    h5q_map_free(&r.folders);
    return h5q_ok(err);
}
