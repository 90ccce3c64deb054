#include "ddl/data/plan.h"

#include "base/checked.h"
#include "ddl/data/steps.h"

#include <stdlib.h>

static void add_step(plan *p, const h5q_type *type, const value_style *style, size_t offset,
                     unsigned indent) {
    if (p->count == 0 || h5q_is_power_of_two(p->count))
        p->steps = must_reallocate(p->steps, h5q_max(2 * p->count, 1), sizeof *p->steps);
    step *s = &p->steps[p->count++];
    *s = (step){.print = step_for(type, style),
                .offset = offset,
                .lead_start = p->tail_start,
                .lead_length = p->literals.size - p->tail_start,
                .type = type,
                .indent = indent};
    p->tail_start = p->literals.size;
    if (type->type_class == H5Q_ENUM) s->names = sort_enum_names(type);
    if (type->type_class == H5Q_ARRAY || type->type_class == H5Q_SEQUENCE || type->type_class == H5Q_COMPLEX)
        s->inner = compile_plan(type->base, style, indent + INDENT_STEP);
}

static void add_type(plan *p, const h5q_type *type, const value_style *style, size_t offset, unsigned indent);

static void add_bare_members(plan *p, const h5q_type *type, const value_style *style, size_t offset,
                             unsigned indent) {
    for (size_t i = 0; i < type->member_count; i++) {
        if (i) text_char(&p->literals, ' ');
        add_type(p, type->members[i].type, style, offset + type->members[i].offset, indent + INDENT_STEP);
    }
}

/* Compounds leave no step of their own: their braces and line breaks become literal text. */
static void add_type(plan *p, const h5q_type *type, const value_style *style, size_t offset,
                     unsigned indent) {
    if (type->type_class != H5Q_COMPOUND) {
        add_step(p, type, style, offset, indent);
        return;
    }
    if (style->is_bare) {
        add_bare_members(p, type, style, offset, indent);
        return;
    }
    text_char(&p->literals, '{');
    for (size_t i = 0; i < type->member_count; i++) {
        text_add(&p->literals, i ? ",\n" : "\n");
        text_spaces(&p->literals, indent + INDENT_STEP);
        add_type(p, type->members[i].type, style, offset + type->members[i].offset, indent + INDENT_STEP);
    }
    text_char(&p->literals, '\n');
    text_spaces(&p->literals, indent);
    text_char(&p->literals, '}');
}

plan *compile_plan(const h5q_type *type, const value_style *style, unsigned indent) {
    plan *p = must_allocate(1, sizeof *p);
    add_type(p, type, style, 0, indent);
    return p;
}

void free_plan(plan *p) {
    if (!p) return;
    for (size_t i = 0; i < p->count; i++) {
        free_plan(p->steps[i].inner);
        free(p->steps[i].names);
    }
    free(p->steps);
    text_free(&p->literals);
    free(p);
}
