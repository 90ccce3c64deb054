/* Datasets and attributes: written as they are read if their type is ready, and else at the end. */
#include "cli/ddl/parse/parser.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "toolkit/copy/guard.h"

#include <inttypes.h>

/* ---- Type and shape ---- */

static void find_committed_type(const parser *p, parsed_array *array) {
    node *datatype = find_object(p, array->type_path, strlen(array->type_path));
    if (!datatype || !datatype->type) return;
    datatype->is_used = true;
    array->type = datatype->type;
    array->type_id = datatype->id;
}

static void parse_type_line(parser *p, parsed_array *array) {
    scanner *s = p->scanner;
    scan_expect_word(s, "DATATYPE");
    array->type_at = scan_position(s);
    if (scan_peek(s) == '"') {
        array->type_path = parse_name(p, &array->arena);
        find_committed_type(p, array);
    } else {
        array->type = parse_type(p, &array->arena);
    }
    array->is_postponed = !array->type || array->type->has_references || array->type->lacks_size;
}

static void parse_simple_shape(scanner *s, h5q_arena *arena, h5q_shape *shape) {
    uint64_t numbers[H5Q_MAX_RANK];
    scan_expect(s, '{');
    text_position at = scan_position(s);
    shape->rank = scan_numbers(s, numbers, false);
    shape->dims = shape->max_dims = arena_bytes(arena, numbers, shape->rank * sizeof *numbers);
    shape->elements = h5q_product(numbers, shape->rank);
    if (shape->elements == UINT64_MAX) scan_fail(s, at, "expected a shape of fewer than 2^64 elements");

    if (scan_accept(s, '/')) {
        at = scan_position(s);
        if (scan_numbers(s, numbers, true) != shape->rank)
            scan_fail(s, at, "expected a maximum shape of rank %u, as the shape has", shape->rank);
        for (unsigned d = 0; d < shape->rank && !s->failed; d++)
            if (numbers[d] < shape->dims[d])
                scan_fail(s, at, "expected a maximum of at least %" PRIu64 ", found %" PRIu64, shape->dims[d],
                          numbers[d]);
        shape->max_dims = arena_bytes(arena, numbers, shape->rank * sizeof *numbers);
    }
    scan_expect(s, '}');
}

static void parse_type_and_shape(parser *p, parsed_array *array) {
    enum { SCALAR, SIMPLE, NULL_SPACE, CLASSES };
    static const char *const classes[] = {[SCALAR] = "SCALAR", [SIMPLE] = "SIMPLE", [NULL_SPACE] = "NULL"};
    scanner *s = p->scanner;
    parse_type_line(p, array);
    scan_expect_word(s, "DATASPACE");
    unsigned space_class = scan_choice(s, classes, CLASSES);
    array->shape = (h5q_shape){.is_null = space_class == NULL_SPACE, .elements = space_class == SCALAR};
    if (space_class == SIMPLE) parse_simple_shape(s, &array->arena, &array->shape);
    parse_id_and_comment(p, array->attribute ? NULL : array->owner);
}

/* ---- Writing ---- */

static h5q_type type_to_write(const parsed_array *array) {
    h5q_type type = array->type->type;
    type.address = array->type_id;
    return type;
}

static void write_dataset(parser *p, parsed_array *dataset) {
    if (p->scanner->failed) return;
    complete_storage(p, dataset);
    /* The names may be meant from the new file's folder, or from the text's. */
    if (p->guard && !p->scanner->failed) {
        h5q_guard_storage(p->guard, p->scanner->output, &dataset->storage);
        h5q_guard_storage(p->guard, p->scanner->input, &dataset->storage);
    }
    h5q_type type = type_to_write(dataset);
    h5q_new_object object = {.size = sizeof object,
                             .id = dataset->owner->id,
                             .kind = H5Q_DATASET,
                             .type = &type,
                             .shape = &dataset->shape,
                             .storage = &dataset->storage,
                             .comment = dataset->owner->comment};
    if (!p->scanner->failed) check_written(p, dataset->at, h5q_add_object(p->writer, &object, &p->error));
}

/* Its values are the parser's `values`, or zeros if there are none. */
static void write_attribute(parser *p, const parsed_array *attribute) {
    if (p->scanner->failed) return;
    h5q_type type = type_to_write(attribute);
    h5q_new_attribute added = {.size = sizeof added,
                               .name = attribute->attribute,
                               .name_is_utf8 = is_beyond_ascii(attribute->attribute),
                               .type = &type,
                               .shape = &attribute->shape,
                               .values = p->values.size ? p->values.data : NULL};
    check_written(p, attribute->at, h5q_add_attribute(p->writer, attribute->owner->id, &added, &p->error));
}

/* ---- Parsing ---- */

static parsed_array start_array(node *owner, text_position at) {
    return (parsed_array){
        .owner = owner,
        .at = at,
        .arena.budget = UINT64_MAX,
        .type_id = H5Q_NO_ADDRESS,
        .storage = {.layout = H5Q_CONTIGUOUS, .fill_defined = true, .fill_time = H5Q_FILL_IF_SET}};
}

static void end_array(parser *p, parsed_array *array) {
    if (!array->is_postponed) {
        h5q_arena_free(&array->arena);
        return;
    }
    parsed_array *kept = h5q_vector_push(&p->arrays, sizeof *kept, h5q_clear(&p->error));
    if (!kept) out_of_memory();
    *kept = *array;
}

static void parse_data(parser *p, parsed_array *array) {
    scanner *s = p->scanner;
    if (array->storage.layout == H5Q_VIRTUAL || array->storage.external_count) {
        if (is_first_warning(&p->warned.values_elsewhere))
            scan_warn(s, scan_position(s),
                      "the DATA of a virtual or external dataset is ignored, as other files hold its values");
        skip_block(s);
    } else if (array->is_postponed) {
        postpone_block(s, &array->data);
    } else if (!s->failed) {
        parse_values(p, array);
    }
}

void parse_attribute(parser *p, node *owner) {
    scanner *s = p->scanner;
    parsed_array attribute = start_array(owner, scan_position(s));
    attribute.attribute = parse_name(p, &attribute.arena);
    scan_expect(s, '{');
    parse_type_and_shape(p, &attribute);
    p->values.size = 0;
    if (scan_accept_word(s, "DATA"))
        parse_data(p, &attribute);
    else if (scan_peek(s) != '}')
        scan_expected(s, "DATA or '}'");
    scan_expect(s, '}');
    if (!attribute.is_postponed) write_attribute(p, &attribute);
    end_array(p, &attribute);
}

static void parse_or_postpone_fill(parser *p, parsed_array *dataset) {
    if (dataset->is_postponed)
        postpone_block(p->scanner, &dataset->fill);
    else
        parse_fill(p, dataset);
}

static const struct {
    const char *keyword;
    void (*parse)(parser *p, parsed_array *dataset);
} properties[] = {{"STORAGE_LAYOUT", parse_layout},
                  {"FILTERS", parse_filters},
                  {"FILLVALUE", parse_or_postpone_fill},
                  {"ALLOCATION_TIME", parse_allocation_time}};

enum { NO_PROPERTY = sizeof properties / sizeof *properties };

static size_t next_property(scanner *s) {
    size_t i = 0;
    while (i < NO_PROPERTY && !scan_is_at(s, properties[i].keyword)) i++;
    return i;
}

/* They may come in any order. */
static void parse_properties(parser *p, parsed_array *dataset) {
    bool is_given[NO_PROPERTY] = {0};
    for (size_t i; (i = next_property(p->scanner)) != NO_PROPERTY && !is_given[i];) {
        is_given[i] = scan_accept_word(p->scanner, properties[i].keyword);
        properties[i].parse(p, dataset);
    }
}

void parse_dataset(parser *p, node *owner) {
    scanner *s = p->scanner;
    parsed_array dataset = start_array(owner, owner->at);
    parse_type_and_shape(p, &dataset);
    owner->rank = dataset.shape.rank;
    parse_properties(p, &dataset);
    if (!dataset.is_postponed) write_dataset(p, &dataset);

    for (bool has_data = false; scan_until(s, '}');) {
        if (scan_accept_word(s, "ATTRIBUTE")) {
            parse_attribute(p, owner);
        } else if (!has_data && scan_accept_word(s, "DATA")) {
            parse_data(p, &dataset);
            has_data = true;
        } else if (scan_is_at(s, "SUBSET") || scan_is_at(s, "PACKED_BITS")) {
            scan_expected(s, "DATA with all the values, not a part of them");
        } else if (next_property(s) != NO_PROPERTY) {
            scan_fail(s, scan_position(s), "expected %s at most once, and before DATA and the attributes",
                      properties[next_property(s)].keyword);
        } else {
            scan_expected(s, "%sATTRIBUTE or '}'", has_data ? "" : "DATA, ");
        }
    }
    end_array(p, &dataset);
}

/* ---- At the end of the text ---- */

static void parse_postponed_fill(parser *p, parsed_array *array) {
    if (!array->fill.size) return;
    scan_again(p->scanner, &array->fill);
    parse_fill(p, array);
}

static void parse_postponed_values(parser *p, const parsed_array *array) {
    p->values.size = 0;
    if (!array->data.size) return;
    scan_again(p->scanner, &array->data);
    parse_values(p, array);
}

static void measure_opaque_types(parser *p, parsed_array *array) {
    if (!array->type->lacks_size) return;
    p->is_measuring = true;
    parse_postponed_fill(p, array);
    parse_postponed_values(p, array);
    p->is_measuring = false;
    lay_out_again(p, array->type);
}

static void write_postponed(parser *p, parsed_array *array) {
    if (!check_size_is_known(p, array->type)) return;
    if (array->attribute) {
        parse_postponed_values(p, array);
        write_attribute(p, array);
    } else {
        parse_postponed_fill(p, array);
        write_dataset(p, array);
        parse_postponed_values(p, array);
    }
}

void write_postponed_arrays(parser *p) {
    scanner *s = p->scanner;
    parsed_array *arrays = p->arrays.items;
    /* Any array of a committed opaque type may be the one that shows its size. */
    for (size_t i = 0; i < p->arrays.count && !s->failed; i++) {
        parsed_array *array = &arrays[i];
        if (!array->type) find_committed_type(p, array);
        if (array->type)
            measure_opaque_types(p, array);
        else
            scan_fail(s, array->type_at, "expected the path of a DATATYPE in this text, found \"%.200s\"",
                      array->type_path);
    }
    for (size_t i = 0; i < p->arrays.count && !s->failed; i++) write_postponed(p, &arrays[i]);
}
