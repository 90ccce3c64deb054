/* Stored selections: those of region references and of virtual mappings. */
#include "cli/ddl/parse/parser.h"

/* Append a list of coordinates. The first list gives the region its rank. */
static void parse_corner(scanner *s, h5q_region *region, uint64_t *corner, h5q_textbuf *coordinates) {
    text_position at = scan_position(s);
    unsigned rank = scan_numbers(s, corner, false);
    if (!region->rank) region->rank = rank;
    if (rank != region->rank) scan_fail(s, at, "expected %u coordinates, found %u", region->rank, rank);
    h5q_text_append(coordinates, corner, rank * sizeof *corner);
}

/* Such as "(6,9), (2,2)" or "(2,2)-(7,7), (8,0)-(8,3)". */
static h5q_region parse_list(scanner *s, h5q_arena *arena, h5q_region_kind kind) {
    h5q_region region = {.kind = kind};
    h5q_textbuf coordinates = {0};
    do {
        uint64_t first[H5Q_MAX_RANK], last[H5Q_MAX_RANK];
        text_position at = scan_position(s);
        parse_corner(s, &region, first, &coordinates);
        region.count++;
        if (kind == H5Q_REGION_POINTS) continue;
        scan_expect(s, '-');
        parse_corner(s, &region, last, &coordinates);
        for (unsigned d = 0; d < region.rank && !s->failed; d++)
            if (last[d] < first[d]) scan_fail(s, at, "expected a block that does not end before it starts");
    } while (scan_next_item(s, '}'));
    region.coordinates = arena_bytes(arena, coordinates.data, coordinates.size);
    h5q_text_free(&coordinates);
    return region;
}

h5q_region parse_reference_region(parser *p, h5q_arena *arena) {
    static const char *const kinds[] = {[H5Q_REGION_POINTS] = "POINT", [H5Q_REGION_BLOCKS] = "BLOCK"};
    scanner *s = p->scanner;
    if (scan_peek(s) == '(') { /* h5dump up to 1.10.7 does not name the kind */
        const char *after_corner = s->at + strcspn(s->at, ")");
        after_corner += *after_corner == ')';
        bool has_blocks = after_corner[gap_length(after_corner, true)] == '-';
        return parse_list(s, arena, has_blocks ? H5Q_REGION_BLOCKS : H5Q_REGION_POINTS);
    }
    scan_expect_word(s, "REGION_TYPE");
    return parse_list(s, arena, (h5q_region_kind)scan_choice(s, kinds, H5Q_REGION_BLOCKS + 1));
}

static h5q_region parse_pattern(scanner *s, h5q_arena *arena) {
    enum { START, STRIDE, COUNT, BLOCK, FIELDS };
    static const char *const keywords[] = {"START", "STRIDE", "COUNT", "BLOCK"};
    uint64_t numbers[FIELDS][H5Q_MAX_RANK] = {{0}};
    unsigned rank = 0;
    for (unsigned field = START; field < FIELDS; field++) {
        scan_expect_word(s, keywords[field]);
        text_position at = scan_position(s);
        unsigned count = scan_numbers(s, numbers[field], field >= COUNT);
        if (field == START) rank = count;
        if (count != rank) scan_fail(s, at, "expected %u numbers, as START has, found %u", rank, count);
    }
    h5q_range *ranges = arena_items(arena, rank, sizeof *ranges);
    for (unsigned d = 0; d < rank; d++)
        ranges[d] = (h5q_range){numbers[START][d], numbers[STRIDE][d], numbers[COUNT][d], numbers[BLOCK][d]};
    return (h5q_region){.kind = H5Q_REGION_REGULAR, .rank = rank, .ranges = ranges};
}

h5q_region parse_mapping_selection(parser *p, h5q_arena *arena) {
    static const char *const kinds[] = {[H5Q_REGION_NONE] = "NONE",
                                        [H5Q_REGION_ALL] = "ALL",
                                        [H5Q_REGION_REGULAR] = "REGULAR_HYPERSLAB",
                                        [H5Q_REGION_BLOCKS] = "IRREGULAR_HYPERSLAB"};
    scanner *s = p->scanner;
    scan_expect_word(s, "SELECTION");
    h5q_region_kind kind = (h5q_region_kind)scan_choice(s, kinds, H5Q_REGION_BLOCKS + 1);
    if (kind == H5Q_REGION_NONE || kind == H5Q_REGION_ALL) return (h5q_region){.kind = kind};
    scan_expect(s, '{');
    h5q_region region = kind == H5Q_REGION_REGULAR ? parse_pattern(s, arena) : parse_list(s, arena, kind);
    scan_expect(s, '}');
    return region;
}
