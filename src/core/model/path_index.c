#include "core/model/path_index.h"

#include "core/base/lock.h"
#include "core/base/map.h"
#include "core/base/muting.h"
#include "core/model/file.h"
#include "core/model/path_names.h"
#include "core/model/walk.h"
#include "core/read/editing.h"

#include <assert.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { OBJECTS_PER_PART = 256 };

/* The two kinds of key in an index's map. */
enum { OBJECT, USED_TYPE };

/* Whole paths would take quadratic memory in a deep file, so each object has just its last link. */
typedef struct {
    size_t parent, name; /* an entry, and a position in `names` */
} entry;

struct h5q_path_index {
    h5q_vector entries; /* the root is the first */
    h5q_vector names;   /* of char: one string after another */
    h5q_map numbers;    /* from an object's address to its entry plus 1 */
    h5q_vector types; /* of addresses: the committed types that datasets use; in the end, the unnamed ones */
    h5q_error damage;
    bool has_aliases;
};

/* ---- Making an index ---- */

typedef struct {
    h5q_path_index *index;
    size_t group; /* the entry that the walk is inside */
    h5q_error *err;
} builder;

/* What the index needs to know of one step of the walk. */
typedef struct {
    enum { LEAF, GROUP, END_OF_GROUP } kind;
    uint64_t address, type_address;
} step;

static bool is_hard(const h5q_visit *visit) {
    return !visit->link || visit->link->link == H5Q_HARD_LINK;
}

static step step_to(const h5q_visit *visit) {
    if (!visit->object) return (step){LEAF, visit->link->address, H5Q_NO_ADDRESS};
    const h5q_info *info = h5q_describe(visit->object);
    return (step){info->kind == H5Q_GROUP ? GROUP : LEAF, info->address,
                  info->kind == H5Q_DATASET ? info->type->address : H5Q_NO_ADDRESS};
}

static bool add_name(h5q_vector *names, const char *name, h5q_error *err) {
    size_t size = strlen(name) + 1;
    while (names->capacity - names->count < size)
        if (!h5q_vector_grow(names, 1, err)) return false;
    memcpy((char *)names->items + names->count, name, size);
    names->count += size;
    return true;
}

/* False if the object was seen before, or memory ran out. */
static bool add_object(builder *b, step to, const char *name) {
    h5q_path_index *index = b->index;
    if (h5q_map_get(&index->numbers, OBJECT, to.address)) {
        index->has_aliases = true;
        return false;
    }
    entry *added = h5q_vector_push(&index->entries, sizeof *added, b->err);
    if (!added) return false;
    *added = (entry){b->group, index->names.count};
    if (!add_name(&index->names, name, b->err) ||
        !h5q_map_put(&index->numbers, OBJECT, to.address, index->entries.count, b->err))
        return false;
    if (to.kind == GROUP) b->group = index->entries.count - 1;

    if (to.type_address == H5Q_NO_ADDRESS || h5q_map_get(&index->numbers, USED_TYPE, to.type_address))
        return true;
    uint64_t *type = h5q_vector_push(&index->types, sizeof *type, b->err);
    if (type) *type = to.type_address;
    return type && h5q_map_put(&index->numbers, USED_TYPE, to.type_address, 1, b->err);
}

static h5q_walk_choice enter(void *context, const h5q_visit *visit) {
    builder *b = context;
    if (!h5q_ok(b->err)) return H5Q_WALK_STOP;
    return is_hard(visit) && add_object(b, step_to(visit), visit->name) ? H5Q_WALK_INTO : H5Q_WALK_PAST;
}

static void leave(void *context, const h5q_visit *visit) {
    (void)visit;
    builder *b = context;
    b->group = ((const entry *)b->index->entries.items)[b->group].parent;
}

static void keep_fault(void *context, const char *path, const h5q_error *error) {
    (void)path;
    builder *b = context;
    h5q_error *kept = error->code == H5Q_NOMEM ? b->err : &b->index->damage;
    if (h5q_ok(kept)) *kept = *error;
}

/* Opening the objects is most of the work, so other threads log the steps of a part ahead of its turn. */
typedef struct {
    h5q_vector steps;
    h5q_vector names; /* of char: a string for each step */
    h5q_map groups;   /* the set that the part has gone into */
    h5q_error error;
} step_log;

static void *new_log(void *context) {
    (void)context;
    return calloc(1, sizeof(step_log));
}

static void free_log(void *result) {
    step_log *log = result;
    h5q_vector_free(&log->steps);
    h5q_vector_free(&log->names);
    h5q_map_free(&log->groups);
    free(log);
}

static void begin_log(void *result) {
    step_log *log = result;
    log->steps.count = log->names.count = 0;
    h5q_map_free(&log->groups);
    h5q_clear(&log->error);
}

static bool log_step(step_log *log, step taken, const char *name) {
    step *logged = h5q_vector_push(&log->steps, sizeof *logged, &log->error);
    if (logged) *logged = taken;
    return logged && add_name(&log->names, name, &log->error);
}

static h5q_walk_choice log_object(void *result, const h5q_visit *visit) {
    step_log *log = result;
    if (!is_hard(visit)) return H5Q_WALK_PAST;
    step to = step_to(visit);
    if (to.kind == GROUP && h5q_map_get(&log->groups, OBJECT, to.address)) to.kind = LEAF;
    if (!log_step(log, to, visit->name)) return H5Q_WALK_STOP;
    if (to.kind == LEAF) return H5Q_WALK_PAST;
    return h5q_map_put(&log->groups, OBJECT, to.address, 1, &log->error) ? H5Q_WALK_INTO : H5Q_WALK_STOP;
}

static void log_end_of_group(void *result, const h5q_visit *visit) {
    (void)visit;
    log_step(result, (step){.kind = END_OF_GROUP}, "");
}

/* A log is of no use if it went into a group that was seen before. */
static bool commit_log(void *context, void *result) {
    builder *b = context;
    const step_log *log = result;
    if (!h5q_ok(b->err) || !h5q_ok(&log->error)) return false;
    uint64_t key, address;
    for (size_t at = 0; h5q_map_next(&log->groups, &at, &key, &address);)
        if (h5q_map_get(&b->index->numbers, OBJECT, address)) return false;

    const step *steps = log->steps.items;
    const char *name = log->names.items;
    for (size_t i = 0; i < log->steps.count && h5q_ok(b->err); i++, name += strlen(name) + 1) {
        if (steps[i].kind == END_OF_GROUP)
            leave(b, NULL);
        else
            add_object(b, steps[i], name);
    }
    return true;
}

static uint64_t count_objects(void *context) {
    return ((const builder *)context)->index->entries.count;
}

static const h5q_speculation logging = {.new_result = new_log,
                                        .free_result = free_log,
                                        .begin = begin_log,
                                        .enter = log_object,
                                        .leave = log_end_of_group,
                                        .commit = commit_log,
                                        .amount_made = count_objects,
                                        .part_amount = OBJECTS_PER_PART};

static void free_index(h5q_path_index *index) {
    if (!index) return;
    h5q_vector_free(&index->entries);
    h5q_vector_free(&index->names);
    h5q_vector_free(&index->types);
    h5q_map_free(&index->numbers);
    free(index);
}

static h5q_path_index *make_index(h5q_file *file, h5q_order order, bool descending, h5q_error *err) {
    h5q_path_index *index = h5q_alloc_zeroed(1, sizeof *index, err);
    if (!index) return NULL;
    builder b = {.index = index, .err = err};
    h5q_walker walker = {.enter = enter,
                         .leave = leave,
                         .fault = keep_fault,
                         .context = &b,
                         .order = order,
                         .descending = descending,
                         .speculation = &logging,
                         .skims_leaves = true};
    bool has_warned, *earlier = h5q_mute_warnings(&has_warned);
    h5q_error error;
    h5q_object *root = h5q_open_address(file, h5q_describe_file(file)->root_address, &error);
    if (root)
        h5q_walk(&walker, root, "/");
    else
        keep_fault(&b, "/", &error);
    h5q_close_object(root);
    h5q_mute_warnings(earlier);
    if (!h5q_ok(err)) {
        free_index(index);
        return NULL;
    }

    uint64_t *types = index->types.items;
    size_t unnamed = 0;
    for (size_t i = 0; i < index->types.count; i++)
        if (!h5q_map_get(&index->numbers, OBJECT, types[i])) types[unnamed++] = types[i];
    index->types.count = unnamed;
    return index;
}

/* ---- Keeping a file's indexes ---- */

enum { ORDERS = H5Q_AS_STORED + 1 };

typedef struct {
    h5q_path_index *_Atomic index; /* set once, so it is read without the lock */
    bool is_being_made;
    unsigned fork_count; /* of the process that is making it; a child must make its own */
} index_slot;

struct h5q_path_indexes {
    h5q_lock lock;
    index_slot slots[ORDERS][2]; /* ascending and descending */
};

void h5q_free_path_indexes(struct h5q_path_indexes *indexes) {
    if (!indexes) return;
    for (size_t order = 0; order < ORDERS; order++) {
        free_index(indexes->slots[order][0].index);
        free_index(indexes->slots[order][1].index);
    }
    h5q_destroy_lock(&indexes->lock);
    free(indexes);
}

static struct h5q_path_indexes *indexes_of(h5q_file *file, h5q_error *err) {
    struct h5q_path_indexes *known = file->path_indexes;
    if (known) return known;
    struct h5q_path_indexes *fresh = h5q_alloc_zeroed(1, sizeof *fresh, err);
    if (!fresh) return NULL;
    h5q_init_lock(&fresh->lock);
    if (atomic_compare_exchange_strong(&file->path_indexes, &known, fresh)) return fresh;
    h5q_free_path_indexes(fresh);
    return known;
}

const h5q_path_index *h5q_index_paths(h5q_file *file, h5q_order order, bool descending, h5q_error *err) {
    assert((unsigned)order < ORDERS);
    struct h5q_path_indexes *indexes = indexes_of(file, err);
    if (!indexes) return NULL;
    index_slot *slot = &indexes->slots[order][descending];
    if (slot->index) return slot->index;

    h5q_take_lock(&indexes->lock);
    while (slot->is_being_made && slot->fork_count == h5q_fork_count()) h5q_await_change(&indexes->lock);
    h5q_path_index *index = slot->index;
    slot->is_being_made = !index;
    slot->fork_count = h5q_fork_count();
    h5q_drop_lock(&indexes->lock);
    if (index) return index;

    index = make_index(file, order, descending, err);
    h5q_take_lock(&indexes->lock);
    slot->index = index;
    slot->is_being_made = false;
    h5q_announce_change(&indexes->lock);
    h5q_drop_lock(&indexes->lock);
    return index;
}

/* ---- Asking an index ---- */

size_t h5q_spell_path(const h5q_path_index *index, uint64_t address, bool escapes, char *out) {
    uint64_t number = h5q_map_get(&index->numbers, OBJECT, address);
    if (!number) return 0;
    const entry *entries = index->entries.items;
    const char *names = index->names.items;
    size_t length = 0;
    for (size_t i = number - 1; i; i = entries[i].parent)
        length += 1 + h5q_spell_name(names + entries[i].name, escapes, NULL);
    if (out) {
        out[0] = '/';
        char *end = out + length;
        for (size_t i = number - 1; i; i = entries[i].parent) {
            end -= h5q_spell_name(names + entries[i].name, escapes, NULL);
            h5q_spell_name(names + entries[i].name, escapes, end);
            *--end = '/';
        }
        assert(end == out);
    }
    return length ? length : strlen("/");
}

bool h5q_has_aliases(const h5q_path_index *index) {
    return index->has_aliases;
}

const h5q_error *h5q_path_index_damage(const h5q_path_index *index) {
    return h5q_ok(&index->damage) ? NULL : &index->damage;
}

uint64_t h5q_unnamed_type(const h5q_path_index *index, size_t n) {
    return n < index->types.count ? ((const uint64_t *)index->types.items)[n] : H5Q_NO_ADDRESS;
}

static char *copy_path(const h5q_path_index *index, uint64_t address, h5q_error *err) {
    size_t length = h5q_spell_path(index, address, true, NULL);
    if (!length) {
        if (!h5q_ok(&index->damage)) *err = index->damage;
        h5q_set_error(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "no link leads to the object at address %" PRIu64,
                      address);
        return NULL;
    }
    char *path = h5q_alloc(length + 1, err);
    if (path) path[h5q_spell_path(index, address, true, path)] = '\0';
    return path;
}

static char *find_path(h5q_file *file, uint64_t address, h5q_error *err) {
    const h5q_path_index *index = h5q_index_paths(file, H5Q_BY_NAME, false, err);
    if (!index) return NULL;
    if (index->damage.code != H5Q_IO || h5q_spell_path(index, address, true, NULL))
        return copy_path(index, address, err);

    /* A read failed while the index was made, and a host that was down may be back. */
    h5q_path_index *again = make_index(file, H5Q_BY_NAME, false, err);
    char *path = again ? copy_path(again, address, err) : NULL;
    free_index(again);
    return path;
}

/* An editor frees the index at each change of a link, and so waits for this turn. */
char *h5q_path_of(h5q_file *file, uint64_t address, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_reading reading;
    if (!h5q_begin_reading(&file->space, &reading, err)) return NULL;
    char *path = find_path(file, address, err);
    h5q_end_reading(&reading);
    return path;
}
