/* A dataset's filters. The writer works out the values that follow from the type and the chunks. */
#include "cli/ddl/parse/parser.h"
#include "cli/ddl/property_names.h"

static void keep_values(h5q_arena *arena, h5q_filter *filter, const uint32_t *values, size_t count) {
    filter->values = arena_bytes(arena, values, count * sizeof *values);
    filter->value_count = count;
}

static void parse_deflate(scanner *s, h5q_arena *arena, h5q_filter *filter) {
    enum { HIGHEST_LEVEL = 9 };
    scan_expect(s, '{');
    scan_expect_word(s, "LEVEL");
    uint32_t level = (uint32_t)scan_number(s, 0, HIGHEST_LEVEL);
    scan_expect(s, '}');
    keep_values(arena, filter, &level, 1);
}

static void parse_szip(scanner *s, h5q_arena *arena, h5q_filter *filter) {
    enum { MOST_PIXELS = 32 };
    static const char *const modes[] = {"K13", "HARDWARE"}, *const orders[] = {"LSB", "MSB"};
    static const char *const codings[] = {"ENTROPY", "NEAREST"};
    scan_expect(s, '{');
    scan_expect_word(s, "PIXELS_PER_BLOCK");
    uint32_t pixels = (uint32_t)scan_number(s, 2, MOST_PIXELS), options = 0;
    if (scan_accept_word(s, "MODE")) scan_choice(s, modes, 2);
    if (scan_accept_word(s, "CODING"))
        options = scan_choice(s, codings, 2) == 0 ? SZIP_ENTROPY : SZIP_NEAREST_NEIGHBOUR;
    if (options == SZIP_NEAREST_NEIGHBOUR) scan_expect_word(s, "NEIGHBOUR");
    if (scan_accept_word(s, "BYTE_ORDER")) scan_choice(s, orders, 2);
    if (scan_accept_word(s, "HEADER")) scan_expect_word(s, "RAW");
    scan_expect(s, '}');
    keep_values(arena, filter, (const uint32_t[]){options, pixels}, 2);
}

/* The number that h5dump labels as the bits is really the filter's mode. Given no parameters, each chunk gets
 * the bits that it needs. */
static void skip_scale_offset_mode(scanner *s) {
    scan_expect(s, '{');
    scan_expect_word(s, "MIN");
    scan_expect_word(s, "BITS");
    scan_number(s, 0, UINT32_MAX);
    scan_expect(s, '}');
}

static void parse_compression(scanner *s, h5q_arena *arena, h5q_filter *filter) {
    static const char *const names[] = {[H5Q_FILTER_DEFLATE] = "DEFLATE",
                                        [H5Q_FILTER_SZIP] = "SZIP",
                                        [H5Q_FILTER_NBIT] = "NBIT",
                                        [H5Q_FILTER_SCALE_OFFSET] = "SCALEOFFSET"};
    filter->id = scan_choice(s, names, H5Q_FILTER_SCALE_OFFSET + 1);
    if (filter->id == H5Q_FILTER_DEFLATE) parse_deflate(s, arena, filter);
    if (filter->id == H5Q_FILTER_SZIP) parse_szip(s, arena, filter);
    if (filter->id == H5Q_FILTER_SCALE_OFFSET) skip_scale_offset_mode(s);
}

/* A filter's name has no quotes, and takes the rest of its line. */
static const char *parse_filter_name(scanner *s, h5q_arena *arena) {
    if (scan_peek_raw(s) == ' ') s->at++;
    h5q_textbuf name = {0};
    for (int c; (c = scan_peek_raw(s)) > 0 && c != '\r' && c != '\n'; scan_advance(s, 1))
        h5q_text_char(&name, (char)c);
    const char *kept = arena_bytes(arena, name.data, name.size);
    h5q_text_free(&name);
    return kept;
}

static void parse_user_filter(scanner *s, h5q_arena *arena, h5q_filter *filter) {
    scan_expect(s, '{');
    scan_expect_word(s, "FILTER_ID");
    filter->id = (unsigned)scan_number(s, 1, UINT16_MAX);
    filter->name = scan_accept_word(s, "COMMENT") ? parse_filter_name(s, arena) : "";
    if (scan_accept_word(s, "PARAMS") && scan_expect(s, '{')) {
        h5q_textbuf values = {0};
        while (scan_until(s, '}')) { /* h5dump prints them as signed */
            uint32_t value = scan_accept(s, '-') ? -(uint32_t)scan_number(s, 0, UINT32_MAX / 2 + 1)
                                                 : (uint32_t)scan_number(s, 0, UINT32_MAX);
            h5q_text_append(&values, &value, sizeof value);
        }
        keep_values(arena, filter, (const void *)values.data, values.size / sizeof(uint32_t));
        h5q_text_free(&values);
    }
    scan_expect(s, '}');
}

/* DDL does not say which filters are optional. In libhdf5, all but the checksum usually are. */
static h5q_filter parse_filter(scanner *s, h5q_arena *arena) {
    h5q_filter filter = {.optional = true};
    if (scan_accept_word(s, "COMPRESSION")) {
        parse_compression(s, arena, &filter);
    } else if (scan_accept_word(s, "PREPROCESSING")) {
        scan_expect_word(s, "SHUFFLE");
        filter.id = H5Q_FILTER_SHUFFLE;
    } else if (scan_accept_word(s, "CHECKSUM")) {
        if (scan_accept_word(s, "NBIT")) /* the grammar of DDL files it here */
            filter.id = H5Q_FILTER_NBIT;
        else if (scan_expect_word(s, "FLETCHER32"))
            filter = (h5q_filter){.id = H5Q_FILTER_FLETCHER32};
    } else if (scan_accept_word(s, "USER_DEFINED_FILTER") || scan_accept_word(s, "UNKNOWN_FILTER")) {
        parse_user_filter(s, arena, &filter);
    } else {
        scan_expected(s, "NONE, COMPRESSION, PREPROCESSING, CHECKSUM or USER_DEFINED_FILTER");
    }
    return filter;
}

void parse_filters(parser *p, parsed_array *dataset) {
    scanner *s = p->scanner;
    scan_expect(s, '{');
    if (scan_accept_word(s, "NONE")) {
        scan_expect(s, '}');
        return;
    }
    h5q_textbuf filters = {0};
    while (scan_until(s, '}')) {
        h5q_filter filter = parse_filter(s, &dataset->arena);
        h5q_text_append(&filters, &filter, sizeof filter);
    }
    dataset->storage.filters = dataset->filters = arena_bytes(&dataset->arena, filters.data, filters.size);
    dataset->storage.filter_count = filters.size / sizeof(h5q_filter);
    h5q_text_free(&filters);
}

void settle_filters(parser *p, parsed_array *dataset) {
    size_t kept = 0;
    for (size_t i = 0; i < dataset->storage.filter_count; i++) {
        const h5q_filter *filter = &dataset->filters[i];
        /* With a scale of our choosing, libhdf5 would round whatever is written later. */
        if (filter->id == H5Q_FILTER_SCALE_OFFSET && dataset->type->type.type_class == H5Q_FLOAT) {
            if (is_first_warning(&p->warned.float_scale))
                scan_warn(
                    p->scanner, dataset->at,
                    "floats are stored without their scale-offset filter, as DDL does not give its scale");
            continue;
        }
        if (h5q_check_encoder(filter, &p->error) != H5Q_OK && is_first_warning(&p->warned.missing_encoder))
            scan_warn(p->scanner, dataset->at, "%s; the filter is declared, but the chunks skip it",
                      p->error.what);
        dataset->filters[kept++] = *filter;
    }
    dataset->storage.filter_count = kept;
}
