/* Going through two elements in step. Each number, character or name that differs is a row. */
#include "cli/text/escape.h"
#include "cli/text/memory.h"
#include "cli/tools/h5diff/rows.h"
#include "core/base/checked.h"
#include "core/model/vlen_walk.h"
#include "core/type/number.h"
#include "core/type/unpadded.h"
#include "toolkit/text/number/integer.h"

static void append_position(row_batch *b) {
    const value_table *table = b->table;
    unsigned rank = table->shape->rank;
    uint64_t coordinates[H5Q_MAX_RANK], ordinal = b->ordinal;
    for (unsigned d = rank; d--;) {
        const h5q_range *r = table->selection ? &table->selection[d] : NULL;
        uint64_t length = r ? r->count * r->block : table->shape->dims[d];
        uint64_t position = d ? ordinal % length : ordinal;
        if (d) ordinal /= length;
        coordinates[d] = r ? r->start + position / r->block * r->stride + position % r->block : position;
    }
    char *out = must_reserve(&b->text, (rank + 1) * INTEGER_ROOM);
    *out++ = '[';
    *out++ = ' ';
    for (unsigned d = 0; d < rank; d++) {
        out = put_unsigned(out, coordinates[d]);
        *out++ = ' ';
    }
    *out++ = ']';
    h5q_text_commit(&b->text, out);
}

void start_row(row_batch *b, bool is_relative) {
    if (!b->text.size) b->starts_relative = is_relative;
    if (b->table->shape->rank)
        append_position(b);
    else
        h5q_text_add(&b->text, "      ");
    h5q_text_add(&b->text, GAP_AFTER_POSITION);
}

static void append_padded(h5q_textbuf *t, const char *words, size_t width, escaping mode) {
    append_name(t, words, mode);
    h5q_text_spaces(t, width - h5q_min(strlen(words), width));
}

static escaping escaping_of(const row_batch *b) {
    return b->table->differ->out->is_terminal ? ESCAPE_CONTROLS : ESCAPE_FEW;
}

static void print_heading(const row_batch *b) {
    const value_table *table = b->table;
    h5q_textbuf *t = diff_text(table->differ);
    h5q_text_add(t, "size:");
    for (int side = 0; side < 2; side++) {
        h5q_text_spaces(t, 11);
        append_dimensions(t, table->shape->rank, table->shape->dims);
    }
    h5q_text_add(t, "\nposition        ");
    for (int side = 0; side < 2; side++) {
        append_padded(t, table->titles[side], 15, escaping_of(b));
        h5q_text_char(t, ' ');
    }
    h5q_text_add(t, b->starts_relative ? "difference      relative       \n------------"
                                       : "difference          \n");
    h5q_text_add(t, "------------------------------------------------------------\n");
}

void flush_rows(row_batch *b) {
    if (!b->text.size) return;
    if (!b->table->has_heading) print_heading(b);
    b->table->has_heading = true;
    output_write(b->table->differ->out, b->text.data, b->text.size);
    b->text.size = 0;
}

static bool fetch(row_batch *b, int side, const h5q_type *type, const uint8_t *value, h5q_items *items) {
    h5q_error error;
    if (h5q_fetch_items(b->heaps[side], b->table->arrays[side], type, value, items, &error)) return true;
    if (h5q_ok(&b->faults[side])) b->faults[side] = error;
    return false;
}

/* ---- Strings ---- */

/* A string as h5diff has it in memory, where both sides have the type of the longer. */
typedef struct {
    const uint8_t *bytes;
    size_t stored; /* any further bytes are padding */
    size_t length;
    uint8_t padding;
} string;

static uint8_t character_at(const string *s, size_t i) {
    return i < s->stored ? s->bytes[i] : s->padding;
}

static void print_characters(row_batch *b, const string *first, const string *second, size_t i) {
    if (!prints_values(b->settings)) return;
    if (b->table->shape->rank) {
        start_row(b, false);
    } else {
        if (!b->text.size) b->starts_relative = false;
        h5q_text_printf(&b->text, "[ %zu]%s", i, GAP_AFTER_POSITION);
    }
    h5q_text_spaces(&b->text, 2);
    append_string_value(&b->text, (uint8_t[]){character_at(first, i)}, 1, ESCAPE_ALL);
    h5q_text_spaces(&b->text, 12);
    append_string_value(&b->text, (uint8_t[]){character_at(second, i)}, 1, ESCAPE_ALL);
    h5q_text_char(&b->text, '\n');
}

static bool load_string(row_batch *b, int side, const h5q_type *const types[2], const uint8_t *value,
                        string *s) {
    const h5q_type *type = types[side], *longer = types[types[1]->size > types[0]->size];
    h5q_items items = {.values = value, .count = type->size};
    /* A string's bytes point at nothing, so they are not copied and need no release. */
    if (type->is_variable && !fetch(b, side, type, value, &items)) return false;
    *s = (string){items.values, items.count, longer->size, longer->padding == H5Q_SPACE_PADDED ? ' ' : 0};
    size_t unpadded = h5q_unpadded_length(type, items.values, items.count);
    if (type->is_variable || type->size < longer->size || type->padding != longer->padding)
        s->stored = unpadded;
    if (type->is_variable) s->padding = 0;
    if (type->is_variable || longer->padding == H5Q_NULL_TERMINATED) s->length = unpadded;
    return true;
}

/* Unequal lengths count as one difference. The rest of the longer string is shown only if nothing before it
 * differs. The shorter string comes first in a row, or the second if their lengths are equal. */
static void diff_strings(row_batch *b, const h5q_type *const types[2], const uint8_t *const values[2]) {
    string strings[2];
    for (int side = 0; side < 2; side++)
        if (!load_string(b, side, types, values[side], &strings[side])) return;
    const string *shorter = &strings[strings[0].length >= strings[1].length];
    const string *longer = &strings[strings[0].length < strings[1].length];
    uint64_t before = b->count;
    for (size_t i = 0; i < shorter->length; i++) {
        if (character_at(shorter, i) == character_at(longer, i)) continue;
        b->count++;
        print_characters(b, shorter, longer, i);
    }
    for (size_t i = shorter->length; b->count == before && i < longer->length; i++)
        if (character_at(shorter, i) != character_at(longer, i)) print_characters(b, shorter, longer, i);
    b->count += shorter->length != longer->length;
}

/* ---- The other classes ---- */

static void diff_bytes(row_batch *b, const h5q_type *const types[2], const uint8_t *const values[2]) {
    const h5q_type *byte = h5q_native_type(H5Q_UINT8);
    for (size_t i = 0; i < h5q_max(types[0]->size, types[1]->size); i++) {
        uint8_t bytes[2] = {0, 0};
        for (int side = 0; side < 2; side++) {
            size_t size = types[side]->size;
            if (i < size) bytes[side] = values[side][types[side]->order == H5Q_BIG_ENDIAN ? size - 1 - i : i];
        }
        if (bytes[0] != bytes[1])
            diff_integers(b, (const h5q_type *[]){byte, byte}, (const uint8_t *[]){&bytes[0], &bytes[1]});
    }
}

/* Values go by their names, or by their numbers if neither has a name. */
static void diff_names(row_batch *b, const h5q_part *const parts[2], const uint8_t *const values[2]) {
    const h5q_member *members[2];
    int64_t numbers[2];
    for (int side = 0; side < 2; side++) {
        members[side] = h5q_enum_member(parts[side], values[side]);
        h5q_convert(parts[side]->type, values[side], 0, 1,
                    parts[side]->type->is_signed ? H5Q_INT64 : H5Q_UINT64, &numbers[side], NULL);
    }
    if (members[0] && members[1] ? strcmp(members[0]->name, members[1]->name) == 0 : numbers[0] == numbers[1])
        return;
    b->count++;
    if (!prints_values(b->settings)) return;
    start_row(b, false);
    for (int side = 0; side < 2; side++) {
        append_padded(&b->text, members[side] ? members[side]->name : "**INVALID VALUE**", side ? 17 : 16,
                      escaping_of(b));
        h5q_text_char(&b->text, side ? '\n' : ' ');
    }
}

/* h5diff goes by the length of the first list alone, and so misses or invents items. We count unequal
 * lengths as one more difference. */
static void diff_lists(row_batch *b, const h5q_part *const parts[2], const h5q_items lists[2]) {
    const h5q_part *const bases[2] = {parts[0]->children, parts[1]->children};
    for (size_t i = 0; i < h5q_min(lists[0].count, lists[1].count); i++)
        diff_elements(b, bases,
                      (const uint8_t *[]){lists[0].values + i * bases[0]->type->size,
                                          lists[1].values + i * bases[1]->type->size});
    if (lists[0].count == lists[1].count) return;
    b->count++;
    if (!prints_values(b->settings)) return;
    start_row(b, false);
    h5q_text_printf(&b->text, "list of %-7zu list of %-7zu\n", lists[0].count, lists[1].count);
}

static void diff_sequences(row_batch *b, const h5q_part *const parts[2], const uint8_t *const values[2]) {
    h5q_items lists[2];
    bool are_read = true;
    for (int side = 0; side < 2; side++)
        are_read &= fetch(b, side, parts[side]->type, values[side], &lists[side]);
    if (are_read) diff_lists(b, parts, lists);
    for (int side = 0; side < 2; side++) h5q_release_items(&lists[side]);
}

static void diff_members(row_batch *b, const h5q_part *const parts[2], const uint8_t *const values[2]) {
    for (size_t i = 0; i < h5q_min(parts[0]->child_count, parts[1]->child_count); i++) {
        const h5q_part *member = &parts[0]->children[i], *twin = h5q_child_named(parts[1], member->name, i);
        if (!twin) twin = &parts[1]->children[i];
        diff_elements(b, (const h5q_part *[]){member, twin},
                      (const uint8_t *[]){values[0] + member->offset, values[1] + twin->offset});
    }
}

void diff_elements(row_batch *b, const h5q_part *const parts[2], const uint8_t *const values[2]) {
    const h5q_type *const types[2] = {parts[0]->type, parts[1]->type};
    /* h5diff checks no class inside an array or a sequence, and reads one side as the other's. */
    if (types[0]->type_class != types[1]->type_class || types[0]->is_variable != types[1]->is_variable) {
        b->count++;
        return;
    }
    switch (types[0]->type_class) {
    case H5Q_INTEGER: diff_integers(b, types, values); break;
    case H5Q_FLOAT: diff_floats(b, types, values); break;
    case H5Q_COMPLEX: diff_complex_numbers(b, types, values); break;
    case H5Q_STRING: diff_strings(b, types, values); break;
    case H5Q_ENUM: diff_names(b, parts, values); break;
    case H5Q_COMPOUND: diff_members(b, parts, values); break;
    case H5Q_SEQUENCE: diff_sequences(b, parts, values); break;
    case H5Q_REFERENCE: diff_references(b, types, values); break;
    case H5Q_ARRAY:
        diff_lists(b, parts,
                   (h5q_items[]){{.values = values[0], .count = parts[0]->repeats},
                                 {.values = values[1], .count = parts[1]->repeats}});
        break;
    default: diff_bytes(b, types, values);
    }
}
