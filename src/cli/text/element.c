#include "cli/text/element.h"

#include "core/format/ieee.h"
#include "core/type/number.h"
#include "core/type/unpadded.h"

#include <string.h>

bool is_number(const h5q_type *type) {
    return type->type_class == H5Q_INTEGER || type->type_class == H5Q_FLOAT || type->type_class == H5Q_TIME ||
           type->type_class == H5Q_BITFIELD || type->type_class == H5Q_ENUM;
}

bool is_half(const h5q_type *type) {
    return type->size == 2 && h5q_is_ieee(type);
}

size_t size_of_native(h5q_native native) {
    return native == H5Q_RAW ? 0 : h5q_native_type(native)->size;
}

h5q_native native_in_dump(const h5q_type *type) {
    if (type->order != H5Q_VAX_ORDER || type->size > sizeof(double)) return type->native;
    return type->size > sizeof(float) ? H5Q_FLOAT64 : H5Q_FLOAT32;
}

static bool has_member(const h5q_type *type, const char *name, uint8_t value) {
    for (const h5q_member *m = type->members; m < type->members + type->member_count; m++)
        if (strcmp(m->name, name) == 0 && *(const uint8_t *)m->value == value) return true;
    return false;
}

bool is_boolean(const h5q_type *type) {
    return type->type_class == H5Q_ENUM && type->size == 1 && type->member_count == 2 &&
           has_member(type, "FALSE", 0) && has_member(type, "TRUE", 1);
}

size_t unpadded_length(const h5q_type *type, const uint8_t *bytes, size_t size) {
    return h5q_unpadded_length(type, bytes, size);
}

h5q_compiled_type *must_compile(const h5q_type *type) {
    h5q_error error;
    h5q_compiled_type *compiled = h5q_compile_type(type, h5q_clear(&error));
    if (!compiled) out_of_memory();
    return compiled;
}

void append_part_path(text *out, const h5q_part *part) {
    if (!part->parent) return;
    size_t start = out->size;
    append_part_path(out, part->parent);
    if (!part->name) return;
    if (out->size > start) text_char(out, '.');
    if (part->parent->type->type_class == H5Q_COMPLEX)
        text_add(out, part->offset ? "imag" : "real");
    else
        text_add(out, part->name);
}
