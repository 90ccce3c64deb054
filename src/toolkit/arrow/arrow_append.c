/* Turning stored values into the buffers of Arrow's columnar format. */
#include "core/base/checked.h"
#include "core/base/utf8.h"
#include "core/model/vlen_walk.h"
#include "core/type/number.h"
#include "toolkit/arrow/arrow_column.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 64, STRINGS_AT_ONCE = 4096 };

/* ---- Buffers ---- */

/* Room for `size` more bytes, which the caller fills. A batch ends long before the limit, unless one row
 * takes it there. */
static void *extend(arrow_appender *appender, arrow_buffer *buffer, uint64_t size, h5q_error *err) {
    appender->bytes = h5q_add(appender->bytes, size);
    if (appender->bytes > ARROW_MAX_BYTES) {
        h5q_set_error(err, H5Q_LIMIT, H5Q_NO_ADDRESS, "one row is larger than Arrow allows");
        return NULL;
    }
    if (!buffer->bytes || size > buffer->capacity - buffer->size) {
        size_t capacity = h5q_max(h5q_max(buffer->size + size, 2 * buffer->capacity), FIRST_CAPACITY);
        uint8_t *bytes = realloc(buffer->bytes, capacity);
        if (!bytes) {
            h5q_set_error(err, H5Q_NOMEM, H5Q_NO_ADDRESS, "out of memory");
            return NULL;
        }
        buffer->bytes = bytes;
        buffer->capacity = capacity;
    }
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

/* Bits are appended in order, so `index` is the number of those before it. */
static bool append_bit(arrow_appender *appender, arrow_buffer *bits, size_t index, bool is_set,
                       h5q_error *err) {
    if (index % 8 == 0) {
        uint8_t *byte = extend(appender, bits, 1, err);
        if (!byte) return false;
        *byte = 0;
    }
    if (is_set) bits->bytes[index / 8] |= (uint8_t)(1U << index % 8);
    return true;
}

static bool append_validity(arrow_appender *appender, arrow_column *column, size_t index, bool is_valid,
                            h5q_error *err) {
    column->null_count += !is_valid;
    return append_bit(appender, &column->validity, index, is_valid, err);
}

bool h5q_arrow_append_nulls(arrow_appender *appender, arrow_column *column, const uint8_t *is_null,
                            size_t count, h5q_error *err) {
    /* The values of these layouts tell by themselves. */
    if (column->layout == ARROW_TIME || column->layout == ARROW_PATH) return true;
    size_t first = column->length - count;
    size_t new_bytes = h5q_divide_up(column->length, 8) - column->validity.size;
    uint8_t *added = extend(appender, &column->validity, new_bytes, err);
    if (!added) return false;
    memset(added, 0, new_bytes);
    for (size_t i = 0; i < count; i++) {
        column->validity.bytes[(first + i) / 8] |= (uint8_t)((unsigned)!is_null[i] << (first + i) % 8);
        column->null_count += is_null[i] != 0;
    }
    return true;
}

/* Note where a string or a list ends. The offsets start with a zero. */
static bool append_offset(arrow_appender *appender, arrow_column *column, size_t end, h5q_error *err) {
    if (end > ARROW_MAX_BYTES)
        return h5q_fail(err, H5Q_LIMIT, H5Q_NO_ADDRESS, "one row is larger than Arrow allows");
    size_t count = column->offsets.size ? 1 : 2;
    int32_t *offsets = extend(appender, &column->offsets, count * sizeof *offsets, err);
    if (!offsets) return false;
    offsets[0] = 0;
    offsets[count - 1] = (int32_t)end;
    return true;
}

/* ---- Strings ---- */

bool h5q_arrow_is_utf8(const char *text, size_t length) {
    uint32_t character;
    for (size_t at = 0; at < length;) {
        size_t size = decode_utf8((const uint8_t *)text + at, length - at, &character);
        if (size == 0) return false;
        at += size;
    }
    return true;
}

static bool append_text(arrow_appender *appender, arrow_column *column, h5q_text text, h5q_error *err) {
    if (column->format[0] == 'u' && !h5q_arrow_is_utf8(text.bytes, text.length))
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "a string is not UTF-8; ask for binary strings to get its bytes");
    char *bytes = extend(appender, &column->data, text.length, err);
    if (!bytes) return false;
    memcpy(bytes, text.bytes, text.length);
    return append_offset(appender, column, column->data.size, err);
}

static bool append_strings(arrow_appender *appender, arrow_column *column, h5q_strided in, h5q_error *err) {
    h5q_text *texts = h5q_alloc(h5q_min(in.count, STRINGS_AT_ONCE) * sizeof *texts, err);
    bool ok = texts != NULL;
    for (size_t done = 0; ok && done < in.count; done += STRINGS_AT_ONCE) {
        size_t count = h5q_min(in.count - done, STRINGS_AT_ONCE);
        ok = h5q_fetch_strings(appender->heap, appender->dataset, column->part->type,
                               in.values + done * in.stride, in.stride, count, texts, err) == H5Q_OK;
        for (size_t i = 0; ok && i < count; i++) ok = append_text(appender, column, texts[i], err);
    }
    free(texts);
    return ok;
}

/* ---- Enums ---- */

static bool add_word(arrow_appender *appender, arrow_column *dictionary, const char *word, h5q_error *err) {
    dictionary->length++;
    return append_text(appender, dictionary, (h5q_text){word, strlen(word)}, err);
}

/* A value that is no member is kept as its number, in a word that this batch's dictionary gains. */
static bool find_unnamed(arrow_appender *appender, arrow_column *column, const uint8_t *value, int32_t *index,
                         h5q_error *err) {
    const h5q_type *type = column->part->type;
    uint64_t bits;
    if (h5q_convert(type, value, type->size, 1, type->is_signed ? H5Q_INT64 : H5Q_UINT64, &bits, err) !=
        H5Q_OK)
        return false;
    if (!h5q_map_get(&column->unnamed, bits, 0)) {
        char word[sizeof "-9223372036854775808"];
        if (type->is_signed)
            snprintf(word, sizeof word, "%" PRId64, (int64_t)bits);
        else
            snprintf(word, sizeof word, "%" PRIu64, bits);
        if (!add_word(appender, column->dictionary, word, err)) return false;
        if (!h5q_map_put(&column->unnamed, bits, 0, column->dictionary->length, err)) return false;
    }
    *index = (int32_t)(h5q_map_get(&column->unnamed, bits, 0) - 1);
    return true;
}

static bool append_enums(arrow_appender *appender, arrow_column *column, h5q_strided in, h5q_error *err) {
    const h5q_type *type = column->part->type;
    for (size_t i = column->dictionary->length; i < type->member_count; i++)
        if (!add_word(appender, column->dictionary, type->members[i].name, err)) return false;

    int32_t *indices = extend(appender, &column->data, h5q_mul(in.count, sizeof *indices), err);
    if (!indices) return false;
    for (size_t i = 0; i < in.count; i++) {
        const uint8_t *value = in.values + i * in.stride;
        const h5q_member *member = h5q_enum_member(column->part, value);
        if (member)
            indices[i] = (int32_t)(member - type->members);
        else if (!find_unnamed(appender, column, value, &indices[i], err))
            return false;
    }
    return true;
}

static bool append_booleans(arrow_appender *appender, arrow_column *column, h5q_strided in, h5q_error *err) {
    for (size_t i = 0; i < in.count; i++)
        if (!append_bit(appender, &column->data, column->length + i, in.values[i * in.stride], err))
            return false;
    return true;
}

/* ---- Other single values ---- */

static bool append_numbers(arrow_appender *appender, arrow_column *column, h5q_strided in, h5q_error *err) {
    void *out =
        extend(appender, &column->data, h5q_mul(in.count, h5q_native_type(column->native)->size), err);
    return out && h5q_convert(column->part->type, in.values, in.stride, in.count, column->native, out, err) ==
                      H5Q_OK;
}

static bool append_opaque(arrow_appender *appender, arrow_column *column, h5q_strided in, h5q_error *err) {
    size_t size = column->part->type->size;
    uint8_t *out = extend(appender, &column->data, h5q_mul(in.count, size), err);
    if (out) h5q_copy_spaced(in.values, in.stride, out, size, size, in.count);
    return out != NULL;
}

static bool append_times(arrow_appender *appender, arrow_column *column, h5q_strided in, h5q_error *err) {
    static const uint64_t not_a_time = UINT64_C(1) << 63;
    uint64_t *out = extend(appender, &column->data, h5q_mul(in.count, sizeof *out), err);
    if (!out) return false;
    for (size_t i = 0; i < in.count; i++) {
        const uint8_t *little_endian = in.values + i * in.stride;
        out[i] = 0;
        for (unsigned byte = 0; byte < sizeof *out; byte++)
            out[i] |= (uint64_t)little_endian[byte] << 8 * byte;
        if (!append_validity(appender, column, column->length + i, out[i] != not_a_time, err)) return false;
    }
    return true;
}

/* `*path` stays NULL for a null reference, and for one to an object that no link leads to. */
static bool find_path(const arrow_appender *appender, const h5q_type *type, const uint8_t *value, char **path,
                      h5q_error *err) {
    const h5q_reference *reference = h5q_fetch_reference(appender->heap, appender->dataset, type, value, err);
    if (!reference) return false;
    if (reference->file || reference->attribute || reference->region)
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                        "a reference to a region, an attribute or another file has no Arrow type");
    if (reference->address == H5Q_NO_ADDRESS) return true;
    *path = h5q_path_of(h5q_describe(appender->dataset)->file, reference->address, err);
    if (err->code == H5Q_NOT_FOUND) h5q_clear(err);
    return h5q_ok(err);
}

static bool append_paths(arrow_appender *appender, arrow_column *column, h5q_strided in, h5q_error *err) {
    bool ok = true;
    for (size_t i = 0; ok && i < in.count; i++) {
        char *path = NULL;
        if (!find_path(appender, column->part->type, in.values + i * in.stride, &path, err)) return false;
        const char *text = path ? path : "";
        ok = append_text(appender, column, (h5q_text){text, strlen(text)}, err) &&
             append_validity(appender, column, column->length + i, path != NULL, err);
        free(path);
    }
    return ok;
}

/* ---- Containers ---- */

static bool append_structs(arrow_appender *appender, arrow_column *column, h5q_strided in, h5q_error *err) {
    for (size_t i = 0; i < column->child_count; i++)
        if (!h5q_arrow_append(appender, &column->children[i], in, err)) return false;
    return true;
}

static bool append_fixed_lists(arrow_appender *appender, arrow_column *column, h5q_strided in,
                               h5q_error *err) {
    arrow_column *item = column->children;
    size_t stride = column->item_stride;
    if (in.stride == column->item_count * stride)
        return h5q_arrow_append(appender, item,
                                (h5q_strided){in.values, stride, in.count * column->item_count}, err);
    for (size_t i = 0; i < in.count; i++) {
        h5q_strided items = {in.values + i * in.stride, stride, column->item_count};
        if (!h5q_arrow_append(appender, item, items, err)) return false;
    }
    return true;
}

static bool append_lists(arrow_appender *appender, arrow_column *column, h5q_strided in, h5q_error *err) {
    arrow_column *item = column->children;
    bool ok = true;
    for (size_t i = 0; ok && i < in.count; i++) {
        h5q_items items;
        ok = h5q_fetch_items(appender->heap, appender->dataset, column->part->type, in.values + i * in.stride,
                             &items, err) &&
             h5q_arrow_append(appender, item, (h5q_strided){items.values, column->item_stride, items.count},
                              err) &&
             append_offset(appender, column, item->length, err);
        h5q_release_items(&items);
    }
    return ok;
}

bool h5q_arrow_append(arrow_appender *appender, arrow_column *column, h5q_strided values, h5q_error *err) {
    static bool (*const appenders[])(arrow_appender *, arrow_column *, h5q_strided, h5q_error *) = {
        [ARROW_NUMBER] = append_numbers,
        [ARROW_BOOLEAN] = append_booleans,
        [ARROW_TIME] = append_times,
        [ARROW_DICTIONARY] = append_enums,
        [ARROW_OPAQUE] = append_opaque,
        [ARROW_STRING] = append_strings,
        [ARROW_PATH] = append_paths,
        [ARROW_STRUCT] = append_structs,
        [ARROW_FIXED_LIST] = append_fixed_lists,
        [ARROW_LIST] = append_lists,
    };
    if (values.count == 0) return true;
    values.values += column->offset;
    if (!appenders[column->layout](appender, column, values, err)) return false;
    column->length += values.count;
    return true;
}
