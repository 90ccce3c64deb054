#include "core/type/compiled.h"

#include "core/base/checked.h"
#include "core/base/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

typedef struct h5q_enum_entry {
    const void *value;
    size_t size;
    const h5q_member *member;
} enum_entry;

/* The three arrays follow the result in one allocation. Each count is of the items used so far. */
typedef struct {
    h5q_part *parts;
    enum_entry *entries;
    const h5q_part **leaves;
    size_t part_count, entry_count, leaf_count;
} compiler;

static size_t count_children(const h5q_type *type) {
    if (type->type_class == H5Q_COMPOUND) return type->member_count;
    if (type->type_class == H5Q_COMPLEX) return 2;
    return type->type_class == H5Q_ARRAY || type->type_class == H5Q_SEQUENCE;
}

static h5q_member child_of(const h5q_type *type, size_t index) {
    if (type->type_class == H5Q_COMPOUND) return type->members[index];
    if (type->type_class != H5Q_COMPLEX) return (h5q_member){.type = type->base};
    return (h5q_member){.name = index ? "i" : "r", .type = type->base, .offset = index * type->base->size};
}

static void count_room(const h5q_type *type, size_t *parts, size_t *entries) {
    ++*parts;
    if (type->type_class == H5Q_ENUM) *entries += type->member_count;
    for (size_t i = 0; i < count_children(type); i++) count_room(child_of(type, i).type, parts, entries);
}

static int by_value(const void *a, const void *b) {
    const enum_entry *x = a, *y = b;
    return memcmp(x->value, y->value, x->size);
}

static const enum_entry *sort_members(compiler *c, const h5q_type *type) {
    enum_entry *entries = c->entries + c->entry_count;
    c->entry_count += type->member_count;
    for (size_t i = 0; i < type->member_count; i++)
        entries[i] = (enum_entry){type->members[i].value, type->size, &type->members[i]};
    qsort(entries, type->member_count, sizeof *entries, by_value);
    return entries;
}

static void compile_part(compiler *c, h5q_part *part, const h5q_part *parent, h5q_member member) {
    const h5q_type *type = member.type;
    bool is_array = type->type_class == H5Q_ARRAY, is_sequence = type->type_class == H5Q_SEQUENCE;
    h5q_part *children = c->parts + c->part_count;
    *part = (h5q_part){.type = type,
                       .index = (size_t)(part - c->parts),
                       .parent = parent,
                       .name = member.name,
                       .offset = member.offset,
                       .children = children,
                       .child_count = count_children(type),
                       .repeats = is_array ? type->size / type->base->size : 1,
                       .holds = type->is_variable ? H5Q_VARIABLE_STRINGS : H5Q_CLASS_BIT(type->type_class)};
    c->part_count += part->child_count;
    if (type->type_class == H5Q_ENUM) part->sorted_members = sort_members(c, type);
    if (!part->child_count && type->type_class != H5Q_COMPOUND) c->leaves[c->leaf_count++] = part;

    for (size_t i = 0; i < part->child_count; i++) {
        h5q_part *child = &children[i];
        compile_part(c, child, part, child_of(type, i));
        part->width = h5q_add(part->width, child->width);
        part->holds |= child->holds;
        part->can_multiply |=
            is_array || is_sequence ? (child->holds & H5Q_VARIABLES) != 0 : child->can_multiply;
    }
    part->width = is_sequence || !part->child_count ? 1 : h5q_mul(part->width, part->repeats);
}

h5q_compiled_type *h5q_compile_type(const h5q_type *type, h5q_error *err) {
    size_t parts = 0, entries = 0;
    count_room(type, &parts, &entries);
    h5q_compiled_type *compiled = h5q_alloc(
        sizeof *compiled + parts * (sizeof(h5q_part) + sizeof(void *)) + entries * sizeof(enum_entry), err);
    if (!compiled) return NULL;
    compiler c = {.parts = (h5q_part *)(compiled + 1), .part_count = 1};
    c.entries = (enum_entry *)(c.parts + parts);
    c.leaves = (const h5q_part **)(c.entries + entries);
    compile_part(&c, c.parts, NULL, (h5q_member){.type = type});
    assert(c.part_count == parts && c.entry_count == entries);
    *compiled = (h5q_compiled_type){c.parts, c.part_count, c.leaves, c.leaf_count};
    return compiled;
}

const h5q_member *h5q_enum_member(const h5q_part *part, const void *value) {
    assert(part->type->type_class == H5Q_ENUM);
    enum_entry key = {.value = value, .size = part->type->size};
    const enum_entry *found =
        bsearch(&key, part->sorted_members, part->type->member_count, sizeof key, by_value);
    return found ? found->member : NULL;
}

const h5q_part *h5q_child_named(const h5q_part *part, const char *name, size_t likely) {
    for (size_t i = 0; i < part->child_count; i++) {
        const h5q_part *child = &part->children[(likely + i) % part->child_count];
        if (child->name && strcmp(child->name, name) == 0) return child;
    }
    return NULL;
}

bool h5q_walk_leaves(const h5q_part *part, h5q_strided elements, const h5q_leaf_visitor *visitor) {
    if (!(part->holds & visitor->wanted) || !elements.count) return true;
    if (!part->child_count || part->type->type_class == H5Q_SEQUENCE)
        return visitor->visit(visitor->context, part, elements);

    /* Go along whichever is longer: the items of each array, or the elements. */
    bool along_items = part->repeats > elements.count;
    size_t stretches = along_items ? elements.count : part->repeats;
    for (const h5q_part *child = part->children; child < part->children + part->child_count; child++) {
        for (size_t i = 0; i < stretches; i++) {
            h5q_strided stretch = elements;
            if (along_items)
                stretch =
                    (h5q_strided){elements.values + i * elements.stride, child->type->size, part->repeats};
            else
                stretch.values += h5q_child_offset(child, i);
            if (!h5q_walk_leaves(child, stretch, visitor)) return false;
        }
    }
    return true;
}
