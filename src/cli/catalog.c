#include "cli/catalog.h"

#include "cli/census.h"
#include "text/containers.h"

#include <pthread.h>
#include <stdlib.h>

struct catalog {
    h5q_order order;
    bool descending;
    pthread_mutex_t lock;
    h5q_vector censuses; /* of census *, by file number */
};

static const census *census_of(catalog *c, h5q_file *file) {
    unsigned number = h5q_describe_file(file)->number;
    pthread_mutex_lock(&c->lock);
    while (c->censuses.count <= number) *(census **)must_push(&c->censuses, sizeof(void *)) = NULL;
    census **slot = (census **)c->censuses.items + number;
    if (!*slot) *slot = take_census(file, c->order, c->descending);
    const census *found = *slot;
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
    for (size_t i = 0; i < c->censuses.count; i++) free_census(((census **)c->censuses.items)[i]);
    h5q_vector_free(&c->censuses);
    pthread_mutex_destroy(&c->lock);
    free(c);
}

bool append_path(catalog *c, h5q_file *file, uint64_t address, text *out) {
    const census *s = census_of(c, file);
    const census_entry *entries = s->entries.items;
    size_t number = number_in_census(s, address), length = 0;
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
    return census_of(c, file)->has_aliases;
}

bool may_be_lost(catalog *c, h5q_file *file, h5q_error *cause) {
    const census *s = census_of(c, file);
    if (h5q_ok(&s->damage)) return false;
    *cause = s->damage;
    h5q_explain(cause, "a reference's target may be in a damaged part of the file");
    return true;
}

uint64_t unnamed_type(catalog *c, h5q_file *file, size_t index) {
    const census *s = census_of(c, file);
    return index < s->types.count ? ((const uint64_t *)s->types.items)[index] : H5Q_NO_ADDRESS;
}
