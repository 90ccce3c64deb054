/* The listing for people: a row for each link, and notes beneath it. */
#include "cli/commands/ls/storage.h"
#include "cli/commands/ls/table.h"
#include "cli/commands/ls/usage.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "toolkit/text/element.h"
#include "toolkit/text/printable.h"
#include "toolkit/text/type_summary.h"

#include <inttypes.h>
#include <stdlib.h>

#define BRANCH "├─ "
#define LAST_BRANCH "└─ "
#define TRUNK "│  "
#define NO_TRUNK "   "

enum { SHORTEST_REMARK = 12 };

typedef struct {
    renderer renderer;
    listing *listing;
    table *table;
    table_row row;
    footprint stored;      /* of the dataset at hand, if anything shown needs it */
    h5q_textbuf trunks;    /* a TRUNK or NO_TRUNK for each open group but the first */
    const char *note_lead; /* what lies between the trunks and a note */
} tree_renderer;

static void append_trunks(const tree_renderer *t, cell c, const char *then, table_row *row) {
    h5q_text_append(&row->cells[c], t->trunks.data, t->trunks.size);
    h5q_text_add(&row->cells[c], then);
}

static void drop_trunk(tree_renderer *t) {
    if (!t->trunks.size) return;
    t->trunks.size -=
        t->trunks.data[t->trunks.size - strlen(NO_TRUNK)] == ' ' ? strlen(NO_TRUNK) : strlen(TRUNK);
}

/* The note is the row's NAME and REMARK. */
static void add_note(tree_renderer *t, colour c) {
    h5q_textbuf *cells = t->row.cells;
    append_trunks(t, GUIDE, t->note_lead, &t->row);
    if (t->listing->abridges) {
        size_t width = t->listing->terminal.width;
        size_t used = display_width(cells[GUIDE].data, cells[GUIDE].size) +
                      display_width(cells[NAME].data, cells[NAME].size);
        abridge(&cells[REMARK], 0, h5q_max(width - h5q_min(used, width), SHORTEST_REMARK));
    }
    t->row.colour = c;
    add_row(t->table, &t->row);
}

static void note_attribute(void *context, const char *name, const h5q_info *info, const h5q_textbuf *value) {
    (void)info;
    tree_renderer *t = context;
    h5q_text_char(&t->row.cells[NAME], '@');
    h5q_append_printable(&t->row.cells[NAME], name);
    h5q_text_add(&t->row.cells[REMARK], value ? " = " : " (lost)");
    if (value) h5q_text_append(&t->row.cells[REMARK], value->data, value->size);
    add_note(t, YELLOW);
}

static bool has_members(const h5q_type *type) {
    while (type->base && type->type_class != H5Q_ENUM) type = type->base;
    return type->member_count && !h5q_is_boolean(type);
}

static void note_storage(tree_renderer *t, const h5q_info *dataset) {
    h5q_textbuf *remark = &t->row.cells[REMARK];
    h5q_append_size(remark, t->stored.bytes);
    h5q_text_add(remark, dataset->storage->external_count ? " stored in other files" : " stored");
    if (dataset->storage->layout == H5Q_CHUNKED)
        h5q_text_printf(remark, ", %" PRIu64 " of %" PRIu64 " chunks written", t->stored.chunks,
                        possible_chunks(dataset));
    add_note(t, PLAIN);
}

static void add_notes(tree_renderer *t, const ls_item *it) {
    if (it->same_as) {
        h5q_text_add(&t->row.cells[NAME], "same as ");
        h5q_append_printable(&t->row.cells[NAME], it->same_as);
        add_note(t, CYAN);
        return;
    }
    const h5q_type *type = it->info->type;
    if (it->decoded) type = it->decoded->kind == VIEW_ARRAY ? it->decoded->type : NULL;
    if (type && has_members(type)) {
        h5q_append_type_summary(&t->row.cells[REMARK], type);
        add_note(t, PLAIN);
    }
    if (t->listing->settings->storage && t->stored.is_known && it->info->storage->layout != H5Q_VIRTUAL)
        note_storage(t, it->info);
    uint64_t total =
        t->listing->usage ? h5q_map_get(&t->listing->usage->group_totals, 0, it->info->address) : 0;
    if (total && it->info->kind == H5Q_GROUP) {
        h5q_append_size(&t->row.cells[REMARK], total);
        h5q_text_add(&t->row.cells[REMARK], " stored in all");
        add_note(t, PLAIN);
    }
    if (t->listing->settings->attributes) each_attribute(t->listing, it, note_attribute, t);
}

static void describe_filters(const tree_renderer *t, const ls_item *it, h5q_textbuf *cells) {
    const h5q_storage *storage = it->info->storage;
    h5q_textbuf names = {0};
    for (size_t i = 0; i < storage->filter_count; i++) {
        if (i) h5q_text_char(&names, '+');
        append_filter_name(&names, &storage->filters[i]);
    }
    h5q_append_printable(&cells[FILTERS], h5q_text_string(&names));
    h5q_text_free(&names);
    double ratio = t->stored.ratio;
    if (ratio > 0) h5q_text_printf(&cells[RATIO], "%.*fx", ratio < 0.95 ? 2 : ratio < 99.95, ratio);
}

static void describe_dataset(const tree_renderer *t, const ls_item *it, h5q_textbuf *cells) {
    const h5q_info *info = it->info;
    const h5q_storage *storage = info->storage;
    h5q_append_brief_type(&cells[TYPE], info->type);
    h5q_append_shape_summary(&cells[SHAPE], info->shape);
    if (has_data_outside(info)) h5q_text_char(&cells[SIZE], '>');
    h5q_append_size(&cells[SIZE], logical_size(info));
    if (storage->layout == H5Q_VIRTUAL || storage->external_count)
        h5q_text_add(&cells[CHUNKS], layout_name(storage));
    if (storage->layout != H5Q_CHUNKED) return;
    h5q_append_dims(&cells[CHUNKS], storage->chunk_dims, info->shape->rank);
    if (storage->filter_count) describe_filters(t, it, cells);
}

static void describe_group(const ls_item *it, table_row *row) {
    h5q_textbuf *name = &row->cells[NAME];
    if (!name->size || name->data[name->size - 1] != '/') h5q_text_char(name, '/');
    row->colour = BLUE;
    if (!it->is_entered && !it->same_as && it->link_count)
        h5q_text_printf(&row->cells[REMARK], " (%zu item%s)", it->link_count, it->link_count == 1 ? "" : "s");
}

static void describe_link(const ls_item *it, table_row *row) {
    const h5q_entry *link = it->visit->link;
    h5q_textbuf *remark = &row->cells[REMARK];
    row->colour = it->is_dangling ? RED : CYAN;
    if (link->link == H5Q_USER_LINK) {
        h5q_text_printf(remark, " (user-defined link of class %u)", link->user_class);
        return;
    }
    h5q_text_add(remark, " -> ");
    if (link->link == H5Q_EXTERNAL_LINK) {
        h5q_append_printable(remark, link->target_file);
        h5q_text_char(remark, ':');
    }
    h5q_append_printable(remark, link->target);
    if (it->is_dangling) h5q_text_add(remark, " (dangling)");
}

static void append_dimension_names(h5q_textbuf *name, const data_view *decoded) {
    bool has_names = false;
    for (unsigned d = 0; d < decoded->shape.rank; d++) has_names |= decoded->dimension_names[d] != NULL;
    if (!has_names) return;
    for (unsigned d = 0; d < decoded->shape.rank; d++) {
        h5q_text_add(name, d ? ", " : "(");
        h5q_append_printable(name, decoded->dimension_names[d] ? decoded->dimension_names[d] : ".");
    }
    h5q_text_char(name, ')');
}

/* The type and shape become the decoded ones. The columns on storage stay as they are. */
static void describe_decoded(const ls_item *it, table_row *row) {
    const data_view *decoded = it->decoded;
    h5q_textbuf *cells = row->cells;
    if (decoded->kind == VIEW_GROUP) return;
    bool is_made_of_parts = decoded->kind == VIEW_ARRAY && it->info->kind == H5Q_GROUP;
    if (is_made_of_parts) {
        cells[NAME].size--; /* the slash of a group */
        row->colour = PLAIN;
    }
    cells[TYPE].size = cells[SHAPE].size = 0;
    append_decoded_type(&cells[TYPE], decoded, false);
    if (decoded->kind == VIEW_UNKNOWN) {
        h5q_text_add(&cells[REMARK], "  (cannot be decoded)");
        return;
    }
    append_dimension_names(&cells[NAME], decoded);
    h5q_append_shape_summary(&cells[SHAPE], &decoded->shape);
    if (is_made_of_parts && decoded->class_name) {
        h5q_text_add(&cells[REMARK], "  (");
        h5q_append_printable(&cells[REMARK], decoded->class_name);
        h5q_text_char(&cells[REMARK], ')');
    }
    if (decoded->clock && !cf_is_real_calendar(decoded->clock->calendar))
        h5q_text_printf(&cells[UNITS], "%s calendar", h5q_cf_calendar_name(decoded->clock->calendar));
    else if (decoded->units && !decoded->clock)
        h5q_append_printable(&cells[UNITS], decoded->units);
}

static void describe(const tree_renderer *t, const ls_item *it, table_row *row) {
    h5q_append_printable(&row->cells[NAME], it->visit->name);
    if (!it->info) {
        describe_link(it, row);
    } else if (it->info->kind == H5Q_GROUP) {
        describe_group(it, row);
    } else if (it->info->kind == H5Q_DATASET) {
        describe_dataset(t, it, row->cells);
    } else {
        h5q_append_brief_type(&row->cells[TYPE], it->info->type);
        h5q_text_add(&row->cells[SHAPE], "datatype");
    }
}

static void show(renderer *r, const ls_item *it) {
    tree_renderer *t = (tree_renderer *)r;
    bool is_top = it->visit->depth == 0;
    if (!is_top) {
        append_trunks(t, GUIDE, it->is_last ? LAST_BRANCH : BRANCH, &t->row);
        h5q_text_add(&t->trunks, it->is_last ? NO_TRUNK : TRUNK);
    }
    t->note_lead = it->has_children ? "│ " : "  ";
    append_trunks(t, LOWER_GUIDE, t->note_lead, &t->row);
    bool is_dataset = it->info && it->info->kind == H5Q_DATASET;
    bool is_measured = is_dataset && (t->listing->settings->storage || it->info->storage->filter_count);
    t->stored = is_measured ? footprint_of(t->listing, it) : (footprint){0};
    describe(t, it, &t->row);
    if (it->info && it->decoded) describe_decoded(it, &t->row);
    add_row(t->table, &t->row);
    if (!is_top && strchr(it->visit->name, '/')) {
        h5q_text_add(&t->row.cells[NAME], "open as ");
        h5q_append_printable(&t->row.cells[NAME], it->visit->escaped_path);
        add_note(t, FAINT);
    }
    if (it->info) add_notes(t, it);
    if (!it->is_entered) drop_trunk(t);
}

static void leave(renderer *r, size_t omitted) {
    tree_renderer *t = (tree_renderer *)r;
    if (omitted) {
        append_trunks(t, GUIDE, LAST_BRANCH, &t->row);
        h5q_text_printf(&t->row.cells[NAME], "... %zu more (--all shows them)", omitted);
        t->row.colour = FAINT;
        add_row(t->table, &t->row);
    }
    drop_trunk(t);
}

static void close_tree_renderer(renderer *r) {
    tree_renderer *t = (tree_renderer *)r;
    close_table(t->table);
    const listing *l = t->listing;
    if (l->usage) append_usage(&l->out->buffer, &l->terminal, l->usage, l->reporter->file);
    for (cell c = GUIDE; c < CELL_COUNT; c++) h5q_text_free(&t->row.cells[c]);
    h5q_text_free(&t->trunks);
    free(t);
}

renderer *open_tree_renderer(listing *l) {
    tree_renderer *t = must_allocate(1, sizeof *t);
    *t = (tree_renderer){.renderer = {show, leave, close_tree_renderer},
                         .listing = l,
                         .table = open_table(l->out, &l->terminal)};
    return &t->renderer;
}
