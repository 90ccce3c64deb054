#include "core/edit/packer.h"

#include "core/edit/heap_values.h"
#include "core/model/options.h"
#include "core/type/compiled.h"
#include "core/type/convert.h"
#include "core/type/number.h"

#include <inttypes.h>
#include <stdlib.h>

/* The library's conversions take every part that has no pointer in memory and is replaced whole. */
typedef enum { COPY, CONVERT, MEMBERS, ITEMS, STRING, SEQUENCE, REFERENCE } packing_kind;

typedef struct h5q_packing {
    packing_kind kind;
    const h5q_type *from, *to;
    size_t from_offset, to_offset; /* in the parent */
    h5q_conversion_plan *conversion;
    struct h5q_packing *first_child, *next_sibling;
} packing;

/* ---- Planning ---- */

static void free_plan(packing *plan) {
    for (packing *next; plan; plan = next) {
        next = plan->next_sibling;
        free_plan(plan->first_child);
        h5q_free_conversion_plan(plan->conversion);
        free(plan);
    }
}

static const h5q_member *member_named(const h5q_type *type, const char *name, size_t likely) {
    for (size_t i = 0; i < type->member_count; i++) {
        const h5q_member *member = &type->members[(likely + i) % type->member_count];
        if (strcmp(member->name, name) == 0) return member;
    }
    return NULL;
}

/* Whether some member of `to`, at any depth, has none in `from`. */
static bool lacks_members(const h5q_type *from, const h5q_type *to) {
    if (from == to || from->type_class != to->type_class) return false;
    if (to->type_class == H5Q_ARRAY) return lacks_members(from->base, to->base);
    for (size_t i = 0; to->type_class == H5Q_COMPOUND && i < to->member_count; i++) {
        const h5q_member *member = member_named(from, to->members[i].name, i);
        if (!member || lacks_members(member->type, to->members[i].type)) return true;
    }
    return false;
}

static packing *plan_part(const h5q_type *from, const h5q_type *to, h5q_error *err);

static bool plan_members(packing *plan, h5q_error *err) {
    packing **last = &plan->first_child;
    for (size_t i = 0; i < plan->to->member_count; i++) {
        const h5q_member *to = &plan->to->members[i], *from = member_named(plan->from, to->name, i);
        if (!from) continue;
        *last = plan_part(from->type, to->type, err);
        if (!*last) {
            h5q_explain(err, "member \"%s\"", to->name);
            return false;
        }
        (*last)->from_offset = from->offset;
        (*last)->to_offset = to->offset;
        last = &(*last)->next_sibling;
    }
    return h5q_require(err, plan->first_child, "the values have no member in common with the stored type");
}

/* The bytes that a variable-length value or a reference takes in memory; 0 for any other type. */
static size_t pointer_room(const h5q_type *type) {
    if (type->type_class == H5Q_REFERENCE) return sizeof(const h5q_reference *);
    return h5q_type_is_variable(type) ? sizeof(h5q_text) : 0;
}

static bool choose_kind(packing *plan, h5q_error *err) {
    const h5q_type *from = plan->from, *to = plan->to;
    if (!from->indirect && !to->indirect && !lacks_members(from, to)) {
        plan->kind = h5q_same_type(from, to) ? COPY : CONVERT;
        if (plan->kind == CONVERT) plan->conversion = h5q_plan_conversion(from, to, err);
        return h5q_ok(err);
    }
    if (from->type_class != to->type_class ||
        (to->type_class == H5Q_ARRAY && from->size / from->base->size != to->size / to->base->size))
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "its datatype cannot be converted");
    if (!h5q_require(
            err, from->size >= pointer_room(from),
            "the file's variable-length values and references are smaller than those in memory, so the "
            "source needs a type of its own"))
        return false;
    switch (to->type_class) {
    case H5Q_COMPOUND: plan->kind = MEMBERS; return plan_members(plan, err);
    case H5Q_STRING: plan->kind = STRING; return true;
    case H5Q_REFERENCE: plan->kind = REFERENCE; return true;
    default:
        plan->kind = to->type_class == H5Q_ARRAY ? ITEMS : SEQUENCE;
        plan->first_child = plan_part(from->base, to->base, err);
        return plan->first_child;
    }
}

static packing *plan_part(const h5q_type *from, const h5q_type *to, h5q_error *err) {
    packing *plan = h5q_alloc(sizeof *plan, err);
    if (!plan) return NULL;
    *plan = (packing){.from = from, .to = to};
    if (choose_kind(plan, err)) return plan;
    free_plan(plan);
    return NULL;
}

bool h5q_open_packer(h5q_packer *packer, h5q_editor *editor, h5q_heap_use use, const h5q_source *given,
                     const h5q_type *stored, uint64_t count, h5q_error *err) {
    *packer = (h5q_packer){.editor = editor, .use = use, .to_size = stored->size};
    h5q_source source;
    if (!h5q_copy_sized(given, &source, sizeof source, err)) return false;
    const h5q_type *from =
        source.type && source.type != stored ? h5q_checked_memory_type(editor, source.type, err) : stored;
    if (!from) return false;
    packer->source = source.buffer;
    packer->from_size = from->size;
    packer->source_count = source.buffer ? source.buffer_size / from->size : 0;
    if (count > packer->source_count && !(source.repeats && packer->source_count))
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "the selection needs %" PRIu64 " bytes but the buffer has %zu",
                        h5q_mul(count, from->size), source.buffer_size);

    packer->needs_old = stored->indirect || lacks_members(from, stored);
    if (!packer->needs_old && h5q_same_type(from, stored)) return true;
    packer->plan = plan_part(from, stored, err);
    return packer->plan;
}

void h5q_close_packer(h5q_packer *packer, h5q_error *err) {
    free_plan(packer->plan);
    packer->plan = NULL;
    if (packer->has_clamped && h5q_ok(err)) h5q_set_range_error(err);
}

/* ---- Packing ---- */

static bool pack(h5q_packer *packer, const packing *plan, const uint8_t *in, uint8_t *out, size_t count,
                 h5q_error *err);

/* Make a stored element name a new heap object, or be null if `bytes` is, and release what it named before.
 */
static bool store_variable(h5q_packer *packer, const h5q_type *type, h5q_span bytes, size_t count,
                           uint8_t *out, h5q_error *err) {
    h5q_variable value = {.count = (uint32_t)count}, old = h5q_decode_variable(type, out);
    if (!h5q_require(err, count <= UINT32_MAX, "a variable-length value has 2^32 items or more") ||
        (bytes.data && !h5q_add_to_collection(packer->editor, packer->use, bytes, &value.id, err)))
        return false;
    if (old.id.collection && type->base->indirect)
        h5q_release_heap_values(packer->editor, type, out, 1, err);
    else if (old.id.collection)
        h5q_release_from_collection(packer->editor, old.id, err);
    h5q_encode_variable(type, bytes.data ? value : (h5q_variable){0}, out);
    return h5q_ok(err);
}

static bool pack_string(h5q_packer *packer, const packing *plan, const uint8_t *in, uint8_t *out,
                        h5q_error *err) {
    const h5q_type *from = plan->from, *to = plan->to;
    h5q_text text = {(const char *)in, 0};
    if (from->is_variable) {
        memcpy(&text, in, sizeof text);
    } else {
        text.length = strnlen(text.bytes, from->size);
        while (from->padding == H5Q_SPACE_PADDED && text.length && in[text.length - 1] == ' ') text.length--;
    }
    if (to->is_variable)
        return store_variable(packer, to, (h5q_span){(const uint8_t *)text.bytes, text.length}, text.length,
                              out, err);

    size_t length = text.bytes ? h5q_min(text.length, to->size - (to->padding == H5Q_NULL_TERMINATED)) : 0;
    packer->has_clamped |= text.bytes && length < text.length;
    if (length) memcpy(out, text.bytes, length);
    memset(out + length, to->padding == H5Q_SPACE_PADDED ? ' ' : '\0', to->size - length);
    return true;
}

static bool pack_sequence(h5q_packer *packer, const packing *plan, const uint8_t *in, uint8_t *out,
                          h5q_error *err) {
    h5q_sequence sequence;
    memcpy(&sequence, in, sizeof sequence);
    /* libhdf5 stores an empty sequence as a null one. */
    if (sequence.count == 0 || !sequence.items)
        return store_variable(packer, plan->to, (h5q_span){0}, 0, out, err);
    h5q_span items = {sequence.items, h5q_mul(sequence.count, plan->to->base->size)};
    if (plan->first_child->kind == COPY)
        return store_variable(packer, plan->to, items, sequence.count, out, err);
    uint8_t *packed = h5q_alloc_zeroed(items.size, 1, err);
    bool is_stored =
        packed && pack(packer, plan->first_child, items.data, packed, sequence.count, err) &&
        store_variable(packer, plan->to, (h5q_span){packed, items.size}, sequence.count, out, err);
    free(packed);
    return is_stored;
}

static bool pack_reference(h5q_packer *packer, const h5q_type *type, const uint8_t *in, uint8_t *out,
                           h5q_error *err) {
    const h5q_reference *reference;
    memcpy(&reference, in, sizeof(const h5q_reference *));
    if (!reference || reference->address == H5Q_NO_ADDRESS) {
        memset(out, 0, type->size);
        return true;
    }
    h5q_editor *editor = packer->editor;
    h5q_reference_head head;
    h5q_image *rest = h5q_reuse_image(editor, &editor->scratch, err);
    h5q_encode_reference_rest(rest, type->reference_form, reference, &head);
    head.address = reference->address;
    head.rest_size = (uint32_t)rest->size;
    if (!h5q_ok(err) ||
        (rest->size && !h5q_add_to_collection(editor, packer->use, h5q_image_bytes(rest), &head.rest, err)))
        return false;
    memset(out, 0, type->size);
    h5q_encode_reference_head(out, editor->space->info.offset_size, type->reference_form, &head);
    return true;
}

static bool pack_one(h5q_packer *packer, const packing *plan, const uint8_t *in, uint8_t *out,
                     h5q_error *err) {
    if (plan->kind == STRING) return pack_string(packer, plan, in, out, err);
    if (plan->kind == SEQUENCE) return pack_sequence(packer, plan, in, out, err);
    if (plan->kind == REFERENCE) return pack_reference(packer, plan->to, in, out, err);
    for (const packing *member = plan->first_child; member; member = member->next_sibling)
        if (!pack(packer, member, in + member->from_offset, out + member->to_offset, 1, err)) return false;
    return true;
}

/* Whether each member is copied as it is, so that one loop can take a member of all elements. */
static bool copies_members(const packing *plan) {
    if (plan->kind != MEMBERS) return false;
    const packing *member = plan->first_child;
    while (member && member->kind == COPY) member = member->next_sibling;
    return !member;
}

static bool pack(h5q_packer *packer, const packing *plan, const uint8_t *in, uint8_t *out, size_t count,
                 h5q_error *err) {
    if (copies_members(plan)) {
        for (const packing *member = plan->first_child; member; member = member->next_sibling)
            h5q_copy_spaced(in + member->from_offset, plan->from->size, out + member->to_offset,
                            plan->to->size, member->to->size, count);
        return true;
    }
    switch (plan->kind) {
    case COPY: memcpy(out, in, count * plan->to->size); return true;
    case CONVERT: packer->has_clamped |= !h5q_run_conversion(plan->conversion, in, out, count); return true;
    case ITEMS:
        return pack(packer, plan->first_child, in, out, count * (plan->to->size / plan->to->base->size), err);
    default:
        for (size_t i = 0; i < count; i++)
            if (!pack_one(packer, plan, in + i * plan->from->size, out + i * plan->to->size, err))
                return false;
        return true;
    }
}

bool h5q_pack(h5q_packer *packer, uint64_t first, size_t count, uint8_t *out, h5q_error *err) {
    const uint8_t *start = out;
    if (first >= packer->source_count) first %= packer->source_count;
    for (size_t done = 0; done < count; first = 0) {
        /* Once the source has been through whole, the rest is copies of what is there. */
        if (done >= packer->source_count && !packer->needs_old) {
            size_t period = packer->source_count * packer->to_size;
            h5q_repeat_element(out, (count - done) * packer->to_size, start + done * packer->to_size - period,
                               period);
            break;
        }
        size_t part = h5q_min(count - done, packer->source_count - first);
        const uint8_t *in = packer->source + first * packer->from_size;
        if (!packer->plan)
            memcpy(out, in, part * packer->to_size);
        else if (!pack(packer, packer->plan, in, out, part, err))
            return false;
        done += part;
        out += part * packer->to_size;
    }
    return true;
}
