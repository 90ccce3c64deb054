#include "toolkit/text/element.h"

#include "core/format/ieee.h"
#include "core/type/number.h"
#include "h5quill_toolkit.h"

#include <string.h>

bool h5q_is_numeric(const h5q_type *type) {
    return type->type_class == H5Q_INTEGER || type->type_class == H5Q_FLOAT || type->type_class == H5Q_TIME ||
           type->type_class == H5Q_BITFIELD || type->type_class == H5Q_ENUM;
}

bool h5q_is_half(const h5q_type *type) {
    return type->size == 2 && h5q_is_ieee(type);
}

size_t h5q_size_of_native(h5q_native native) {
    return native == H5Q_RAW ? 0 : h5q_native_type(native)->size;
}

h5q_native h5q_native_in_dump(const h5q_type *type) {
    if (type->order != H5Q_VAX_ORDER || type->size > sizeof(double)) return type->native;
    return type->size > sizeof(float) ? H5Q_FLOAT64 : H5Q_FLOAT32;
}

bool h5q_is_boolean(const h5q_type *type) {
    return type->type_class == H5Q_ENUM && type->size == 1 && h5q_numpy_type_of(type).kind == 'b';
}

void h5q_append_part_path(h5q_textbuf *out, const h5q_part *part) {
    if (!part->parent) return;
    size_t start = out->size;
    h5q_append_part_path(out, part->parent);
    if (!part->name) return;
    if (out->size > start) h5q_text_char(out, '.');
    if (part->parent->type->type_class == H5Q_COMPLEX)
        h5q_text_add(out, part->offset ? "imag" : "real");
    else
        h5q_text_add(out, part->name);
}

size_t h5q_match_member(const h5q_type *compound, const char *list, h5q_member *found) {
    size_t longest = 0;
    for (size_t i = 0; compound->type_class == H5Q_COMPOUND && i < compound->member_count; i++) {
        const h5q_member *member = &compound->members[i];
        h5q_member inner = {.type = member->type};
        size_t length = strlen(member->name);
        if (strnlen(list, length) < length || memcmp(list, member->name, length) != 0) continue;
        size_t nested = list[length] == '.' ? h5q_match_member(member->type, list + length + 1, &inner) : 0;
        if (nested) length += 1 + nested;
        if ((list[length] && list[length] != ',') || length <= longest) continue;
        longest = length;
        *found = (h5q_member){.type = inner.type, .offset = member->offset + inner.offset};
    }
    return longest;
}
