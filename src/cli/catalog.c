#include "cli/catalog.h"

#include "cli/containers.h"
#include "cli/walk.h"

#include <pthread.h>
#include <stdlib.h>

/* Whole paths would take quadratic memory in a deep file, so each object has just its last link. */
typedef struct {
    size_t parent, name; /* an entry, and a position in `names` */
} entry;

typedef struct {
    h5q_vector entries; /* the root is the first */
    h5q_map numbers;    /* from an address to its entry's index plus 1 */
    text names;
    h5q_vector types; /* of addresses: those that datasets use, and in the end only the unnamed ones */
    h5q_error damage; /* the first that hid a part of the file from the walk */
    bool has_aliases;
    size_t group; /* the entry that the walk is inside */
} survey;

struct catalog {
    h5q_order order;
    bool descending;
    pthread_mutex_t lock;
    h5q_vector surveys; /* of survey *, by file number */
};

enum { OBJECTS, USED_TYPES };

static void number_object(survey *s, uint64_t address) {
    h5q_error error;
    if (!h5q_map_put(&s->numbers, OBJECTS, address, s->entries.count, h5q_clear(&error))) out_of_memory();
}

static walk_choice record_object(void *context, const visit *v) {
    survey *s = context;
    const h5q_info *info = v->object ? h5q_describe(v->object) : NULL;
    if (!info) return WALK_PAST;
    if (h5q_map_get(&s->numbers, OBJECTS, info->address)) {
        s->has_aliases = true;
        return WALK_PAST;
    }
    *(entry *)must_push(&s->entries, sizeof(entry)) = (entry){s->group, s->names.size};
    text_append(&s->names, v->name, strlen(v->name) + 1);
    number_object(s, info->address);
    if (info->kind == H5Q_GROUP) s->group = s->entries.count - 1;
    if (info->kind == H5Q_DATASET && info->type->address != H5Q_NO_ADDRESS &&
        add_to_set(&s->numbers, USED_TYPES, info->type->address))
        *(uint64_t *)must_push(&s->types, sizeof(uint64_t)) = info->type->address;
    return WALK_INTO;
}

static void leave_group(void *context, const visit *v) {
    (void)v;
    survey *s = context;
    s->group = ((const entry *)s->entries.items)[s->group].parent;
}

static void note_fault(void *context, const char *path, const h5q_error *error) {
    (void)path;
    survey *s = context;
    if (h5q_ok(&s->damage)) s->damage = *error;
}

/* Faults are left for the command's own walk to report. */
static survey *make_survey(const catalog *c, h5q_file *file) {
    survey *s = must_allocate(1, sizeof *s);
    h5q_object *root = h5q_open_address(file, h5q_describe_file(file)->root_address, &s->damage);
    walker w = {.enter = record_object,
                .leave = leave_group,
                .fault = note_fault,
                .context = s,
                .order = c->order,
                .descending = c->descending};
    if (root) walk(&w, root, "/");
    h5q_close_object(root);
    uint64_t *types = s->types.items;
    size_t unnamed = 0;
    for (size_t i = 0; i < s->types.count; i++)
        if (!h5q_map_get(&s->numbers, OBJECTS, types[i])) types[unnamed++] = types[i];
    s->types.count = unnamed;
    return s;
}

static const survey *survey_of(catalog *c, h5q_file *file) {
    unsigned number = h5q_describe_file(file)->number;
    pthread_mutex_lock(&c->lock);
    while (c->surveys.count <= number) *(survey **)must_push(&c->surveys, sizeof(void *)) = NULL;
    survey **slot = (survey **)c->surveys.items + number;
    if (!*slot) *slot = make_survey(c, file);
    const survey *found = *slot;
    pthread_mutex_unlock(&c->lock);
    return found;
}

catalog *new_catalog(h5q_order order, bool descending) {
    catalog *c = must_allocate(1, sizeof *c);
    c->order = order;
    c->descending = descending;
    pthread_mutex_init(&c->lock, NULL);
    return c;
}

void free_catalog(catalog *c) {
    for (size_t i = 0; i < c->surveys.count; i++) {
        survey *s = ((survey **)c->surveys.items)[i];
        if (!s) continue;
        h5q_vector_free(&s->entries);
        h5q_vector_free(&s->types);
        h5q_map_free(&s->numbers);
        text_free(&s->names);
        free(s);
    }
    h5q_vector_free(&c->surveys);
    pthread_mutex_destroy(&c->lock);
    free(c);
}

bool append_path(catalog *c, h5q_file *file, uint64_t address, text *out) {
    const survey *s = survey_of(c, file);
    const entry *entries = s->entries.items;
    size_t number = h5q_map_get(&s->numbers, OBJECTS, address), length = 0;
    if (number == 1) text_char(out, '/');
    if (number <= 1) return number;
    for (size_t i = number - 1; i; i = entries[i].parent)
        length += 1 + strlen(s->names.data + entries[i].name);
    char *end = text_reserve(out, length) + length;
    out->size += length;
    for (size_t i = number - 1; i; i = entries[i].parent) {
        size_t size = strlen(s->names.data + entries[i].name);
        end -= size;
        memcpy(end, s->names.data + entries[i].name, size);
        *--end = '/';
    }
    return true;
}

bool has_aliases(catalog *c, h5q_file *file) {
    return survey_of(c, file)->has_aliases;
}

bool may_be_lost(catalog *c, h5q_file *file, h5q_error *cause) {
    const survey *s = survey_of(c, file);
    if (h5q_ok(&s->damage)) return false;
    *cause = s->damage;
    h5q_explain(cause, "a reference's target may be in a damaged part of the file");
    return true;
}

uint64_t unnamed_type(catalog *c, h5q_file *file, size_t index) {
    const survey *s = survey_of(c, file);
    return index < s->types.count ? ((const uint64_t *)s->types.items)[index] : H5Q_NO_ADDRESS;
}
