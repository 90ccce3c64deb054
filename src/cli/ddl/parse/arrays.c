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
    bool has_braced_path = scan_accept_brace_before(s, "\"");
    array->type_at = scan_position(s);
    if (scan_peek(s) == '"') {
        array->type_path = parse_name(p, &array->arena);
        find_committed_type(p, array);
        if (has_braced_path) scan_expect(s, '}');
    } else {
        array->type = parse_type(p, &array->arena);
    }
    array->is_postponed = !array->type || array->type->has_references || array->type->lacks_size;
}

static void parse_simple_shape(scanner *s, h5q_arena *arena, h5q_shape *shape) {
    uint64_t numbers[H5Q_MAX_RANK];
    bool has_braces = scan_accept(s, '{');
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
    if (has_braces) scan_expect(s, '}');
}

static void parse_shape_line(parser *p, parsed_array *array) {
    enum { SCALAR, SIMPLE, NULL_SPACE, CLASSES };
    static const char *const classes[] = {[SCALAR] = "SCALAR", [SIMPLE] = "SIMPLE", [NULL_SPACE] = "NULL"};
    scanner *s = p->scanner;
    bool has_braces = scan_accept(s, '{');
    unsigned space_class = scan_choice(s, classes, CLASSES);
    array->shape = (h5q_shape){.is_null = space_class == NULL_SPACE, .elements = space_class == SCALAR};
    if (space_class == SIMPLE) parse_simple_shape(s, &array->arena, &array->shape);
    if (has_braces) scan_expect(s, '}');
}

/* The two come in either order, and a dataset's attributes may come before them. */
static void parse_type_and_shape(parser *p, parsed_array *array) {
    scanner *s = p->scanner;
    for (bool has_type = false, has_shape = false; !(has_type && has_shape) && !s->failed;) {
        if (!has_type && scan_accept_word(s, "DATATYPE")) {
            parse_type_line(p, array);
            has_type = true;
        } else if (!has_shape && scan_accept_word(s, "DATASPACE")) {
            parse_shape_line(p, array);
            has_shape = true;
        } else if (!array->attribute && scan_accept_word(s, "ATTRIBUTE")) {
            parse_attribute(p, array->owner);
        } else {
            scan_expected(s, "%s", has_type ? "DATASPACE" : "DATATYPE");
        }
        scan_accept(s, ';');
        parse_id_and_comment(p, array->attribute ? NULL : array->owner);
    }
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

/* The attribute's values are the parser's `values`, or zeros if there are none. */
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
    s->keeps_hashes = p->has_hash_names;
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
    s->keeps_hashes = false;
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
    p->scanner->keeps_hashes = p->has_hash_names;
    if (dataset->is_postponed)
        postpone_block(p->scanner, &dataset->fill);
    else
        parse_fill(p, dataset);
    p->scanner->keeps_hashes = false;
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

/* All that describes the dataset comes before DATA, in any order, since the values are written as they come.
 */
void parse_dataset(parser *p, node *owner) {
    scanner *s = p->scanner;
    parsed_array dataset = start_array(owner, owner->at);
    parse_type_and_shape(p, &dataset);
    owner->rank = dataset.shape.rank;

    bool has_data = false, is_given[NO_PROPERTY] = {0};
    while (scan_until(s, '}')) {
        size_t property = next_property(s);
        if (property != NO_PROPERTY) {
            if (has_data || is_given[property])
                scan_fail(s, scan_position(s), "expected %s at most once, and before DATA",
                          properties[property].keyword);
            is_given[property] = scan_accept_word(s, properties[property].keyword);
            properties[property].parse(p, &dataset);
        } else if (scan_accept_word(s, "ATTRIBUTE")) {
            parse_attribute(p, owner);
        } else if (!has_data && scan_accept_word(s, "DATA")) {
            if (!dataset.is_postponed) write_dataset(p, &dataset);
            parse_data(p, &dataset);
            has_data = true;
        } else if (scan_is_at(s, "OBJECTID") || (!has_data && scan_is_at(s, "COMMENT"))) {
            parse_id_and_comment(p, has_data ? NULL : owner);
        } else if (scan_is_at(s, "SUBSET") || scan_is_at(s, "PACKED_BITS")) {
            scan_expected(s, "DATA with all the values, not a part of them");
        } else {
            scan_expected(s, "%sATTRIBUTE or '}'", has_data ? "" : "DATA, ");
        }
    }
    if (!has_data && !dataset.is_postponed) write_dataset(p, &dataset);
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
    s->keeps_hashes = p->has_hash_names; /* nothing but values is left to scan */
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
