#include "cli/commands/export/columns.h"

#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "core/select/ordinal.h"
#include "toolkit/text/element.h"

#include <stdlib.h>

/* An array that would take a table past this stays in one cell. */
enum { MOST_COLUMNS = 1 << 16 };

typedef struct {
    h5q_vector columns; /* of column */
    size_t input;
    h5q_json_plan **plans; /* by part of the input's type; the items of an array share one */
    h5q_textbuf name;
} flattener;

static void add_column(flattener *f, const h5q_part *part, size_t offset) {
    h5q_json_plan **plan = &f->plans[part->index];
    column *c = must_push(&f->columns, sizeof *c);
    *c = (column){.input = f->input,
                  .offset = offset,
                  .owns_plan = !*plan,
                  .is_text = !h5q_is_numeric(part->type) || part->type->type_class == H5Q_ENUM};
    if (!*plan) *plan = h5q_compile_bare(part->type);
    c->plan = *plan;
    h5q_text_add(&c->name, f->name.size ? h5q_text_string(&f->name) : "value");
}

static bool has_columns_inside(const flattener *f, const h5q_part *part) {
    if (part->type->type_class != H5Q_ARRAY)
        return part->child_count && part->type->type_class != H5Q_SEQUENCE;
    return part->type->rank && part->width && h5q_add(f->columns.count, part->width) <= MOST_COLUMNS;
}

static void append_subscripts(h5q_textbuf *name, const h5q_type *array, size_t item) {
    uint64_t coordinates[H5Q_MAX_RANK];
    h5q_coordinates_in(array->dims, array->rank, item, coordinates);
    if (!name->size) h5q_text_add(name, "value");
    for (unsigned d = 0; d < array->rank; d++) h5q_text_printf(name, "[%zu]", (size_t)coordinates[d]);
}

static void flatten(flattener *f, const h5q_part *part, size_t offset) {
    if (!has_columns_inside(f, part)) {
        add_column(f, part, offset);
        return;
    }
    size_t outer = f->name.size;
    for (size_t item = 0; item < part->repeats; item++) {
        for (const h5q_part *child = part->children; child < part->children + part->child_count; child++) {
            if (child->name)
                h5q_text_printf(&f->name, "%s%s", outer ? "." : "", child->name);
            else
                append_subscripts(&f->name, part->type, item);
            flatten(f, child, offset + h5q_child_offset(child, item));
            f->name.size = outer;
        }
    }
}

columns sheet_columns(const export_job *job) {
    flattener f = {0};
    for (; f.input < job->input_count; f.input++) {
        const export_input *input = &job->inputs[f.input];
        f.name.size = 0;
        if (job->names_inputs) h5q_text_add(&f.name, input->name);
        f.plans = must_allocate(input->compiled->part_count, sizeof(void *));
        flatten(&f, input->compiled->root, 0);
        free(f.plans);
    }
    h5q_text_free(&f.name);
    return (columns){f.columns.items, f.columns.count};
}

void free_sheet_columns(columns *c) {
    for (size_t i = 0; i < c->count; i++) {
        if (c->items[i].owns_plan) h5q_free_json_plan(c->items[i].plan);
        h5q_text_free(&c->items[i].name);
    }
    free(c->items);
}
