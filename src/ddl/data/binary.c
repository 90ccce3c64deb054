#include "ddl/data/binary.h"

#include "base/error.h"
#include "ddl/data/steps.h"
#include "text/element.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

#define HOST_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? H5Q_BIG_ENDIAN : H5Q_LITTLE_ENDIAN)

/* The bytes of one slab in flight. */
typedef struct {
    const h5q_object *array;
    binary_form form;
    text bytes;
    size_t count; /* of the elements in `bytes` */
    h5q_heap *heap;
    uint64_t fetched; /* bytes from the heap so far */
    h5q_error error;  /* why the next element could not be encoded */
} encoder;

typedef struct {
    const value_job *job;
    const h5q_type *type;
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
        return type->order == H5Q_VAX_ORDER || (size_of_native(type->native) == type->size && type->size <= 8)
                   ? native_in_dump(type)
                   : H5Q_RAW;
    h5q_native to = type->native;
    while (size_of_native(to) < type->size && size_of_native(to) < 8) to++;
    return type->size <= 8 ? to : H5Q_RAW;
}

/* Whether the stored bytes are those of the C type, in one order or the other. */
static bool has_layout_of(const h5q_type *type, h5q_native to) {
    if (type->size != size_of_native(to) || type->precision != 8 * type->size) return false;
    if (type->type_class != H5Q_FLOAT) return true;
    bool is_single = to == H5Q_FLOAT32;
    return to != H5Q_LONG_DOUBLE && type->order != H5Q_VAX_ORDER && type->mantissa_position == 0 &&
           type->sign_position + 1 == type->precision && type->leading_bit == H5Q_LEADING_IMPLIED &&
           type->mantissa_bits + 1 == (is_single ? FLT_MANT_DIG : DBL_MANT_DIG) &&
           type->exponent_bias + 1 == (is_single ? FLT_MAX_EXP : DBL_MAX_EXP);
}

static recipe recipe_for(const h5q_type *type, binary_form form) {
    if (form == BINARY_FILE || (form == BINARY_NATIVE && type->is_native))
        return (recipe){H5Q_RAW, type->size, false};
    h5q_byte_order order = form == BINARY_NATIVE ? HOST_ORDER
                           : form == BINARY_LE   ? H5Q_LITTLE_ENDIAN
                                                 : H5Q_BIG_ENDIAN;
    h5q_native to = form == BINARY_NATIVE ? native_in_dump(type) : standard_type(type);
    if (to == H5Q_RAW || has_layout_of(type, to))
        return (recipe){H5Q_RAW, type->size, type->size > 1 && type->order != order};
    return (recipe){to, size_of_native(to), order != HOST_ORDER};
}

static bool is_verbatim(const h5q_type *type, binary_form form);

static bool has_verbatim_members(const h5q_type *type, binary_form form) {
    size_t end = 0;
    for (size_t i = 0; i < type->member_count; i++) {
        const h5q_member *m = &type->members[i];
        if (m->offset != end || !is_verbatim(m->type, form)) return false;
        end += m->type->size;
    }
    return end == type->size;
}

static bool is_verbatim(const h5q_type *type, binary_form form) {
    if (type->indirect) return false;
    if (type->type_class == H5Q_COMPOUND) return has_verbatim_members(type, form);
    if (type->type_class == H5Q_STRING) return type->padding != H5Q_NULL_TERMINATED;
    if (!is_number(type)) return !type->base || is_verbatim(type->base, form);
    recipe r = recipe_for(type, form);
    return r.to == H5Q_RAW && !r.is_reversed;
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
    char *out = text_reserve(&e->bytes, count * r.size);
    if (r.to == H5Q_LONG_DOUBLE) memset(out, 0, count * r.size); /* its padding */
    if (r.to == H5Q_RAW)
        memcpy(out, values, count * r.size);
    else if (h5q_convert(type, values, type->size, count, r.to, out, &e->error) != H5Q_OK)
        return false;
    if (r.is_reversed) reverse_each(out, count, r.size);
    e->bytes.size += count * r.size;
    return true;
}

static bool encode(encoder *e, const h5q_type *type, const uint8_t *values, size_t count);

static void encode_string(encoder *e, const h5q_type *type, const void *bytes, size_t size) {
    bool ends_at_null = type->is_variable || type->padding == H5Q_NULL_TERMINATED;
    text_append(&e->bytes, bytes, ends_at_null ? strnlen(bytes, size) : size);
}

/* Fetching what the items point at may displace them from the heap's cache, hence the copy. */
static bool encode_nested(encoder *e, const h5q_type *type, const uint8_t *items, size_t count) {
    uint8_t *copy = memcpy(must_allocate(count, type->size), items, count * type->size);
    uint64_t before = e->fetched;
    size_t done = 0;
    while (done < count && check_nested_size(e->fetched - before, &e->error) &&
           encode(e, type, copy + done * type->size, 1))
        done++;
    free(copy);
    return done == count;
}

static bool encode_fetched(encoder *e, const h5q_type *type, const uint8_t *value) {
    const void *items;
    size_t count;
    if (!e->heap && !(e->heap = h5q_open_heap(h5q_describe(e->array)->file, NULL))) out_of_memory();
    if (h5q_fetch(e->heap, e->array, type, value, &items, &count, &e->error) != H5Q_OK) return false;
    if (!items || !count) return true;
    e->fetched += count * type->base->size;
    if (type->type_class == H5Q_STRING) {
        encode_string(e, type, items, count);
        return true;
    }
    return (type->base->indirect ? encode_nested : encode)(e, type->base, items, count);
}

static bool encode_element(encoder *e, const h5q_type *type, const uint8_t *value) {
    if (type->type_class == H5Q_SEQUENCE || type->is_variable) return encode_fetched(e, type, value);
    switch (type->type_class) {
    case H5Q_COMPOUND:
        for (size_t i = 0; i < type->member_count; i++)
            if (!encode(e, type->members[i].type, value + type->members[i].offset, 1)) return false;
        return true;
    case H5Q_REFERENCE:
        return h5q_fail(h5q_clear(&e->error), H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                        "a reference has no binary form");
    case H5Q_STRING: encode_string(e, type, value, type->size); return true;
    default: text_append(&e->bytes, value, type->size); return true;
    }
}

static bool encode(encoder *e, const h5q_type *type, const uint8_t *values, size_t count) {
    if (is_number(type)) return encode_numbers(e, type, values, count);
    if (type->type_class == H5Q_ARRAY || type->type_class == H5Q_COMPLEX)
        return encode(e, type->base, values, count * (type->size / type->base->size));
    for (size_t i = 0; i < count; i++)
        if (!encode_element(e, type, values + i * type->size)) return false;
    return true;
}

static size_t count_before_loss(const h5q_slab *slab) {
    size_t count = slab->lost[0] ? 0 : slab->count;
    while (count < slab->count && !slab->lost[0][count]) count++;
    return count;
}

/* After a failure, go again one element at a time to keep all that come before it. */
static bool encode_slab(void *context, const h5q_slab *slab) {
    const binary_writer *w = context;
    encoder *e = &w->encoders[slab->slot];
    const uint8_t *values = slab->values[0];
    size_t intact = count_before_loss(slab);
    e->bytes.size = 0;
    e->count = intact;
    if (encode(e, w->type, values, intact)) return true;
    size_t kept = e->bytes.size = 0;
    for (e->count = 0; e->count < intact && encode(e, w->type, values + e->count * w->type->size, 1);
         e->count++)
        kept = e->bytes.size;
    e->bytes.size = kept;
    return true;
}

static bool write_slab(void *context, const h5q_slab *slab) {
    binary_writer *w = context;
    if (!h5q_ok(w->error)) return true; /* read on, so that every loss is reported */
    const encoder *e = w->encoders ? &w->encoders[slab->slot] : NULL;
    size_t intact = count_before_loss(slab), count = e ? e->count : intact;
    if (count < slab->count)
        h5q_set_error(w->error, count < intact ? e->error.code : H5Q_CORRUPT,
                      count < intact ? e->error.offset : H5Q_NO_ADDRESS,
                      "the binary output ends after %" PRIu64 " values: %s", slab->first + count,
                      count < intact ? e->error.what : "it cannot show a gap, as text can");
    return e ? output_write(w->out, e->bytes.data, e->bytes.size)
             : output_write(w->out, slab->values[0], count * w->type->size);
}

static bool pass_loss(void *context, const h5q_loss *loss) {
    const binary_writer *w = context;
    w->job->lose(w->job->context, loss);
    return true;
}

h5q_status write_binary(const value_job *job, binary_form form, output *out, h5q_error *error) {
    const h5q_info *info = h5q_describe(job->array);
    size_t slots = is_verbatim(info->type, form) ? 0 : 2 * (size_t)h5q_describe_file(info->file)->threads;
    h5q_error ending;
    binary_writer w = {job, info->type, out, slots ? must_allocate(slots, sizeof(encoder)) : NULL,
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
        text_free(&w.encoders[i].bytes);
    }
    free(w.encoders);
    if (status != H5Q_OK || h5q_ok(&ending)) return status;
    *error = ending;
    return ending.code;
}
