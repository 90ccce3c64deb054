/* A dataset's layout, fill value and allocation time. */
#include "cli/ddl/parse/parser.h"
#include "cli/ddl/property_names.h"
#include "toolkit/copy/copy.h"

/* ---- Layout ---- */

/* Such as "SIZE 250 (3.200:1 COMPRESSION)" and "OFFSET 2048", which describe the file that was dumped. */
static void skip_size_and_offset(scanner *s) {
    if (scan_accept_word(s, "SIZE")) scan_number(s, 0, UINT64_MAX);
    if (scan_accept(s, '(')) {
        size_t ratio = scan_word_length(s);
        s->at += ratio;
        scan_expect(s, ':');
        scan_number(s, 1, 1);
        scan_expect_word(s, "COMPRESSION");
        scan_expect(s, ')');
    }
    if (scan_accept_word(s, "OFFSET") && !scan_accept_word(s, "HADDR_UNDEF")) scan_number(s, 0, UINT64_MAX);
}

static void parse_chunk_dims(scanner *s, parsed_array *dataset) {
    uint64_t dims[H5Q_MAX_RANK];
    text_position at = scan_position(s);
    unsigned rank = scan_numbers(s, dims, false);
    if (rank != dataset->shape.rank)
        scan_fail(s, at, "expected chunks of rank %u, as the shape has", dataset->shape.rank);
    dataset->storage.chunk_dims = arena_bytes(&dataset->arena, dims, rank * sizeof *dims);
}

/* The name has no quotes and may hold spaces, so it ends where its size begins. */
static const char *parse_external_name(scanner *s, h5q_arena *arena) {
    static const char size_keyword[] = " SIZE ";
    size_t length = 0;
    s->keeps_hashes = true;
    bool has_text = scan_peek(s) != END_OF_TEXT;
    s->keeps_hashes = false;
    for (; has_text && length < LOOKAHEAD / 2 && s->at[length] && s->at[length] != '\n'; length++) {
        const char *rest = s->at + length;
        if (strncmp(rest, size_keyword, strlen(size_keyword)) == 0 &&
            is_decimal_digit(rest[strlen(size_keyword)]))
            break;
    }
    const char *name = arena_bytes(arena, s->at, length);
    scan_advance(s, length);
    return name;
}

static void parse_externals(scanner *s, parsed_array *dataset) {
    h5q_textbuf externals = {0};
    scan_expect(s, '{');
    do {
        scan_expect_word(s, "FILENAME");
        h5q_external external = {.name = parse_external_name(s, &dataset->arena)};
        scan_expect_word(s, "SIZE");
        external.size = scan_number(s, 0, UINT64_MAX);
        scan_expect_word(s, "OFFSET");
        external.offset = scan_number(s, 0, INT64_MAX);
        h5q_text_append(&externals, &external, sizeof external);
    } while (scan_until(s, '}'));
    dataset->storage.externals = arena_bytes(&dataset->arena, externals.data, externals.size);
    dataset->storage.external_count = externals.size / sizeof(h5q_external);
    h5q_text_free(&externals);
}

static h5q_mapping parse_mapping(parser *p, h5q_arena *arena) {
    scanner *s = p->scanner;
    h5q_mapping mapping;
    scan_number(s, 0, UINT64_MAX);
    scan_expect(s, '{');

    scan_expect_word(s, "VIRTUAL");
    scan_expect(s, '{');
    mapping.target = parse_mapping_selection(p, arena);
    scan_expect(s, '}');

    scan_expect_word(s, "SOURCE");
    scan_expect(s, '{');
    scan_expect_word(s, "FILE");
    mapping.file = parse_name(p, arena);
    scan_expect_word(s, "DATASET");
    mapping.dataset = parse_name(p, arena);
    mapping.source = parse_mapping_selection(p, arena);
    scan_expect(s, '}');

    scan_expect(s, '}');
    return mapping;
}

static void parse_mappings(parser *p, parsed_array *dataset) {
    h5q_textbuf mappings = {0};
    while (scan_accept_word(p->scanner, "MAPPING")) {
        h5q_mapping mapping = parse_mapping(p, &dataset->arena);
        h5q_text_append(&mappings, &mapping, sizeof mapping);
    }
    dataset->storage.mappings = arena_bytes(&dataset->arena, mappings.data, mappings.size);
    dataset->storage.mapping_count = mappings.size / sizeof(h5q_mapping);
    h5q_text_free(&mappings);
}

void parse_layout(parser *p, parsed_array *dataset) {
    scanner *s = p->scanner;
    h5q_storage *storage = &dataset->storage;
    dataset->has_layout = true;
    scan_expect(s, '{');
    if (scan_accept_word(s, "CONTIGUOUS")) {
        storage->layout = H5Q_CONTIGUOUS;
        if (scan_accept_word(s, "EXTERNAL")) parse_externals(s, dataset);
    } else if (scan_accept_word(s, "CHUNKED")) {
        storage->layout = H5Q_CHUNKED;
        parse_chunk_dims(s, dataset);
    } else if (scan_accept_word(s, "COMPACT")) {
        storage->layout = H5Q_COMPACT;
    } else if (scan_is_at(s, "MAPPING") || scan_peek(s) == '}') { /* h5dump has no word for this layout */
        storage->layout = H5Q_VIRTUAL;
        parse_mappings(p, dataset);
    } else {
        scan_expected(s, "CONTIGUOUS, CHUNKED, COMPACT or MAPPING");
    }
    skip_size_and_offset(s);
    scan_expect(s, '}');
}

/* ---- Fill value and allocation time ---- */

void parse_fill(parser *p, parsed_array *dataset) {
    scanner *s = p->scanner;
    h5q_storage *storage = &dataset->storage;
    dataset->has_fill = true;
    scan_expect(s, '{');
    if (scan_accept_word(s, "FILL_TIME"))
        storage->fill_time = (h5q_fill_time)scan_choice(s, fill_time_names, H5Q_FILL_IF_SET + 1);
    scan_expect_word(s, "VALUE");
    if (scan_accept_word(s, "H5D_FILL_VALUE_UNDEFINED")) {
        storage->fill_defined = false;
    } else if (!scan_accept_word(s, "H5D_FILL_VALUE_DEFAULT") && !s->failed) {
        uint8_t *fill = arena_items(&dataset->arena, 1, dataset->type->type.size);
        parse_element(p, dataset->type, fill);
        storage->fill = fill;
    }
    scan_expect(s, '}');
}

void parse_allocation_time(parser *p, parsed_array *dataset) {
    scanner *s = p->scanner;
    scan_expect(s, '{');
    dataset->storage.allocation = (h5q_allocation)scan_choice(s, allocation_names, H5Q_ALLOCATE_BY_CHUNK + 1);
    scan_expect(s, '}');
}

/* ---- What the text leaves out ---- */

static bool can_grow(const h5q_shape *shape) {
    return shape->rank && memcmp(shape->dims, shape->max_dims, shape->rank * sizeof *shape->dims) != 0;
}

void complete_storage(parser *p, parsed_array *dataset) {
    static const h5q_allocation usual[] = {[H5Q_COMPACT] = H5Q_ALLOCATE_EARLY,
                                           [H5Q_CONTIGUOUS] = H5Q_ALLOCATE_LATE,
                                           [H5Q_CHUNKED] = H5Q_ALLOCATE_BY_CHUNK,
                                           [H5Q_VIRTUAL] = H5Q_ALLOCATE_BY_CHUNK};
    h5q_storage *storage = &dataset->storage;
    const h5q_shape *shape = &dataset->shape;
    if (!dataset->has_layout && shape->rank && (can_grow(shape) || storage->filter_count)) {
        uint64_t *dims = arena_items(&dataset->arena, shape->rank, sizeof *dims);
        h5q_choose_chunks(shape, dataset->type->type.size, H5Q_USUAL_CHUNK_BYTES, dims);
        storage->layout = H5Q_CHUNKED;
        storage->chunk_dims = dims;
    }
    bool is_one_block =
        storage->layout == H5Q_COMPACT || (storage->layout == H5Q_CONTIGUOUS && !storage->external_count);
    if (is_one_block && can_grow(shape))
        scan_fail(p->scanner, dataset->at, "expected a CHUNKED layout, as this dataset's shape may grow");
    if (is_one_block && storage->filter_count)
        scan_fail(p->scanner, dataset->at,
                  "expected a SIMPLE shape and a CHUNKED layout, as this dataset has filters");
    /* Without an allocation time, the writer chooses all that concerns the fill value. */
    if (dataset->has_fill && !storage->allocation) storage->allocation = usual[storage->layout];
    settle_filters(p, dataset);
}
