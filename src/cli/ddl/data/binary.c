#include "cli/ddl/data/binary.h"

#include "cli/report/progress.h"
#include "cli/text/memory.h"
#include "core/base/error.h"
#include "core/format/ieee.h"
#include "core/format/message/datatype.h"
#include "core/model/vlen_walk.h"
#include "core/read/slots.h"
#include "toolkit/text/element.h"

#include <inttypes.h>
#include <stdlib.h>

/* The bytes of one slab in flight. */
typedef struct {
    const h5q_object *array;
    binary_form form;
    h5q_textbuf bytes;
    size_t count; /* of the elements in `bytes` */
    h5q_heap *heap;
    h5q_error error; /* why the next element could not be encoded */
} encoder;

typedef struct {
    const value_job *job;
    const h5q_part *root;
    output *out;
    encoder *encoders; /* by slot; NULL if the stored bytes are right as they are */
    h5q_error *error;
} binary_writer;

/* What becomes of a number: it is converted unless `to` is H5Q_RAW, and then reversed if need be. */
typedef struct {
    h5q_native to;
    size_t size;
    bool is_reversed;
} recipe;

/* The C type for LE and BE: one of the stored size, or the next larger integer. H5Q_RAW if there is none. */
static h5q_native standard_type(const h5q_type *type) {
    if (type->type_class == H5Q_FLOAT)
        return type->order == H5Q_VAX_ORDER ||
                       (h5q_size_of_native(type->native) == type->size && type->size <= 8)
                   ? h5q_native_in_dump(type)
                   : H5Q_RAW;
    h5q_native to = type->native;
    while (h5q_size_of_native(to) < type->size && h5q_size_of_native(to) < 8) to++;
    return type->size <= 8 ? to : H5Q_RAW;
}

/* Whether the stored bytes are those of the C type, in one order or the other. */
static bool has_layout_of(const h5q_type *type, h5q_native to) {
    if (type->size != h5q_size_of_native(to) || type->precision != 8 * type->size) return false;
    return type->type_class != H5Q_FLOAT || h5q_is_ieee(type);
}

static recipe recipe_for(const h5q_type *type, binary_form form) {
    if (form == BINARY_FILE || (form == BINARY_NATIVE && type->is_native))
        return (recipe){H5Q_RAW, type->size, false};
    h5q_byte_order order = form == BINARY_NATIVE ? H5Q_HOST_ORDER
                           : form == BINARY_LE   ? H5Q_LITTLE_ENDIAN
                                                 : H5Q_BIG_ENDIAN;
    h5q_native to = form == BINARY_NATIVE ? h5q_native_in_dump(type) : standard_type(type);
    if (to == H5Q_RAW || has_layout_of(type, to))
        return (recipe){H5Q_RAW, type->size, type->size > 1 && type->order != order};
    return (recipe){to, h5q_size_of_native(to), order != H5Q_HOST_ORDER};
}

/* Whether the stored bytes are right as they are. */
static bool is_verbatim(const h5q_part *part, binary_form form) {
    const h5q_type *type = part->type;
    if (type->indirect) return false;
    if (type->type_class == H5Q_STRING) return type->padding != H5Q_NULL_TERMINATED;
    if (h5q_is_numeric(type)) {
        recipe r = recipe_for(type, form);
        return r.to == H5Q_RAW && !r.is_reversed;
    }
    size_t end = 0;
    for (const h5q_part *child = part->children; child < part->children + part->child_count; child++) {
        if (child->offset != end || !is_verbatim(child, form)) return false;
        end += child->type->size;
    }
    return type->type_class != H5Q_COMPOUND || end == type->size;
}

static inline void reverse_each_of(char *numbers, size_t count, size_t size) {
    for (char *number = numbers; count--; number += size)
        for (size_t i = 0; i < size / 2; i++) {
            char byte = number[i];
            number[i] = number[size - 1 - i];
            number[size - 1 - i] = byte;
        }
}

/* A constant size lets the compiler turn the loop into byte swaps. */
static void reverse_each(char *numbers, size_t count, size_t size) {
    switch (size) {
    case 2: reverse_each_of(numbers, count, 2); break;
    case 4: reverse_each_of(numbers, count, 4); break;
    case 8: reverse_each_of(numbers, count, 8); break;
    default: reverse_each_of(numbers, count, size);
    }
}

static bool encode_numbers(encoder *e, const h5q_type *type, const uint8_t *values, size_t count) {
    recipe r = recipe_for(type, e->form);
    char *out = must_reserve(&e->bytes, count * r.size);
    if (r.to == H5Q_LONG_DOUBLE) memset(out, 0, count * r.size); /* a long double has padding bytes */
    if (r.to == H5Q_RAW)
        memcpy(out, values, count * r.size);
    else if (h5q_convert(type, values, type->size, count, r.to, out, &e->error) != H5Q_OK)
        return false;
    if (r.is_reversed) reverse_each(out, count, r.size);
    e->bytes.size += count * r.size;
    return true;
}

static bool encode(encoder *e, const h5q_part *part, const uint8_t *values, size_t count);

static void encode_string(encoder *e, const h5q_type *type, const void *bytes, size_t size) {
    bool ends_at_null = type->is_variable || type->padding == H5Q_NULL_TERMINATED;
    h5q_text_append(&e->bytes, bytes, ends_at_null ? strnlen(bytes, size) : size);
}

static bool encode_fetched(encoder *e, const h5q_part *part, const uint8_t *value) {
    h5q_items items;
    if (!h5q_fetch_items(e->heap, e->array, part->type, value, &items, &e->error)) return false;
    if (items.count && part->type->is_variable) encode_string(e, part->type, items.values, items.count);
    bool is_whole =
        !items.count || part->type->is_variable || encode(e, part->children, items.values, items.count);
    h5q_release_items(&items);
    return is_whole;
}

static bool encode_element(encoder *e, const h5q_part *part, const uint8_t *value) {
    const h5q_type *type = part->type;
    if (!part->parent && !h5q_check_element_size(e->heap, e->array, part, value, &e->error)) return false;
    if (type->type_class == H5Q_SEQUENCE || type->is_variable) return encode_fetched(e, part, value);
    switch (type->type_class) {
    case H5Q_REFERENCE:
        return h5q_fail(h5q_clear(&e->error), H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                        "a reference has no binary form");
    case H5Q_STRING: encode_string(e, type, value, type->size); return true;
    case H5Q_OPAQUE: h5q_text_append(&e->bytes, value, type->size); return true;
    default:
        for (const h5q_part *child = part->children; child < part->children + part->child_count; child++)
            if (!encode(e, child, value + child->offset, part->repeats)) return false;
        return true;
    }
}

static bool encode(encoder *e, const h5q_part *part, const uint8_t *values, size_t count) {
    const h5q_type *type = part->type;
    if (h5q_is_numeric(type)) return encode_numbers(e, type, values, count);
    if ((type->type_class == H5Q_ARRAY || type->type_class == H5Q_COMPLEX) && !type->indirect)
        return encode(e, part->children, values, count * (type->size / type->base->size));
    for (size_t i = 0; i < count; i++)
        if (!encode_element(e, part, values + i * type->size)) return false;
    return true;
}

static size_t count_before_loss(const h5q_slab *slab) {
    size_t count = slab->lost[0] ? 0 : slab->count;
    while (count < slab->count && !slab->lost[0][count]) count++;
    return count;
}

/* If the slab fails as a whole, it is encoded again one element at a time, to keep the elements before the
 * fault. */
static bool encode_slab(void *context, const h5q_slab *slab) {
    const binary_writer *w = context;
    encoder *e = &w->encoders[slab->slot];
    const uint8_t *values = slab->values[0];
    size_t intact = count_before_loss(slab);
    e->bytes.size = 0;
    e->count = intact;
    if (w->root->type->indirect && !e->heap && !(e->heap = h5q_open_heap(h5q_describe(e->array)->file, NULL)))
        out_of_memory();
    if (encode(e, w->root, values, intact)) return true;
    size_t kept = e->bytes.size = 0;
    for (e->count = 0; e->count < intact && encode(e, w->root, values + e->count * w->root->type->size, 1);
         e->count++)
        kept = e->bytes.size;
    e->bytes.size = kept;
    return true;
}

static bool write_slab(void *context, const h5q_slab *slab) {
    binary_writer *w = context;
    if (w->job->shows_progress) advance_progress(slab->count);
    if (!h5q_ok(w->error)) return true; /* read on, so that every loss is reported */
    const encoder *e = w->encoders ? &w->encoders[slab->slot] : NULL;
    size_t intact = count_before_loss(slab), count = e ? e->count : intact;
    if (count < slab->count)
        h5q_set_error(w->error, count < intact ? e->error.code : H5Q_CORRUPT,
                      count < intact ? e->error.offset : H5Q_NO_ADDRESS,
                      "the binary output ends after %" PRIu64 " values: %s", slab->first + count,
                      count < intact ? e->error.what : "it cannot show a gap, as text can");
    return e ? output_write(w->out, e->bytes.data, e->bytes.size)
             : output_write(w->out, slab->values[0], count * w->root->type->size);
}

static bool pass_loss(void *context, const h5q_loss *loss) {
    const binary_writer *w = context;
    w->job->lose(w->job->context, loss);
    return true;
}

h5q_status write_binary(const value_job *job, binary_form form, output *out, h5q_error *error) {
    const h5q_info *info = h5q_describe(job->array);
    h5q_compiled_type *compiled = must_compile(info->type);
    size_t slots = is_verbatim(compiled->root, form) ? 0 : h5q_slot_count(info->file);
    h5q_error ending;
    binary_writer w = {job, compiled->root, out, slots ? must_allocate(slots, sizeof(encoder)) : NULL,
                       h5q_clear(&ending)};
    for (size_t i = 0; i < slots; i++) w.encoders[i].array = job->array, w.encoders[i].form = form;
    h5q_consumer consumer = {.size = sizeof consumer,
                             .context = &w,
                             .process = slots ? encode_slab : NULL,
                             .finish = write_slab,
                             .lose = pass_loss};
    h5q_status status = h5q_scan(&job->array, 1, job->selection, &consumer, error);
    for (size_t i = 0; i < slots; i++) {
        h5q_close_heap(w.encoders[i].heap);
        h5q_text_free(&w.encoders[i].bytes);
    }
    free(w.encoders);
    free(compiled);
    if (status != H5Q_OK || h5q_ok(&ending)) return status;
    *error = ending;
    return ending.code;
}
