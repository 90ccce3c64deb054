/* Filter 5: only the significant bits of each number, packed. The parameters are a count, a flag that
 * nothing was packed, the number of elements, and a tree that describes the element's type. */
#include "core/filter/bit_stream.h"
#include "core/filter/filter.h"
#include "core/type/padding.h"

enum { NODE_NUMBER = 1, NODE_ARRAY, NODE_COMPOUND, NODE_BYTES };
enum { VALUE_COUNT, IS_UNTOUCHED, ELEMENT_COUNT, TREE, DEEPEST_TREE = 64 };

/* One walk over the tree serves both ways. Places are offsets among the chunk's elements. */
typedef struct {
    h5q_stage *stage;
    size_t next;       /* parameter */
    uint8_t *unpacked; /* NULL when packing */
    h5q_bit_reader in;
    h5q_bit_writer out;
} walker;

static uint32_t next_value(walker *w) {
    return h5q_stage_value(w->stage, w->next++);
}

/* Every node starts with its kind and its size. */
static size_t node_size(const walker *w) {
    return h5q_stage_value(w->stage, w->next + 1);
}

/* The packed bits are never more than the unpacked ones, unless the tree has members that overlap. */
static bool has_overrun(const walker *w) {
    return h5q_bits_overrun(&w->in) || w->out.position > 8 * (uint64_t)w->stage->bytes.size;
}

/* Move `count` bits of the byte at `at`, from bit `low` up. */
static void move_bits(walker *w, size_t at, unsigned low, unsigned count) {
    if (w->unpacked)
        w->unpacked[at] = (uint8_t)(h5q_few_bits(&w->in, count) << low);
    else if (!has_overrun(w))
        h5q_put_few_bits(&w->out, w->stage->bytes.data[at] >> low, count);
}

static bool walk_number(walker *w, size_t at, size_t size) {
    bool big_endian = next_value(w);
    uint64_t precision = next_value(w), offset = next_value(w);
    if (precision == 0 || offset + precision > 8 * (uint64_t)size) return false;
    for (uint64_t top = offset + precision, bottom; top > offset; top = bottom) {
        uint64_t byte = (top - 1) / 8;
        bottom = h5q_max(offset, 8 * byte);
        move_bits(w, at + (big_endian ? size - 1 - byte : byte), bottom % 8, (unsigned)(top - bottom));
    }
    return true;
}

static bool walk_node(walker *w, size_t at, size_t room, unsigned depth);

static bool walk_repeated(walker *w, size_t at, size_t size, unsigned depth) {
    size_t node = w->next, step = node_size(w);
    for (size_t done = 0; done < size; done += step) {
        w->next = node;
        if (!walk_node(w, at + done, size - done, depth)) return false;
    }
    return true;
}

static bool walk_members(walker *w, size_t at, size_t size, unsigned depth) {
    uint32_t count = next_value(w);
    for (uint32_t i = 0; i < count; i++) {
        size_t offset = next_value(w);
        if (offset >= size || !walk_node(w, at + offset, size - offset, depth)) return false;
    }
    return count > 0;
}

/* Each node takes at least one bit, so the input bounds the work. */
static bool walk_node(walker *w, size_t at, size_t room, unsigned depth) {
    uint32_t kind = next_value(w), size = next_value(w);
    if (size == 0 || size > room || depth == DEEPEST_TREE || has_overrun(w)) return false;
    switch (kind) {
    case NODE_NUMBER: return walk_number(w, at, size);
    case NODE_ARRAY: return walk_repeated(w, at, size, depth + 1);
    case NODE_COMPOUND: return walk_members(w, at, size, depth + 1);
    case NODE_BYTES:
        for (size_t i = 0; i < size; i++) move_bits(w, at + i, 0, 8);
        return true;
    default: return false;
    }
}

bool h5q_decode_nbit(h5q_stage *stage) {
    if (h5q_stage_value(stage, IS_UNTOUCHED)) return true;
    walker w = {.stage = stage, .next = TREE, .in = {stage->bytes, 0}};
    uint64_t size = (uint64_t)h5q_stage_value(stage, ELEMENT_COUNT) * node_size(&w);
    w.unpacked = h5q_stage_output(stage, size);
    if (!w.unpacked) return false;
    memset(w.unpacked, 0, size);
    bool is_sound = walk_repeated(&w, 0, size, 0);
    if (h5q_bits_overrun(&w.in)) return h5q_stage_reject(stage, "the data ends too soon");
    stage->bytes = (h5q_span){w.unpacked, size};
    return is_sound || h5q_stage_reject(stage, "bad parameters");
}

/* After another filter, the bits that it drops would no longer be padding. Some writers keep data there. */
bool h5q_encode_nbit(h5q_stage *stage) {
    if (h5q_stage_value(stage, IS_UNTOUCHED)) return true;
    walker w = {.stage = stage, .next = TREE};
    size_t size = stage->bytes.size;
    if (!stage->is_first || size != (uint64_t)h5q_stage_value(stage, ELEMENT_COUNT) * node_size(&w))
        return false;
    if (h5q_padding_holds_data(stage->type, stage->bytes.data, size / stage->type->size)) return false;
    w.out.bytes = h5q_stage_output(stage, size + H5Q_BIT_WRITER_SLACK);
    if (!w.out.bytes) return false;
    if (!walk_repeated(&w, 0, size, 0) || has_overrun(&w)) return false;
    stage->bytes = (h5q_span){w.out.bytes, w.out.position / 8 + 1};
    return true;
}

/* ---- Describing a type ---- */

typedef struct {
    h5q_fitting *fitting;
    bool has_padding; /* in some number */
    bool is_unfit;    /* the tree is too large, or libhdf5 would misread it */
} describer;

static void put_value(describer *d, uint64_t value) {
    if (d->fitting->count == H5Q_MOST_FILTER_VALUES)
        d->is_unfit = true;
    else
        d->fitting->values[d->fitting->count++] = (uint32_t)value;
}

static unsigned node_kind(const h5q_type *type) {
    switch (type->type_class) {
    case H5Q_INTEGER:
    case H5Q_FLOAT: return type->order == H5Q_VAX_ORDER ? NODE_BYTES : NODE_NUMBER;
    case H5Q_ARRAY: return NODE_ARRAY;
    case H5Q_COMPOUND: return NODE_COMPOUND;
    default: return NODE_BYTES;
    }
}

static void describe(describer *d, const h5q_type *type) {
    unsigned kind = node_kind(type);
    put_value(d, kind);
    put_value(d, type->size);
    if (kind == NODE_NUMBER) {
        put_value(d, type->order == H5Q_BIG_ENDIAN);
        put_value(d, type->precision);
        put_value(d, type->bit_offset);
        d->has_padding |= type->precision < 8 * type->size;
    } else if (kind == NODE_ARRAY) {
        /* libhdf5 loses its place in the tree after an array of containers. */
        d->is_unfit |= type != d->fitting->data->type && node_kind(type->base) != NODE_NUMBER &&
                       node_kind(type->base) != NODE_BYTES;
        describe(d, type->base);
    } else if (kind == NODE_COMPOUND) {
        put_value(d, type->member_count);
        for (size_t i = 0; i < type->member_count; i++) {
            put_value(d, type->members[i].offset);
            describe(d, type->members[i].type);
        }
    }
}

const char *h5q_fit_nbit(h5q_fitting *fitting) {
    describer d = {.fitting = fitting};
    fitting->count = TREE;
    if (node_kind(fitting->data->type) != NODE_BYTES) describe(&d, fitting->data->type);
    if (d.is_unfit) fitting->count = TREE;
    fitting->values[VALUE_COUNT] = (uint32_t)fitting->count;
    fitting->values[IS_UNTOUCHED] = d.is_unfit || !d.has_padding;
    fitting->values[ELEMENT_COUNT] = (uint32_t)fitting->data->chunk_elements;
    return NULL;
}
