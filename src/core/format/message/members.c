#include "core/format/message/members.h"

#include <assert.h>
#include <stdlib.h>

/* A member, with the size that comparing it needs. */
typedef struct {
    const h5q_member *member;
    size_t size;
} sized_member;

static int by_name(const void *a, const void *b) {
    return strcmp(((const sized_member *)a)->member->name, ((const sized_member *)b)->member->name);
}

static int by_offset(const void *a, const void *b) {
    return h5q_compare(((const sized_member *)a)->member->offset, ((const sized_member *)b)->member->offset);
}

static int by_value(const void *a, const void *b) {
    const sized_member *x = a, *y = b;
    return memcmp(x->member->value, y->member->value, x->size);
}

void h5q_check_members(const h5q_type *type, h5q_cursor *c, h5q_arena *arena, h5q_error *warning) {
    assert(type->type_class == H5Q_COMPOUND || type->type_class == H5Q_ENUM);
    bool is_enum = type->type_class == H5Q_ENUM;
    size_t count = type->member_count;
    if (count < 2 || !h5q_ok(c->err)) return;
    sized_member *sorted = h5q_arena_array(arena, count, sizeof *sorted, c->err);
    if (!sorted) return;
    for (size_t i = 0; i < count; i++)
        sorted[i] = (sized_member){&type->members[i], is_enum ? type->size : type->members[i].type->size};

    qsort(sorted, count, sizeof *sorted, is_enum ? by_value : by_offset);
    for (size_t i = 1; i < count; i++) {
        const h5q_member *before = sorted[i - 1].member, *after = sorted[i].member;
        if (is_enum && by_value(&sorted[i - 1], &sorted[i]) == 0)
            h5q_set_error(warning, H5Q_CORRUPT, c->origin,
                          "the enum members \"%s\" and \"%s\" have the same value", before->name,
                          after->name);
        if (!is_enum && before->offset + sorted[i - 1].size > after->offset)
            h5q_set_error(c->err, H5Q_CORRUPT, c->origin, "datatype: the members \"%s\" and \"%s\" overlap",
                          before->name, after->name);
    }

    qsort(sorted, count, sizeof *sorted, by_name);
    for (size_t i = 1; i < count; i++)
        if (by_name(&sorted[i - 1], &sorted[i]) == 0)
            h5q_set_error(warning, H5Q_CORRUPT, c->origin, "two members are named \"%s\"",
                          sorted[i].member->name);
}
