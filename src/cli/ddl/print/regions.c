/* Stored selections as DDL: those of region references and of virtual mappings. */
#include "cli/ddl/regions.h"
#include "cli/ddl/print/printer.h"

/* h5dump counts a level of indentation and a space that it does not print. */
enum { LIST_MARGIN = INDENT_STEP + 1 };

static void append_corner(h5q_textbuf *out, const h5q_range *ranges, unsigned rank, bool last) {
    for (unsigned d = 0; d < rank; d++) {
        h5q_text_char(out, d ? ',' : '(');
        h5q_text_unsigned(out, ranges[d].start + (last ? ranges[d].block - 1 : 0));
    }
    h5q_text_char(out, ')');
}

void append_region_item(h5q_textbuf *out, const h5q_region *region, uint64_t index) {
    h5q_range ranges[H5Q_MAX_RANK];
    region_item(region, index, ranges);
    append_corner(out, ranges, region->rank, false);
    if (region->kind == H5Q_REGION_POINTS) return;
    h5q_text_char(out, '-');
    append_corner(out, ranges, region->rank, true);
}

/* Continue a line that has reached `column`. A new line keeps the space before its first item. */
static void print_items(ddl *d, const h5q_region *region, size_t column) {
    h5q_textbuf item = {0};
    for (uint64_t i = 0, count = region_item_count(region); i < count && poll_streams(d->streams); i++) {
        item.size = 0;
        h5q_text_char(&item, ' ');
        append_region_item(&item, region, i);
        if (i + 1 < count) h5q_text_char(&item, ',');
        if (i && column + item.size + LIST_MARGIN > d->settings->width) {
            ddl_line(d, "");
            column = d->indent;
        }
        h5q_text_append(ddl_text(d), item.data, item.size);
        column += item.size;
    }
    h5q_text_free(&item);
}

void ddl_region(ddl *d, const h5q_region *region) {
    const char *keyword = region->kind == H5Q_REGION_POINTS ? "REGION_TYPE POINT " : "REGION_TYPE BLOCK ";
    ddl_line(d, keyword);
    print_items(d, region, d->indent + strlen(keyword));
}

static void print_range_field(const ddl *d, const char *keyword, const h5q_range *ranges, unsigned rank,
                              size_t field) {
    uint64_t numbers[H5Q_MAX_RANK];
    for (unsigned i = 0; i < rank; i++)
        memcpy(&numbers[i], (const char *)&ranges[i] + field, sizeof *numbers);
    ddl_line(d, keyword);
    ddl_numbers(d, numbers, rank, ",");
    ddl_add(d, ")");
}

/* h5dump takes a pattern's four lines as one value, and starts it on the line before if all would fit there.
 */
static void join_if_room(const ddl *d, size_t line, size_t newline) {
    h5q_textbuf *t = ddl_text(d);
    size_t gap = 1 + d->indent - INDENT_STEP;
    if (t->size - gap - line + INDENT_STEP > d->settings->width) return;
    t->size -= gap;
    memmove(t->data + newline, t->data + newline + gap, t->size - newline);
}

static void print_pattern(ddl *d, const h5q_range *ranges, unsigned rank) {
    size_t line = ddl_text(d)->size;
    ddl_line(d, "SELECTION REGULAR_HYPERSLAB { ");
    size_t newline = ddl_text(d)->size;
    d->indent += INDENT_STEP;
    print_range_field(d, "START (", ranges, rank, offsetof(h5q_range, start));
    print_range_field(d, "STRIDE (", ranges, rank, offsetof(h5q_range, stride));
    print_range_field(d, "COUNT (", ranges, rank, offsetof(h5q_range, count));
    print_range_field(d, "BLOCK (", ranges, rank, offsetof(h5q_range, block));
    join_if_room(d, line, newline);
    ddl_close(d);
}

void ddl_mapping_selection(ddl *d, const h5q_region *region) {
    h5q_range ranges[H5Q_MAX_RANK];
    if (region->kind == H5Q_REGION_ALL || region->kind == H5Q_REGION_NONE) {
        ddl_line(d, region->kind == H5Q_REGION_ALL ? "SELECTION ALL" : "SELECTION NONE");
    } else if (region_as_pattern(region, ranges)) {
        print_pattern(d, ranges, region->rank);
    } else {
        ddl_line(d, "SELECTION IRREGULAR_HYPERSLAB { ");
        ddl_line(d, "  "); /* h5dump indents only the first line of the list */
        print_items(d, region, d->indent + 2);
        ddl_line(d, "}");
    }
}
