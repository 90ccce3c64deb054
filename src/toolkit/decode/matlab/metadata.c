/* The directory is little-endian, in words of 4 bytes:
 *
 *   version, the number of names, and the offsets of 8 regions, of which the last are of no use to us
 *   names        each ended by a NUL
 *   classes      4 words each: the name of the namespace or 0, the name of the class, and two zeros
 *   saved lists  the properties of objects whose class has a method saveobj
 *   instances    6 words each: the class, two zeros, a saved list or 0, a plain list, and a dependency
 *   plain lists  the properties of all other objects
 *
 * A list is a count, and 3 words for each property: its name, its kind and its value. Lists are padded to 8
 * bytes. Each region starts with an entry of zeros, so that identifiers count from 1.
 *
 * A handle is the mark, a rank, the dimensions, an instance for each element, and the class.
 *
 * Strings are words of 8 bytes: a version, a rank, the dimensions, each string's length, and the text. */
#include "toolkit/decode/matlab/metadata.h"

#include "core/base/cursor.h"

#include <inttypes.h>
#include <stdio.h>

enum { OLDEST_VERSION = 2, NEWEST_VERSION = 4, STRING_VERSION = 1 };
enum {
    WORD = 4,
    CLASS_SIZE = 4 * WORD,
    INSTANCE_SIZE = 6 * WORD,
    PROPERTY_SIZE = 3 * WORD,
    LIST_ALIGNMENT = 8
};
enum { NAMES, CLASSES, SAVED_LISTS, INSTANCES, PLAIN_LISTS, REGION_COUNT, OFFSET_COUNT = 8 };
enum { PROPERTY_IN_CELL = 1, FIRST_PROPERTY_CELL = 2 };
enum { LONGEST_NAME = 2048 }; /* MATLAB's namelengthmax */

static bool split_regions(h5q_cursor *c, h5q_cursor regions[REGION_COUNT]) {
    uint32_t ends[OFFSET_COUNT];
    for (size_t i = 0; i < OFFSET_COUNT; i++) ends[i] = h5q_u32(c);
    for (size_t i = 0; i < REGION_COUNT; i++) {
        if (!h5q_need(c, ends[i] >= c->position, "its regions are out of order")) return false;
        regions[i] = h5q_subcursor(c, ends[i] - c->position, c->what);
    }
    return h5q_ok(c->err);
}

static bool parse_names(h5q_cursor *c, size_t count, h5q_arena *arena, matlab_directory *directory) {
    if (!h5q_has(c, count, 1)) return false;
    directory->name_count = count + 1;
    directory->names = h5q_arena_array(arena, count + 1, sizeof *directory->names, c->err);
    if (!directory->names) return false;
    directory->names[0] = "";
    for (size_t i = 1; i <= count; i++) {
        directory->names[i] = h5q_string(c, 1);
        if (!h5q_need(c, strlen(directory->names[i]) <= LONGEST_NAME, "a name is too long")) return false;
    }
    return true;
}

static const char *take_name(h5q_cursor *c, const matlab_directory *directory) {
    uint32_t number = h5q_u32(c);
    return h5q_need(c, number < directory->name_count, "a class has no name") ? directory->names[number] : "";
}

static const char **parse_classes(h5q_cursor *c, const matlab_directory *directory, h5q_arena *arena) {
    size_t count = c->size / CLASS_SIZE;
    const char **names = h5q_arena_array(arena, count, sizeof *names, c->err);
    for (size_t i = 0; names && i < count && h5q_ok(c->err); i++) {
        const char *space = take_name(c, directory), *own = take_name(c, directory);
        h5q_skip(c, CLASS_SIZE - 2 * WORD);
        size_t size = strlen(space) + sizeof "." + strlen(own);
        char *whole = h5q_arena_alloc(arena, size, c->err);
        if (whole) snprintf(whole, size, "%s%s%s", space, *space ? "." : "", own);
        names[i] = whole;
    }
    return names;
}

/* `lists` is a vector of h5q_span. */
static bool parse_lists(h5q_cursor *c, h5q_vector *lists) {
    while (h5q_left(c) && h5q_ok(c->err)) {
        uint64_t size = (uint64_t)h5q_u32(c) * PROPERTY_SIZE;
        h5q_span list = {h5q_take(c, size), size};
        h5q_skip(c, h5q_min(-c->position % LIST_ALIGNMENT, h5q_left(c)));
        if (h5q_ok(c->err)) h5q_vector_add(lists, &list, sizeof list, c->err);
    }
    return h5q_ok(c->err);
}

static bool parse_instances(h5q_cursor *c, const char **classes, size_t class_count, const h5q_vector *saved,
                            const h5q_vector *plain, matlab_instance *instances) {
    h5q_skip(c, INSTANCE_SIZE);
    for (matlab_instance *instance = instances + 1; h5q_left(c) >= INSTANCE_SIZE; instance++) {
        uint32_t class_id = h5q_u32(c);
        h5q_skip(c, 2 * WORD);
        uint32_t saved_id = h5q_u32(c), plain_id = h5q_u32(c);
        h5q_skip(c, WORD);
        const h5q_vector *lists = saved_id ? saved : plain;
        uint32_t list_id = saved_id ? saved_id : plain_id;
        if (!h5q_need(c, class_id < class_count, "an object has no class") ||
            !h5q_need(c, !list_id || list_id < lists->count, "an object has no list of properties"))
            return false;
        *instance = (matlab_instance){.class_name = classes[class_id], .class_id = class_id};
        if (list_id) instance->properties = ((const h5q_span *)lists->items)[list_id];
    }
    return h5q_ok(c->err);
}

static bool parse_regions(h5q_cursor regions[REGION_COUNT], size_t name_count, h5q_arena *arena,
                          matlab_directory *directory, h5q_error *err) {
    if (!parse_names(&regions[NAMES], name_count, arena, directory)) return false;
    const char **classes = parse_classes(&regions[CLASSES], directory, arena);
    directory->instance_count = regions[INSTANCES].size / INSTANCE_SIZE;
    directory->instances = h5q_arena_array(arena, directory->instance_count, sizeof(matlab_instance), err);
    h5q_vector saved = {0}, plain = {0};
    if (parse_lists(&regions[SAVED_LISTS], &saved) && parse_lists(&regions[PLAIN_LISTS], &plain) &&
        directory->instance_count)
        parse_instances(&regions[INSTANCES], classes, regions[CLASSES].size / CLASS_SIZE, &saved, &plain,
                        directory->instances);
    h5q_vector_free(&saved);
    h5q_vector_free(&plain);
    return h5q_ok(err);
}

bool h5q_matlab_parse_directory(h5q_span bytes, h5q_arena *arena, matlab_directory *directory,
                                h5q_error *err) {
    h5q_cursor c = {.bytes = bytes.data, .size = bytes.size, .what = "the directory of objects", .err = err};
    uint32_t version = h5q_u32(&c), name_count = h5q_u32(&c);
    if (h5q_ok(err) && (version < OLDEST_VERSION || version > NEWEST_VERSION))
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "%s has the unknown version %" PRIu32, c.what,
                        version);
    h5q_cursor regions[REGION_COUNT];
    if (split_regions(&c, regions) && parse_regions(regions, name_count, arena, directory, err)) return true;
    /* The HDF5 file is sound, whatever these bytes of it say. */
    if (err->code == H5Q_CORRUPT) err->code = H5Q_INVALID;
    err->offset = H5Q_NO_ADDRESS;
    return false;
}

bool h5q_matlab_find_property(const matlab_directory *directory, const matlab_instance *instance,
                              const char *name, uint64_t *cell) {
    for (size_t at = 0; at < instance->properties.size; at += PROPERTY_SIZE) {
        const uint8_t *property = instance->properties.data + at;
        uint64_t name_number = h5q_load_le(property, WORD), kind = h5q_load_le(property + WORD, WORD);
        if (kind != PROPERTY_IN_CELL || name_number >= directory->name_count ||
            strcmp(directory->names[name_number], name) != 0)
            continue;
        *cell = FIRST_PROPERTY_CELL + h5q_load_le(property + 2 * WORD, WORD);
        return true;
    }
    return false;
}

const matlab_instance *h5q_matlab_resolve_handle(const matlab_directory *directory, const uint32_t *words,
                                                 size_t count) {
    enum { MARK, RANK, ROWS, COLUMNS, INSTANCE, CLASS, WORD_COUNT };
    if (count != WORD_COUNT || words[MARK] != MATLAB_HANDLE_MARK || words[RANK] != 2 || words[ROWS] != 1 ||
        words[COLUMNS] != 1 || !words[INSTANCE] || words[INSTANCE] >= directory->instance_count)
        return NULL;
    const matlab_instance *instance = &directory->instances[words[INSTANCE]];
    return instance->class_id == words[CLASS] ? instance : NULL;
}

static bool refuse_strings(const char *problem, h5q_error *err) {
    return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "its strings %s", problem);
}

bool h5q_matlab_parse_string_shape(const uint64_t *words, size_t count, matlab_strings *strings,
                                   h5q_error *err) {
    if (count < 2 || words[0] != STRING_VERSION) return refuse_strings("are in an unknown form", err);
    if (words[1] > H5Q_MAX_RANK || words[1] > count - 2) return refuse_strings("have no shape", err);
    *strings = (matlab_strings){.rank = (unsigned)words[1], .dims = words + 2};
    strings->count = h5q_product(strings->dims, strings->rank);
    return true;
}

bool h5q_matlab_parse_strings(const uint64_t *words, size_t count, matlab_strings *strings, h5q_error *err) {
    enum { UNITS_IN_WORD = 4 };
    if (!h5q_matlab_parse_string_shape(words, count, strings, err)) return false;
    size_t left = count - 2 - strings->rank;
    if (strings->count > left) return refuse_strings("are cut short", err);
    strings->lengths = strings->dims + strings->rank;
    strings->text = strings->lengths + strings->count;
    for (uint64_t i = 0; i < strings->count; i++)
        if (strings->lengths[i] != MATLAB_MISSING_STRING)
            strings->unit_count = h5q_add(strings->unit_count, strings->lengths[i]);
    return h5q_divide_up(strings->unit_count, UNITS_IN_WORD) == left - strings->count ||
           refuse_strings("have lengths that do not fit their text", err);
}
