#include "cli/export/columns.h"

#include "base/checked.h"
#include "text/element.h"

#include <stdlib.h>

/* An array that would take a table past this stays in one cell. */
enum { MOST_COLUMNS = 1 << 16 };

typedef struct {
    columns columns;
    size_t input;
    text name;
} flattener;

static void flatten(flattener *f, const h5q_type *type, size_t offset);

static uint64_t count_columns(const h5q_type *type) {
    if (type->type_class == H5Q_ARRAY)
        return h5q_mul(h5q_product(type->dims, type->rank), count_columns(type->base));
    if (type->type_class != H5Q_COMPOUND) return type->type_class == H5Q_COMPLEX ? 2 : 1;
    uint64_t count = 0;
    for (size_t i = 0; i < type->member_count; i++)
        count = h5q_add(count, count_columns(type->members[i].type));
    return h5q_max(count, 1);
}

static void add_column(flattener *f, const h5q_type *type, size_t offset) {
    columns *all = &f->columns;
    if (all->count == all->capacity) {
        all->capacity = 2 * all->capacity + 8;
        all->items = must_reallocate(all->items, all->capacity, sizeof *all->items);
    }
    column c = {
        .input = f->input, .offset = offset, .is_text = !is_number(type) || type->type_class == H5Q_ENUM};
    for (size_t i = all->count; i-- && !c.plan;)
        if (all->items[i].plan->type == type) c.plan = all->items[i].plan;
    c.owns_plan = !c.plan;
    if (c.owns_plan) c.plan = compile_bare(type);
    text_add(&c.name, f->name.size ? text_string(&f->name) : "value");
    all->items[all->count++] = c;
}

static void flatten_member(flattener *f, const char *name, const h5q_type *type, size_t offset) {
    size_t outer = f->name.size;
    text_printf(&f->name, "%s%s", outer ? "." : "", name);
    flatten(f, type, offset);
    f->name.size = outer;
}

static void flatten_array(flattener *f, const h5q_type *type, unsigned dimension, size_t offset) {
    size_t outer = f->name.size;
    size_t step = h5q_product(type->dims + dimension + 1, type->rank - dimension - 1) * type->base->size;
    for (size_t i = 0; i < type->dims[dimension]; i++, f->name.size = outer) {
        text_printf(&f->name, "%s[%zu]", outer ? "" : "value", i);
        if (dimension + 1 < type->rank)
            flatten_array(f, type, dimension + 1, offset + i * step);
        else
            flatten(f, type->base, offset + i * step);
    }
}

static bool fits(const flattener *f, uint64_t count) {
    return count && h5q_add(f->columns.count, count) <= MOST_COLUMNS;
}

static void flatten(flattener *f, const h5q_type *type, size_t offset) {
    if (type->type_class == H5Q_COMPOUND && type->member_count) {
        for (const h5q_member *m = type->members; m < type->members + type->member_count; m++)
            flatten_member(f, m->name, m->type, offset + m->offset);
    } else if (type->type_class == H5Q_COMPLEX) {
        flatten_member(f, "r", type->base, offset);
        flatten_member(f, "i", type->base, offset + type->base->size);
    } else if (type->type_class == H5Q_ARRAY && type->rank && fits(f, count_columns(type))) {
        flatten_array(f, type, 0, offset);
    } else {
        add_column(f, type, offset);
    }
}

columns sheet_columns(const export_job *job) {
    flattener f = {0};
    for (; f.input < job->input_count; f.input++) {
        const export_input *input = &job->inputs[f.input];
        flatten_member(&f, job->input_count > 1 ? input->name : "", &input->type, 0);
    }
    text_free(&f.name);
    return f.columns;
}

void free_sheet_columns(columns *c) {
    for (size_t i = 0; i < c->count; i++) {
        if (c->items[i].owns_plan) free_json_plan(c->items[i].plan);
        text_free(&c->items[i].name);
    }
    free(c->items);
}
