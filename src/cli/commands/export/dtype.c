#include "cli/commands/export/dtype.h"

#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "core/base/utf8.h"
#include "core/type/unpadded.h"
#include "h5quill_toolkit.h"
#include "toolkit/text/element.h"
#include "toolkit/text/json/string.h"

#include <assert.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Each is NumPy's letter for it, but for the last two. */
typedef enum {
    DTYPE_BOOLEAN = 'b',
    DTYPE_SIGNED = 'i',
    DTYPE_UNSIGNED = 'u',
    DTYPE_FLOAT = 'f',
    DTYPE_COMPLEX = 'c',
    DTYPE_BYTES = 'S',
    DTYPE_UNICODE = 'U',
    DTYPE_VOID = 'V',
    DTYPE_RECORD,
    DTYPE_ARRAY
} dtype_kind;

typedef struct dtype_part {
    dtype_kind kind;
    bool is_plain;           /* h5q_convert to the type's `native` is all that it takes */
    uint64_t size;           /* in NumPy */
    h5q_json_plan *spelling; /* of a DTYPE_UNICODE */
    atomic_size_t longest;   /* the same: its characters, as measure_element finds them */
} dtype_part;

enum { HALF_NAN = 0x7e00 };

static const bool is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

/* ---- Types ---- */

/* A .npy file cannot hold Python's objects, so strings and references are text, and a number that NumPy lacks
 * is rounded if it is a float, and otherwise bytes. */
static dtype_kind kind_of(const h5q_type *t) {
    h5q_numpy_type number = h5q_numpy_type_of(t);
    /* A boolean is written as it is stored, so a wider one stays an integer. */
    if (number.kind == DTYPE_BOOLEAN && t->size > 1) number = h5q_numpy_type_of(t->base);
    if (number.size || number.kind == DTYPE_FLOAT || number.kind == DTYPE_COMPLEX)
        return (dtype_kind)number.kind;
    switch (t->type_class) {
    case H5Q_STRING: return t->is_variable ? DTYPE_UNICODE : DTYPE_BYTES;
    case H5Q_REFERENCE: return DTYPE_UNICODE;
    case H5Q_ARRAY: return DTYPE_ARRAY;
    case H5Q_COMPOUND:
    case H5Q_COMPLEX: return DTYPE_RECORD;
    default: return DTYPE_VOID;
    }
}

dtype new_dtype(const h5q_compiled_type *stored, bool is_text) {
    assert(!(stored->root->holds & H5Q_SEQUENCES));
    dtype d = {.stored = stored, .parts = must_allocate(stored->part_count, sizeof *d.parts)};
    for (size_t i = 0; i < stored->part_count; i++) {
        const h5q_type *type = stored->root[i].type;
        dtype_kind kind = kind_of(type);
        if (kind == DTYPE_BYTES && is_text) kind = DTYPE_UNICODE;
        d.parts[i].kind = kind;
        d.parts[i].is_plain = kind == DTYPE_BOOLEAN || kind == DTYPE_SIGNED || kind == DTYPE_UNSIGNED ||
                              (kind == DTYPE_FLOAT && !h5q_is_half(type));
        if (kind == DTYPE_UNICODE) d.parts[i].spelling = h5q_compile_bare(type);
    }
    return d;
}

void free_dtype(dtype *d) {
    for (size_t i = 0; i < d->stored->part_count; i++) h5q_free_json_plan(d->parts[i].spelling);
    free(d->parts);
}

bool needs_measuring(const dtype *d) {
    for (size_t i = 0; i < d->stored->part_count; i++)
        if (d->parts[i].kind == DTYPE_UNICODE) return true;
    return false;
}

bool is_plain_dtype(const dtype *d) {
    return d->parts->is_plain;
}

static uint64_t size_part(const dtype *d, const h5q_part *part) {
    dtype_part *own = &d->parts[part->index];
    if (own->is_plain) return own->size = h5q_size_of_native(part->type->native);
    if (own->kind == DTYPE_UNICODE) return own->size = sizeof(uint32_t) * h5q_max(own->longest, 1);
    if (!part->child_count && own->kind != DTYPE_RECORD) return own->size = part->type->size;
    uint64_t sum = 0;
    for (size_t i = 0; i < part->child_count; i++) sum = h5q_add(sum, size_part(d, &part->children[i]));
    return own->size = h5q_mul(sum, part->repeats);
}

void size_dtype(dtype *d) {
    d->size = size_part(d, d->stored->root);
}

/* ---- Descriptions ---- */

void append_array_dims(h5q_textbuf *out, const h5q_type *type) {
    for (; type->type_class == H5Q_ARRAY; type = type->base) {
        for (unsigned i = 0; i < type->rank; i++) {
            h5q_text_unsigned(out, type->dims[i]);
            h5q_text_add(out, ", ");
        }
    }
}

static void describe_part(h5q_textbuf *out, const dtype *d, const h5q_part *part);

/* A JSON string is also a Python literal. */
static void describe_field(h5q_textbuf *out, const char *name, const dtype *d, const h5q_part *part) {
    h5q_text_char(out, '(');
    h5q_append_json_string(out, name);
    h5q_text_add(out, ", ");
    describe_part(out, d, part);
    if (part->type->type_class == H5Q_ARRAY) {
        h5q_text_add(out, ", (");
        append_array_dims(out, part->type);
        h5q_text_char(out, ')');
    }
    h5q_text_add(out, "), ");
}

static void describe_part(h5q_textbuf *out, const dtype *d, const h5q_part *part) {
    while (part->type->type_class == H5Q_ARRAY) part = part->children;
    const dtype_part *own = &d->parts[part->index];
    if (own->kind == DTYPE_RECORD) {
        h5q_text_char(out, '[');
        for (size_t i = 0; i < part->child_count; i++)
            describe_field(out, part->children[i].name, d, &part->children[i]);
        h5q_text_char(out, ']');
        return;
    }
    char order = is_big_endian ? '>' : '<';
    if (d->time_unit) {
        h5q_text_printf(out, "'%cM8[%s]'", order, d->time_unit);
        return;
    }
    if (own->size <= 1 || own->kind == DTYPE_BYTES || own->kind == DTYPE_VOID) order = '|';
    h5q_text_printf(out, "'%c%c", order, (char)own->kind);
    h5q_text_unsigned(out, own->kind == DTYPE_UNICODE ? own->size / sizeof(uint32_t) : own->size);
    h5q_text_char(out, '\'');
}

void append_descr(h5q_textbuf *out, const dtype *d) {
    describe_part(out, d, d->stored->root);
}

void append_field_descr(h5q_textbuf *out, const char *name, const dtype *d) {
    describe_field(out, name, d, d->stored->root);
}

/* ---- Elements ---- */

/* Store as many characters as `room` allows, and return how many there are. */
static size_t widen(const h5q_textbuf *utf8, uint8_t *out, size_t room) {
    size_t count = 0;
    for (size_t at = 0, length; at < utf8->size; at += length ? length : 1, count++) {
        uint32_t character;
        length = decode_utf8((const uint8_t *)utf8->data + at, utf8->size - at, &character);
        if (!length) character += STRAY_BYTES;
        if (count < room) memcpy(out + count * sizeof character, &character, sizeof character);
    }
    return count;
}

static bool spell(const dtype_part *own, h5q_json_printer *p, const uint8_t *value) {
    p->out->size = 0;
    return h5q_append_json_value(p, own->spelling, value);
}

typedef struct {
    const dtype *dtype;
    h5q_json_printer *printer;
} measurer;

static bool measure_strings(void *context, const h5q_part *leaf, h5q_strided strings) {
    const measurer *m = context;
    dtype_part *own = &m->dtype->parts[leaf->index];
    for (size_t i = 0; own->kind == DTYPE_UNICODE && i < strings.count; i++) {
        if (!spell(own, m->printer, strings.values + i * strings.stride)) continue;
        size_t length = widen(m->printer->out, NULL, 0), longest = own->longest;
        while (length > longest && !atomic_compare_exchange_weak(&own->longest, &longest, length)) continue;
    }
    return true;
}

void measure_element(const dtype *d, h5q_json_printer *p, const uint8_t *element) {
    unsigned spelled = H5Q_CLASS_BIT(H5Q_STRING) | H5Q_VARIABLE_STRINGS | H5Q_REFERENCES;
    h5q_leaf_visitor visitor = {spelled, measure_strings, &(measurer){d, p}};
    h5q_walk_leaves(d->stored->root, (h5q_strided){.values = element, .count = 1}, &visitor);
}

static bool pack_unicode(const dtype_part *own, h5q_json_printer *p, const uint8_t *value, uint8_t *out) {
    size_t room = own->size / sizeof(uint32_t);
    memset(out, 0, own->size);
    if (!spell(own, p, value)) return false;
    if (widen(p->out, out, room) <= room) return true;
    p->error =
        (h5q_error){.code = H5Q_IO, .offset = H5Q_NO_ADDRESS, .what = "the file changed while it was read"};
    return false;
}

static bool pack_leaf(const dtype_part *own, const h5q_type *type, h5q_json_printer *p, const uint8_t *value,
                      uint8_t *out) {
    if (own->kind == DTYPE_UNICODE) return pack_unicode(own, p, value, out);
    if (own->is_plain && !type->is_native) {
        h5q_error error;
        if (h5q_convert(type, value, type->size, 1, type->native, out, &error) == H5Q_OK) return true;
        p->error = error;
        return false;
    }
    size_t length = own->kind == DTYPE_BYTES ? h5q_unpadded_length(type, value, type->size) : own->size;
    memcpy(out, value, length);
    if (length < own->size) memset(out + length, 0, own->size - length);
    if (h5q_is_half(type) && (type->order == H5Q_BIG_ENDIAN) != is_big_endian) {
        out[0] = value[1];
        out[1] = value[0];
    }
    return true;
}

static bool pack_part(const dtype *d, const h5q_part *part, h5q_json_printer *p, const uint8_t *value,
                      uint8_t *out) {
    if (!part->child_count) return pack_leaf(&d->parts[part->index], part->type, p, value, out);
    bool is_whole = true;
    for (size_t item = 0; item < part->repeats; item++) {
        for (const h5q_part *child = part->children; child < part->children + part->child_count; child++) {
            is_whole &= pack_part(d, child, p, value + h5q_child_offset(child, item), out);
            out += d->parts[child->index].size;
        }
    }
    return is_whole;
}

bool pack_element(const dtype *d, h5q_json_printer *p, const uint8_t *element, uint8_t *out) {
    return pack_part(d, d->stored->root, p, element, out);
}

static const void *nan_of(const h5q_type *type) {
    static const uint16_t half = HALF_NAN;
    static const float single = NAN;
    static const double twice = NAN;
    static const long double extended = NAN;
    static const void *const by_native[] = {
        [H5Q_FLOAT32] = &single, [H5Q_FLOAT64] = &twice, [H5Q_LONG_DOUBLE] = &extended};
    return h5q_is_half(type) ? &half : by_native[type->native];
}

static void pack_lost_part(const dtype *d, const h5q_part *part, const uint8_t *fill, uint8_t *out) {
    const dtype_part *own = &d->parts[part->index];
    if (own->kind == DTYPE_FLOAT)
        memcpy(out, nan_of(part->type), own->size);
    else if (fill && own->is_plain)
        h5q_convert(part->type, fill, part->type->size, 1, part->type->native, out, NULL);
    for (size_t item = 0; item < part->repeats; item++) {
        for (const h5q_part *child = part->children; child < part->children + part->child_count; child++) {
            pack_lost_part(d, child, fill ? fill + h5q_child_offset(child, item) : NULL, out);
            out += d->parts[child->index].size;
        }
    }
}

void pack_lost(const dtype *d, const uint8_t *fill, uint8_t *out) {
    memset(out, 0, d->size);
    pack_lost_part(d, d->stored->root, fill, out);
}
