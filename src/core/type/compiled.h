/* A datatype compiled for going through its elements.
 *
 * It is a tree of parts in which every container looks alike: `repeats` times over, it holds each of its
 * children at that child's offset. A consumer keeps what it needs for each part in an array of its own,
 * by the part's `index`. It then either follows the tree or has h5q_walk_leaves bring it the values. */
#ifndef H5Q_CORE_TYPE_COMPILED_H
#define H5Q_CORE_TYPE_COMPILED_H

#include "core/base/error.h"

/* Sets of classes, as bits. A variable string has a bit of its own, in place of H5Q_STRING's. */
#define H5Q_CLASS_BIT(type_class) (1U << (type_class))
enum {
    H5Q_VARIABLE_STRINGS = H5Q_CLASS_BIT(H5Q_COMPLEX + 1),
    H5Q_SEQUENCES = H5Q_CLASS_BIT(H5Q_SEQUENCE),
    H5Q_REFERENCES = H5Q_CLASS_BIT(H5Q_REFERENCE),
    H5Q_QUANTITIES = H5Q_CLASS_BIT(H5Q_INTEGER) | H5Q_CLASS_BIT(H5Q_FLOAT),
    H5Q_VARIABLES = H5Q_VARIABLE_STRINGS | H5Q_SEQUENCES
};

typedef struct h5q_part h5q_part;

struct h5q_part {
    const h5q_type *type;
    size_t index;           /* below the compiled type's `part_count` */
    const h5q_part *parent; /* NULL for the root */
    const char *name;       /* of a member, or "r" or "i" in a complex number; else NULL */
    size_t offset;          /* in the parent; 0 for the base of an array or sequence */

    /* A compound's members, a complex number's halves, or the base of an array or sequence. */
    const h5q_part *children;
    size_t child_count;
    size_t repeats; /* the items of an array; else 1 */

    uint64_t width;    /* the values in it, with arrays spread out; a sequence or empty compound is one */
    unsigned holds;    /* the classes of itself and all below it */
    bool can_multiply; /* an array or sequence in it holds variable-length values */
    const struct h5q_enum_entry *sorted_members;
};

typedef struct {
    const h5q_part *root; /* also the first of all the parts, in the order of their indices */
    size_t part_count;
    const h5q_part *const *leaves; /* the parts that are no containers, in the type's order */
    size_t leaf_count;
} h5q_compiled_type;

/* Release the result with free(). It points into `type`, and any number of threads may use it. */
h5q_compiled_type *h5q_compile_type(const h5q_type *type, h5q_error *err);

/* Where a child's value is in item `repeat` of its parent's. */
static inline size_t h5q_child_offset(const h5q_part *child, size_t repeat) {
    return child->offset + repeat * child->type->size;
}

/* The member of an enum that has this stored value, or NULL. */
const h5q_member *h5q_enum_member(const h5q_part *part, const void *value);

/* The child with this name, or NULL. The search starts at index `likely`. */
const h5q_part *h5q_child_named(const h5q_part *part, const char *name, size_t likely);

/* Values of one part, `stride` bytes apart. */
typedef struct {
    const uint8_t *values;
    size_t stride, count;
} h5q_strided;

typedef struct {
    unsigned wanted; /* classes; the parts that hold none of them are passed over */
    bool (*visit)(void *context, const h5q_part *leaf, h5q_strided values); /* false ends the walk */
    void *context;
} h5q_leaf_visitor;

/* Visit each wanted leaf's values in `elements` of `part`, in stretches as long as can be and so in no
 * particular order. A sequence counts as a leaf here; h5q_walk_values also goes inside. */
bool h5q_walk_leaves(const h5q_part *part, h5q_strided elements, const h5q_leaf_visitor *visitor);

#endif
