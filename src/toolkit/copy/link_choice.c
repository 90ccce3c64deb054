#include "toolkit/copy/link_choice.h"

#include "core/base/checksum.h"
#include "core/base/muting.h"
#include "core/format/entries.h"
#include "core/model/object.h"
#include "core/model/path_index.h"
#include "core/model/path_names.h"
#include "core/model/walk.h"
#include "core/write/types.h"
#include "toolkit/copy/data_frames.h"
#include "toolkit/text/glob.h"

#include <stdlib.h>

typedef struct {
    h5q_file *file;
    uint64_t address;
} location;

typedef struct named_link {
    struct named_link *next; /* with the same group address and the same hash of its name */
    const h5q_file *file;
    const char *name;
} named_link;

struct h5q_link_choice {
    h5q_file *file;
    bool inlines;
    h5q_arena arena;
    h5q_map excluded, on_paths; /* from a group's address and the hash of a name, to a named_link */
    h5q_vector ends;            /* of location: where the paths of h5q_choose_only lead */
    h5q_map passed, whole;      /* the locations that those paths pass through, and all under their ends */
    bool has_shared_exclusion;  /* an excluded object has several hard links */
    h5q_map banned;             /* from each excluded object that may have another name, to its path */
};

h5q_link_choice *h5q_new_link_choice(h5q_file *file, bool inlines, h5q_error *err) {
    h5q_link_choice *choice = h5q_alloc(sizeof *choice, h5q_clear(err));
    if (choice) *choice = (h5q_link_choice){.file = file, .inlines = inlines, .arena.budget = UINT64_MAX};
    return choice;
}

void h5q_free_link_choice(h5q_link_choice *choice) {
    if (!choice) return;
    h5q_arena_free(&choice->arena);
    h5q_map_free(&choice->excluded);
    h5q_map_free(&choice->on_paths);
    h5q_vector_free(&choice->ends);
    h5q_map_free(&choice->passed);
    h5q_map_free(&choice->whole);
    h5q_map_free(&choice->banned);
    free(choice);
}

/* ---- Sets of objects and of links ---- */

static bool has_object(const h5q_map *set, const h5q_file *file, uint64_t address) {
    return h5q_map_get(set, (uintptr_t)file, address);
}

static bool add_object(h5q_map *set, const h5q_file *file, uint64_t address, h5q_error *err) {
    return h5q_map_put(set, (uintptr_t)file, address, 1, err);
}

static named_link *first_like(const h5q_map *set, const h5q_info *group, const char *name) {
    uintptr_t first = h5q_map_get(set, group->address, h5q_lookup3(name, strlen(name)));
    return (named_link *)first; /* NOLINT(performance-no-int-to-ptr) */
}

static bool has_link(const h5q_map *set, const h5q_info *group, const char *name) {
    for (const named_link *link = first_like(set, group, name); link; link = link->next)
        if (link->file == group->file && strcmp(link->name, name) == 0) return true;
    return false;
}

static bool add_link(h5q_link_choice *choice, h5q_map *set, const h5q_info *group, const char *name,
                     h5q_error *err) {
    named_link *link = h5q_arena_alloc(&choice->arena, sizeof *link, err);
    if (!link) return false;
    *link = (named_link){first_like(set, group, name), group->file,
                         h5q_arena_copy(&choice->arena, name, strlen(name), err)};
    return link->name &&
           h5q_map_put(set, group->address, h5q_lookup3(name, strlen(name)), (uintptr_t)link, err);
}

/* ---- Going along a path, link by link, and along the soft links in it ---- */

typedef struct tracer tracer;

/* Comes before each link is followed. False ends the trace. */
typedef bool visit_fn(tracer *t, const h5q_object *group, const h5q_entry *link, bool is_last);

struct tracer {
    visit_fn *visit;
    void *context;
    h5q_object *at;
    h5q_map above;    /* the groups that an exclusion has passed through */
    const char *path; /* of that exclusion */
    unsigned hops;
    h5q_error *err;
};

static bool trace(tracer *t, const char *path, bool ends_path);

static bool move_to(tracer *t, h5q_object *object) {
    if (!object) return false;
    h5q_close_object(t->at);
    t->at = object;
    return true;
}

static bool follow_link(tracer *t, const h5q_entry *link, bool is_last) {
    if (!t->visit(t, t->at, link, is_last)) return false;
    h5q_file *file = t->at->info.file;
    if (link->link == H5Q_HARD_LINK) return move_to(t, h5q_open_address(file, link->address, t->err));
    if (link->link != H5Q_SOFT_LINK) return move_to(t, h5q_open_relative(t->at, link->name, t->err));
    if (++t->hops > file->set->options.max_link_hops)
        return h5q_fail(t->err, H5Q_LIMIT, H5Q_NO_ADDRESS, "soft links form a loop, or too long a chain");
    return trace(t, link->target, is_last);
}

static bool follow_name(tracer *t, const char *path, size_t length, bool is_last) {
    h5q_entries found = {.arena = {.budget = t->at->arena.budget}};
    char *name = h5q_arena_copy(&found.arena, path, length, t->err);
    if (!name) return false;
    h5q_unescape_name(name);
    found.only = name;
    if (t->at->info.kind == H5Q_GROUP) h5q_collect_links(&t->at->header, &found, t->err);
    if (found.items.count == 0 && found.damage.total) *t->err = *h5q_damage_cause(&found.damage, 0);
    if (found.items.count == 0)
        h5q_set_error(t->err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "there is no object named \"%s\"", name);
    bool has_moved = h5q_ok(t->err) && follow_link(t, &((const h5q_item *)found.items.items)->entry, is_last);
    h5q_free_entries(&found);
    return has_moved;
}

/* Past any slashes and "." names. */
static const char *next_name(const char *path) {
    while (path[0] == '/' || (path[0] == '.' && (path[1] == '/' || !path[1]))) path++;
    return path;
}

static bool trace(tracer *t, const char *path, bool ends_path) {
    if (path[0] == '/' && !move_to(t, h5q_open_object(t->at->info.file, "/", t->err))) return false;
    for (path = next_name(path); *path;) {
        size_t length = h5q_first_name_length(path);
        const char *rest = next_name(path + length);
        if (!follow_name(t, path, length, ends_path && !*rest)) return false;
        path = rest;
    }
    return true;
}

/* ---- Choosing ---- */

static bool check_may_pass(const tracer *t, const h5q_entry *link) {
    const h5q_link_choice *choice = t->context;
    return link->link != H5Q_EXTERNAL_LINK || choice->inlines ||
           h5q_fail(t->err, H5Q_INVALID, H5Q_NO_ADDRESS,
                    "it lies in another file, behind the external link \"%s\", which is not inlined",
                    link->name);
}

/* A column of an AnnData data frame is of no use without the frame's index. */
static bool keep_index(h5q_link_choice *choice, const h5q_object *group, h5q_error *err) {
    h5q_data_frame frame;
    if (!h5q_read_data_frame(group, &choice->arena, &frame, err) || !frame.index) return h5q_ok(err);
    h5q_object *index = h5q_open_relative(group, frame.index, NULL);
    if (index && add_link(choice, &choice->on_paths, &group->info, frame.index, err))
        h5q_vector_add(&choice->ends, &(location){index->info.file, index->info.address}, sizeof(location),
                       err);
    h5q_close_object(index);
    return h5q_ok(err);
}

static bool keep_link(tracer *t, const h5q_object *group, const h5q_entry *link, bool is_last) {
    h5q_link_choice *choice = t->context;
    bool is_new = !has_object(&choice->passed, group->info.file, group->info.address);
    if (!add_link(choice, &choice->on_paths, &group->info, link->name, t->err) ||
        (is_new && !keep_index(choice, group, t->err)) ||
        !add_object(&choice->passed, group->info.file, group->info.address, t->err))
        return false;
    bool is_only_named = link->link == H5Q_USER_LINK || (link->link == H5Q_EXTERNAL_LINK && !choice->inlines);
    return !(is_last && is_only_named) && check_may_pass(t, link);
}

bool h5q_choose_only(h5q_link_choice *choice, const char *path, h5q_error *err) {
    tracer t = {
        .visit = keep_link, .context = choice, .at = h5q_open_object(choice->file, "/", err), .err = err};
    location *end = t.at && trace(&t, path, true) ? h5q_vector_push(&choice->ends, sizeof *end, err) : NULL;
    if (end) *end = (location){t.at->info.file, t.at->info.address};
    h5q_close_object(t.at);
    return h5q_ok(err);
}

/* ---- Excluding ---- */

/* Damage and warnings are left for the copy to meet. */
static void walk_quietly(h5q_enter_fn *enter, void *context, bool skims_leaves, location start,
                         const char *path) {
    bool has_warned, *earlier = h5q_mute_warnings(&has_warned);
    h5q_object *object = h5q_open_address(start.file, start.address, NULL);
    h5q_walker walker = {
        .enter = enter, .context = context, .order = H5Q_AS_STORED, .skims_leaves = skims_leaves};
    if (object) h5q_walk(&walker, object, path);
    h5q_close_object(object);
    h5q_mute_warnings(earlier);
}

/* A link back to a group above the excluded one does not make that group excluded. Nor is a committed type,
 * which holds no values, and stays if anything uses it. */
static h5q_walk_choice ban_shared_object(void *context, const h5q_visit *visit) {
    const tracer *t = context;
    h5q_link_choice *choice = t->context;
    if (!visit->object) return H5Q_WALK_PAST;
    const h5q_info *info = &visit->object->info;
    if (info->kind == H5Q_DATATYPE || has_object(&t->above, info->file, info->address) ||
        has_object(&choice->banned, info->file, info->address))
        return H5Q_WALK_PAST;
    /* A damaged count could hide a loop of groups, and an inlined link may lead to any object. */
    if (info->link_count < 2 && info->kind != H5Q_GROUP && !choice->inlines) return H5Q_WALK_PAST;
    choice->has_shared_exclusion |= info->link_count > 1;
    char *path = h5q_arena_copy(&choice->arena, visit->escaped_path, strlen(visit->escaped_path), t->err);
    return path && h5q_map_put(&choice->banned, (uintptr_t)info->file, info->address, (uintptr_t)path, t->err)
               ? H5Q_WALK_INTO
               : H5Q_WALK_STOP;
}

/* The categories of an excluded column would give away what it held. */
static bool exclude_old_categories(h5q_link_choice *choice, const h5q_object *group, const char *name,
                                   h5q_error *err) {
    h5q_object *categories = h5q_open_relative(group, H5Q_OLD_CATEGORIES, NULL);
    if (categories) add_link(choice, &choice->excluded, &categories->info, name, err);
    h5q_close_object(categories);
    return h5q_ok(err);
}

static bool exclude_last_link(tracer *t, const h5q_object *group, const h5q_entry *link, bool is_last) {
    h5q_link_choice *choice = t->context;
    if (!add_object(&t->above, group->info.file, group->info.address, t->err)) return false;
    if (!is_last) return check_may_pass(t, link);
    if (h5q_check_link_is_optional(group, link->name, t->err) &&
        add_link(choice, &choice->excluded, &group->info, link->name, t->err) &&
        exclude_old_categories(choice, group, link->name, t->err) && link->link == H5Q_HARD_LINK)
        walk_quietly(ban_shared_object, t, false, (location){group->info.file, link->address}, t->path);
    return false;
}

static bool exclude_path(h5q_link_choice *choice, const char *path, h5q_error *err) {
    tracer t = {.visit = exclude_last_link,
                .context = choice,
                .at = h5q_open_object(choice->file, "/", err),
                .path = path,
                .err = err};
    if (t.at && trace(&t, path, true))
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the root group cannot be left out");
    h5q_close_object(t.at);
    h5q_map_free(&t.above);
    return h5q_ok(err);
}

typedef struct {
    h5q_link_choice *choice;
    const char *pattern;
    h5q_map entered;
    unsigned hops;
    bool has_matched;
    h5q_error *err;
} glob_search;

static h5q_walk_choice exclude_if_it_fits(void *context, const h5q_visit *visit) {
    glob_search *search = context;
    h5q_link_choice *choice = search->choice;
    if (visit->link && (h5q_fits_glob(search->pattern, visit->name) ||
                        h5q_path_fits_glob(search->pattern, visit->escaped_path, search->err))) {
        search->has_matched = true;
        if (exclude_path(choice, visit->escaped_path, search->err)) return H5Q_WALK_PAST;
        h5q_explain(search->err, "%s", visit->escaped_path);
    }
    if (!h5q_ok(search->err)) return H5Q_WALK_STOP;

    /* What an inlined link brings in is searched too, as far as a path can reach. */
    if (choice->inlines && visit->link && visit->link->link != H5Q_HARD_LINK &&
        search->hops < choice->file->set->options.max_link_hops) {
        h5q_object *target = h5q_list_open(visit->siblings, visit->index, NULL);
        search->hops++;
        if (target && target->info.file != choice->file)
            walk_quietly(exclude_if_it_fits, search, true,
                         (location){target->info.file, target->info.address}, visit->escaped_path);
        search->hops--;
        h5q_close_object(target);
    }
    const h5q_info *info = visit->object ? &visit->object->info : NULL;
    return info && h5q_map_add(&search->entered, (uintptr_t)info->file, info->address, search->err)
               ? H5Q_WALK_INTO
               : H5Q_WALK_PAST;
}

static location root_of(const h5q_link_choice *choice) {
    return (location){choice->file, choice->file->space.info.root_address};
}

bool h5q_choose_to_exclude(h5q_link_choice *choice, const char *path, h5q_error *err) {
    if (exclude_path(choice, path, err)) return true;
    if (err->code != H5Q_NOT_FOUND || !strpbrk(path, "*?[")) return false;
    glob_search search = {.choice = choice, .pattern = path, .err = h5q_clear(err)};
    walk_quietly(exclude_if_it_fits, &search, true, root_of(choice), "/");
    h5q_map_free(&search.entered);
    if (!search.has_matched) h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "no object fits this pattern");
    return h5q_ok(err);
}

/* ---- Finding all that is kept whole ---- */

typedef struct {
    h5q_link_choice *choice;
    h5q_vector groups; /* of const h5q_object *: those that the walk is inside */
    h5q_map reached;
    h5q_error *err;
} marker;

static const h5q_object *parent_of(const marker *m, const h5q_visit *visit) {
    return visit->link ? ((const h5q_object **)m->groups.items)[visit->depth - 1] : NULL;
}

static location location_of(const marker *m, const h5q_visit *visit) {
    if (visit->link) return (location){parent_of(m, visit)->info.file, visit->link->address};
    return (location){visit->object->info.file, visit->object->info.address};
}

/* Add the object to the set, and go into it if it is a group that is new there. */
static h5q_walk_choice enter_once(marker *m, h5q_map *set, const h5q_visit *visit) {
    location at = location_of(m, visit);
    if (h5q_map_add(set, (uintptr_t)at.file, at.address, m->err) && visit->object) {
        m->groups.count = visit->depth;
        if (h5q_vector_add(&m->groups, &visit->object, sizeof(void *), m->err)) return H5Q_WALK_INTO;
    }
    return h5q_ok(m->err) ? H5Q_WALK_PAST : H5Q_WALK_STOP;
}

static h5q_walk_choice mark_whole(void *context, const h5q_visit *visit) {
    marker *m = context;
    const h5q_object *parent = parent_of(m, visit);
    if (parent &&
        (visit->link->link != H5Q_HARD_LINK || has_link(&m->choice->excluded, &parent->info, visit->name)))
        return H5Q_WALK_PAST;
    return enter_once(m, &m->choice->whole, visit);
}

static h5q_walk_choice refuse_if_banned(void *context, const h5q_visit *visit) {
    marker *m = context;
    const h5q_object *parent = parent_of(m, visit);
    if (parent && !h5q_choice_keeps_link(m->choice, parent, visit->name)) return H5Q_WALK_PAST;
    if (parent && visit->link->link != H5Q_HARD_LINK) return H5Q_WALK_PAST;
    location at = location_of(m, visit);
    if (!h5q_check_not_excluded(m->choice, at.file, at.address, visit->escaped_path, m->err))
        return H5Q_WALK_STOP;
    return enter_once(m, &m->reached, visit);
}

bool h5q_settle_link_choice(h5q_link_choice *choice, h5q_error *err) {
    marker m = {.choice = choice, .err = h5q_clear(err)};
    if (choice->on_paths.count == 0) walk_quietly(mark_whole, &m, true, root_of(choice), "/");
    for (size_t i = 0; i < choice->ends.count && h5q_ok(err); i++)
        walk_quietly(mark_whole, &m, true, ((const location *)choice->ends.items)[i], "/");
    if (choice->has_shared_exclusion && h5q_ok(err))
        walk_quietly(refuse_if_banned, &m, true, root_of(choice), "/");
    h5q_vector_free(&m.groups);
    h5q_map_free(&m.reached);
    return h5q_ok(err);
}

/* ---- Questions ---- */

bool h5q_choice_keeps_link(const h5q_link_choice *choice, const h5q_object *group, const char *name) {
    if (!choice) return true;
    const h5q_info *info = &group->info;
    if (has_link(&choice->excluded, info, name)) return false;
    bool is_only_passed = has_object(&choice->passed, info->file, info->address) &&
                          !has_object(&choice->whole, info->file, info->address);
    return !is_only_passed || has_link(&choice->on_paths, info, name);
}

bool h5q_check_not_excluded(const h5q_link_choice *choice, const h5q_file *file, uint64_t address,
                            const char *path, h5q_error *err) {
    const char *excluded = choice ? h5q_map_pointer(&choice->banned, (uintptr_t)file, address) : NULL;
    return !excluded ||
           h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                    "%s is excluded, but would stay in the copy under its other name %s; exclude that too",
                    excluded, path);
}

bool h5q_choice_leaves_out(const h5q_link_choice *choice, h5q_file *file, uint64_t address) {
    if (!choice || file != choice->file || has_object(&choice->whole, file, address) ||
        has_object(&choice->passed, file, address))
        return false;
    h5q_error ignored;
    const h5q_path_index *paths = h5q_index_paths(file, H5Q_BY_NAME, false, h5q_clear(&ignored));
    return !paths || h5q_spell_path(paths, address, false, NULL) > 0;
}

typedef struct {
    const h5q_link_choice *choice;
    bool is_cut;
} path_check;

static bool check_link(tracer *t, const h5q_object *group, const h5q_entry *link, bool is_last) {
    (void)is_last;
    path_check *check = t->context;
    check->is_cut = !h5q_choice_keeps_link(check->choice, group, link->name);
    return !check->is_cut && link->link != H5Q_EXTERNAL_LINK;
}

static bool trace_to_cut(const h5q_link_choice *choice, location start, const char *path, visit_fn *visit) {
    h5q_error ignored;
    path_check check = {.choice = choice};
    tracer t = {.visit = visit,
                .context = &check,
                .at = h5q_open_address(start.file, start.address, &ignored),
                .err = &ignored};
    if (t.at) trace(&t, path, true);
    h5q_close_object(t.at);
    return check.is_cut;
}

bool h5q_choice_cuts_path(const h5q_link_choice *choice, const h5q_object *group, const char *path) {
    return choice &&
           trace_to_cut(choice, (location){group->info.file, group->info.address}, path, check_link);
}

static bool check_exclusion(tracer *t, const h5q_object *group, const h5q_entry *link, bool is_last) {
    (void)is_last;
    path_check *check = t->context;
    check->is_cut = has_link(&check->choice->excluded, &group->info, link->name);
    return !check->is_cut;
}

bool h5q_choice_excludes(const h5q_link_choice *choice, const char *path) {
    return trace_to_cut(choice, root_of(choice), path, check_exclusion);
}
