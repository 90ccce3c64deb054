/* Stored selections as DDL: those of region references and of virtual mappings. */
#include "base/checked.h"
#include "cli/dump/ddl.h"

static uint64_t item_count(const h5q_region *region) {
    if (region->kind != H5Q_REGION_REGULAR) return region->count;
    uint64_t count = 1;
    for (unsigned d = 0; d < region->rank; d++) count = h5q_mul(count, region->ranges[d].count);
    return count;
}

static void append_point(text *out, const uint64_t *coordinates, unsigned rank) {
    for (unsigned d = 0; d < rank; d++) {
        text_char(out, d ? ',' : '(');
        text_unsigned(out, coordinates[d]);
    }
    text_char(out, ')');
}

/* A point, or a block as its two corners. */
static void append_item(text *out, const h5q_region *region, uint64_t index) {
    unsigned rank = region->rank;
    if (region->kind == H5Q_REGION_POINTS) {
        append_point(out, region->coordinates + index * rank, rank);
        return;
    }
    uint64_t computed[2 * H5Q_MAX_RANK];
    const uint64_t *corners =
        region->kind == H5Q_REGION_BLOCKS ? region->coordinates + 2 * index * rank : computed;
    for (unsigned d = rank; region->kind == H5Q_REGION_REGULAR && d--; index /= region->ranges[d].count) {
        computed[d] = region->ranges[d].start + index % region->ranges[d].count * region->ranges[d].stride;
        computed[rank + d] = computed[d] + region->ranges[d].block - 1;
    }
    append_point(out, corners, rank);
    text_char(out, '-');
    append_point(out, corners + rank, rank);
}

/* Continue the line, which started at `line_start` in the buffer. A new line keeps the space before its
 * first item. */
static void print_items(ddl *d, const h5q_region *region, size_t column) {
    text item = {0};
    for (uint64_t i = 0, count = item_count(region); i < count && output_poll(d->out); i++) {
        item.size = 0;
        text_char(&item, ' ');
        append_item(&item, region, i);
        if (i + 1 < count) text_char(&item, ',');
        if (i && column + item.size + 1 > d->settings->width) {
            ddl_line(d, "");
            column = d->indent;
        }
        text_append(ddl_text(d), item.data, item.size);
        column += item.size;
    }
    text_free(&item);
}

/* Opens the block of a region reference. */
void ddl_region(ddl *d, const h5q_region *region) {
    const char *keyword = region->kind == H5Q_REGION_POINTS ? "REGION_TYPE POINT " : "REGION_TYPE BLOCK ";
    ddl_open(d);
    ddl_line(d, keyword);
    print_items(d, region, d->indent + strlen(keyword));
}

static void print_range_field(const ddl *d, const char *keyword, const h5q_region *region, size_t field) {
    uint64_t numbers[H5Q_MAX_RANK];
    for (unsigned i = 0; i < region->rank; i++)
        memcpy(&numbers[i], (const char *)&region->ranges[i] + field, sizeof *numbers);
    ddl_line(d, keyword);
    ddl_numbers(d, numbers, region->rank, ",");
    ddl_add(d, ")");
}

void ddl_mapping_selection(ddl *d, const h5q_region *region) {
    if (region->kind == H5Q_REGION_ALL || region->kind == H5Q_REGION_NONE) {
        ddl_line(d, region->kind == H5Q_REGION_ALL ? "SELECTION ALL" : "SELECTION NONE");
        return;
    }
    ddl_line(d, region->kind == H5Q_REGION_REGULAR ? "SELECTION REGULAR_HYPERSLAB"
                                                   : "SELECTION IRREGULAR_HYPERSLAB");
    ddl_open(d);
    ddl_add(d, " ");
    if (region->kind == H5Q_REGION_REGULAR) {
        print_range_field(d, "START (", region, offsetof(h5q_range, start));
        print_range_field(d, "STRIDE (", region, offsetof(h5q_range, stride));
        print_range_field(d, "COUNT (", region, offsetof(h5q_range, count));
        print_range_field(d, "BLOCK (", region, offsetof(h5q_range, block));
    } else {
        ddl_line(d, "");
        print_items(d, region, d->indent);
    }
    ddl_close(d);
}
