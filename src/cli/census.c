/* Opening the objects is most of the work, so other threads scout parts of a large group ahead. A scout logs
 * all that lies below its links, whether seen before or not, and the logs are recorded in order. A part with
 * a fault or too many links, as a loop gives, is walked again in its turn. */
#include "cli/census.h"

#include "base/checked.h"
#include "base/parallel.h"
#include "cli/walk.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    PART_OBJECTS = 256, /* to aim at */
    MOST_LINKS = 4096,  /* that one scout lists */
    FEWEST_PARTS = 4,
    MOST_THREADS = 16,
    DEEPEST_GROUP = 8, /* each costs C stack */
    PATIENCE = 8       /* how many more scouts may fail than succeed */
};

enum { OBJECTS, USED_TYPES };

typedef struct {
    census *found;
    walker walker;
    size_t group; /* the entry that the walk is inside */
    unsigned threads, groups_in_parts;
    atomic_long patience;
} recorder;

typedef struct {
    enum { LEAF, GROUP, END_OF_GROUP } kind;
    uint64_t address, type_address;
    size_t name; /* a position in the log's `names` */
} sighting;

typedef struct {
    h5q_vector sightings;
    text names;
    size_t links_listed;
    bool has_failed;
} scout_log;

typedef struct {
    recorder *recorder;
    walk_span links;
    size_t links_per_part;
    scout_log *logs; /* one for each slot */
} group_job;

size_t number_in_census(const census *s, uint64_t address) {
    return h5q_map_get(&s->numbers, OBJECTS, address);
}

static sighting sighting_of(const h5q_object *object, size_t name) {
    const h5q_info *info = h5q_describe(object);
    return (sighting){info->kind == H5Q_GROUP ? GROUP : LEAF, info->address,
                      info->kind == H5Q_DATASET ? info->type->address : H5Q_NO_ADDRESS, name};
}

/* False if the object was seen before. */
static bool record(recorder *r, sighting seen, const char *name) {
    census *s = r->found;
    if (number_in_census(s, seen.address)) {
        s->has_aliases = true;
        return false;
    }
    *(census_entry *)must_push(&s->entries, sizeof(census_entry)) = (census_entry){r->group, s->names.size};
    text_append(&s->names, name, strlen(name) + 1);
    h5q_error error;
    if (!h5q_map_put(&s->numbers, OBJECTS, seen.address, s->entries.count, h5q_clear(&error)))
        out_of_memory();
    if (seen.kind == GROUP) r->group = s->entries.count - 1;
    if (seen.type_address != H5Q_NO_ADDRESS && add_to_set(&s->numbers, USED_TYPES, seen.type_address))
        *(uint64_t *)must_push(&s->types, sizeof(uint64_t)) = seen.type_address;
    return true;
}

static walk_choice record_object(void *context, const visit *v) {
    return v->object && record(context, sighting_of(v->object, 0), v->name) ? WALK_INTO : WALK_PAST;
}

static void record_end(void *context, const visit *v) {
    (void)v;
    recorder *r = context;
    r->group = ((const census_entry *)r->found->entries.items)[r->group].parent;
}

static void record_fault(void *context, const char *path, const h5q_error *error) {
    (void)path;
    census *s = ((recorder *)context)->found;
    if (h5q_ok(&s->damage)) s->damage = *error;
}

/* ---- Scouts ---- */

static walk_choice log_object(void *context, const visit *v) {
    scout_log *log = context;
    if (log->has_failed) return WALK_STOP;
    if (!v->object) return WALK_PAST;
    *(sighting *)must_push(&log->sightings, sizeof(sighting)) = sighting_of(v->object, log->names.size);
    text_append(&log->names, v->name, strlen(v->name) + 1);
    return WALK_INTO;
}

static size_t log_links(void *context, const walk_span *all) {
    scout_log *log = context;
    log->links_listed += all->end;
    log->has_failed |= log->links_listed > MOST_LINKS;
    return 0;
}

static void log_end(void *context, const visit *v) {
    (void)v;
    *(sighting *)must_push(&((scout_log *)context)->sightings, sizeof(sighting)) =
        (sighting){.kind = END_OF_GROUP};
}

static void log_fault(void *context, const char *path, const h5q_error *error) {
    (void)path;
    (void)error;
    ((scout_log *)context)->has_failed = true;
}

static bool scout_part(void *context, uint64_t number, unsigned slot) {
    const group_job *job = context;
    scout_log *log = &job->logs[slot];
    log->sightings.count = log->names.size = log->links_listed = 0;
    log->has_failed = job->recorder->patience <= 0;
    const walker *own = &job->recorder->walker;
    walker scout = {log_object, log_end, log_fault, log, own->order, own->descending, log_links};
    walk_span part = nth_part(job->links, job->links_per_part, number);
    if (!log->has_failed) walk_part(&scout, &part);
    return true;
}

/* Returns how many sightings were in vain, being inside groups that were seen before. */
static size_t record_log(recorder *r, const scout_log *log) {
    const sighting *sightings = log->sightings.items;
    size_t in_vain = 0, depth_skipped = 0;
    for (size_t i = 0; i < log->sightings.count; i++) {
        sighting seen = sightings[i];
        if (depth_skipped) {
            in_vain++;
            depth_skipped = depth_skipped + (seen.kind == GROUP) - (seen.kind == END_OF_GROUP);
        } else if (seen.kind == END_OF_GROUP) {
            record_end(r, NULL);
        } else if (!record(r, seen, log->names.data + seen.name)) {
            depth_skipped = seen.kind == GROUP;
        }
    }
    return in_vain;
}

static bool record_part(void *context, uint64_t number, unsigned slot) {
    const group_job *job = context;
    recorder *r = job->recorder;
    const scout_log *log = &job->logs[slot];
    bool has_helped = !log->has_failed && record_log(r, log) < PART_OBJECTS;
    /* A failure weighs what it cost, or links back to one large group would make the work quadratic. */
    r->patience += has_helped ? 1 : -1 - (long)(log->links_listed / MOST_LINKS);
    walk_span part = nth_part(job->links, job->links_per_part, number);
    if (log->has_failed) walk_part(&r->walker, &part);
    return true;
}

static void scout_parts(group_job *job, uint64_t count) {
    size_t slots = 2 * (size_t)job->recorder->threads;
    job->logs = must_allocate(slots, sizeof *job->logs);
    h5q_run_ordered(job->recorder->threads, count, scout_part, record_part, job);
    for (scout_log *log = job->logs; log < job->logs + slots; log++) {
        h5q_vector_free(&log->sightings);
        text_free(&log->names);
    }
    free(job->logs);
}

/* What lies below the first link tells how to cut up the rest. */
static size_t record_in_parts(void *context, const walk_span *all) {
    recorder *r = context;
    if (r->threads == 1 || all->end <= FEWEST_PARTS || r->groups_in_parts == DEEPEST_GROUP ||
        r->patience <= 0)
        return 0;
    r->groups_in_parts++;
    size_t before = r->found->entries.count;
    walk_part(&r->walker, &(walk_span){all->path, all->depth, all->links, 0, 1});
    group_job job = {r, *all, h5q_divide_up(PART_OBJECTS, h5q_max(r->found->entries.count - before, 1)),
                     NULL};
    job.links.first = 1;
    uint64_t parts = h5q_divide_up(all->end - 1, job.links_per_part);
    if (parts >= FEWEST_PARTS) scout_parts(&job, parts);
    r->groups_in_parts--;
    return parts >= FEWEST_PARTS ? all->end : 1;
}

/* ---- The whole ---- */

static void keep_unnamed_types(census *s) {
    uint64_t *types = s->types.items;
    size_t unnamed = 0;
    for (size_t i = 0; i < s->types.count; i++)
        if (!number_in_census(s, types[i])) types[unnamed++] = types[i];
    s->types.count = unnamed;
}

census *take_census(h5q_file *file, h5q_order order, bool descending) {
    const h5q_file_info *info = h5q_describe_file(file);
    recorder r = {.found = must_allocate(1, sizeof(census)),
                  .threads = (unsigned)h5q_min(info->threads, MOST_THREADS),
                  .patience = PATIENCE};
    r.walker = (walker){record_object, record_end, record_fault, &r, order, descending, record_in_parts};
    h5q_object *root = h5q_open_address(file, info->root_address, &r.found->damage);
    if (root) walk(&r.walker, root, "/");
    h5q_close_object(root);
    keep_unnamed_types(r.found);
    return r.found;
}

void free_census(census *s) {
    if (!s) return;
    h5q_vector_free(&s->entries);
    h5q_vector_free(&s->types);
    h5q_map_free(&s->numbers);
    text_free(&s->names);
    free(s);
}
