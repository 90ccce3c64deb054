#include "core/io/joined.h"

#include "core/base/checked.h"

#include <stdlib.h>

typedef struct {
    h5q_store *store;
    uint64_t start, end;
    uint64_t next_gap; /* the end of the members that follow this one without a gap */
} member;

typedef struct {
    h5q_store store;
    h5q_vector members;
} joined;

bool h5q_add_member(h5q_vector *members, uint64_t start, h5q_store *store, h5q_error *err) {
    member *m = h5q_vector_push(members, sizeof *m, err);
    if (m)
        *m = (member){.store = store, .start = start, .end = h5q_add(start, store->size)};
    else
        store->close(store);
    return m;
}

/* The last member that starts at or before `offset`, or else the first. */
static const member *member_at(const joined *j, uint64_t offset) {
    const member *members = j->members.items;
    size_t low = 0, high = j->members.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(members[middle].start <= offset ? &low : &high) = middle;
    }
    return &members[low];
}

static uint64_t joined_bytes_from(h5q_store *store, uint64_t offset) {
    const member *m = member_at((joined *)store, offset);
    return offset >= m->start && offset < m->end ? m->next_gap - offset : 0;
}

static bool read_joined(h5q_store *store, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    if (count > joined_bytes_from(store, offset))
        return h5q_fail(err, H5Q_TRUNCATED, offset, "truncated: no member of the file holds these bytes");
    for (size_t done = 0, part; done < count; done += part) {
        const member *m = member_at((joined *)store, offset + done);
        part = h5q_min(count - done, m->end - (offset + done));
        if (!m->store->read(m->store, offset + done - m->start, (char *)buffer + done, part, err))
            return false;
    }
    return true;
}

static bool check_members(h5q_store *store, h5q_error *err) {
    const h5q_vector *members = &((joined *)store)->members;
    for (size_t i = 0; i < members->count; i++)
        if (!h5q_check_store(((member *)members->items)[i].store, err)) return false;
    return true;
}

static h5q_store *joined_part(h5q_store *store, size_t index) {
    const h5q_vector *members = &((joined *)store)->members;
    return index < members->count ? ((const member *)members->items)[index].store : NULL;
}

static void close_members(h5q_vector *members) {
    for (size_t i = 0; i < members->count; i++) h5q_close_store(((member *)members->items)[i].store);
    h5q_vector_free(members);
}

static void close_joined(h5q_store *store) {
    close_members(&((joined *)store)->members);
    free(store);
}

static int by_start(const void *a, const void *b) {
    return h5q_compare(((const member *)a)->start, ((const member *)b)->start);
}

/* Returns the number of bytes that the members hold. */
static uint64_t find_gaps(member *members, size_t count) {
    uint64_t total = 0;
    for (size_t i = count; i--;) {
        member *m = &members[i];
        bool touches_next = i + 1 < count && m->end >= m[1].start;
        if (touches_next) m->end = m[1].start;
        m->next_gap = touches_next ? m[1].next_gap : m->end;
        total += m->end - m->start;
    }
    return total;
}

h5q_store *h5q_joined_store(h5q_vector members, h5q_error *err) {
    joined *j = h5q_ok(err) ? h5q_alloc(sizeof *j, err) : NULL;
    if (!j) {
        close_members(&members);
        return NULL;
    }
    const h5q_store *first = ((member *)members.items)->store;
    h5q_vector_sort(&members, sizeof(member), by_start);
    j->members = members;
    j->store = (h5q_store){.size = find_gaps(members.items, members.count),
                           .identity = {first->identity[0], first->identity[1]},
                           .read = read_joined,
                           .close = close_joined,
                           .part = joined_part,
                           .bytes_from = joined_bytes_from,
                           .check = check_members};
    for (size_t i = 0; i < members.count; i++)
        j->store.version = h5q_add_to_version(j->store.version, ((member *)members.items)[i].store->version);
    return &j->store;
}
