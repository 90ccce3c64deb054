#include "cli/ddl/data/plan.h"

#include "cli/ddl/data/steps.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "toolkit/text/element.h"

#include <stdlib.h>

step *add_step(plan *p, step_fn *print, const h5q_part *part, size_t offset, unsigned indent) {
    if (p->count == 0 || h5q_is_power_of_two(p->count))
        p->steps = must_reallocate(p->steps, h5q_max(2 * p->count, 1), sizeof *p->steps);
    step *s = &p->steps[p->count++];
    *s = (step){.print = print,
                .offset = offset,
                .lead_start = p->tail_start,
                .lead_length = p->literals.size - p->tail_start,
                .type = part->type,
                .part = part,
                .indent = indent};
    p->tail_start = p->literals.size;
    return s;
}

/* Compounds leave no step of their own: their braces and line breaks become literal text. */
static void add_part(plan *p, const h5q_part *part, const value_style *style, size_t offset,
                     unsigned indent) {
    if (part->type->type_class != H5Q_COMPOUND) {
        step *s = add_step(p, step_for(part->type, style), part, offset, indent);
        if (!part->child_count) return;
        s->inner = must_allocate(1, sizeof *s->inner);
        add_part(s->inner, part->children, style, 0, indent + INDENT_STEP);
        return;
    }
    if (!style->is_bare) h5q_text_char(&p->literals, '{');
    for (size_t i = 0; i < part->child_count; i++) {
        if (i) h5q_text_char(&p->literals, style->is_bare ? ' ' : ',');
        if (!style->is_bare) h5q_text_new_line(&p->literals, indent + INDENT_STEP);
        add_part(p, &part->children[i], style, offset + part->children[i].offset, indent + INDENT_STEP);
    }
    if (style->is_bare) return;
    h5q_text_new_line(&p->literals, indent);
    h5q_text_char(&p->literals, '}');
}

plan *compile_plan(const h5q_type *type, const value_style *style, unsigned indent) {
    plan *p = must_allocate(1, sizeof *p);
    p->compiled = must_compile(type);
    if (p->compiled->root->can_multiply) add_step(p, check_element_size, p->compiled->root, 0, indent);
    add_part(p, p->compiled->root, style, 0, indent);
    return p;
}

void free_plan(plan *p) {
    if (!p) return;
    for (size_t i = 0; i < p->count; i++) free_plan(p->steps[i].inner);
    free(p->steps);
    h5q_text_free(&p->literals);
    free(p->compiled);
    free(p);
}
