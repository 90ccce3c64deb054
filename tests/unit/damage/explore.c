#include "explore.h"

#include "core/base/checked.h"
#include "core/base/checksum.h"

enum { DEEPEST = 4 };

typedef struct {
    exploration *e;
    const h5q_object *object;
    h5q_heap *heap;
    uint32_t place;
} explorer;

static uint32_t combine(uint32_t place, uint64_t ordinal, const void *bytes, size_t size) {
    uint64_t parts[] = {place, ordinal, h5q_lookup3(bytes, size)};
    return h5q_lookup3(parts, sizeof parts);
}

static bool note(const explorer *x, uint64_t ordinal, const void *bytes, size_t size) {
    if (x->e->count == MOST_FACTS) return false;
    x->e->facts[x->e->count++] = combine(x->place, ordinal, bytes, size);
    return true;
}

static bool succeeded(const explorer *x, bool success) {
    x->e->failures += !success;
    return success;
}

static bool note_element(const explorer *x, uint64_t ordinal, const h5q_type *type, const void *element) {
    size_t size = type->size;
    if (type->type_class == H5Q_REFERENCE) {
        if (!succeeded(x, h5q_fetch_reference(x->heap, x->object, type, element, NULL))) return true;
    } else if (type->is_variable || type->type_class == H5Q_SEQUENCE) {
        if (!succeeded(x, h5q_fetch(x->heap, x->object, type, element, &element, &size, NULL) == H5Q_OK))
            return true;
        size *= type->base->size;
    }
    return note(x, ordinal, element, size);
}

static bool note_slab(void *context, const h5q_slab *slab) {
    const explorer *x = context;
    const h5q_type *type = h5q_describe(x->object)->type;
    for (size_t i = 0; i < slab->count; i++) {
        bool is_lost = slab->lost[0] && slab->lost[0][i];
        if (!is_lost &&
            !note_element(x, slab->first + i, type, (const char *)slab->values[0] + i * type->size))
            return false;
    }
    return slab->first < MOST_FACTS;
}

static bool count_loss(void *counter, const h5q_loss *loss) {
    (void)loss;
    ++*(size_t *)counter;
    return true;
}

static bool note_loss(void *context, const h5q_loss *loss) {
    return count_loss(&((explorer *)context)->e->failures, loss);
}

/* Read the last row, and then the last and first elements, as random access does. */
static void read_parts(const explorer *x) {
    enum { MOST_BYTES = 1024 };
    const h5q_info *info = h5q_describe(x->object);
    unsigned rank = info->shape->rank;
    if (!rank || !info->shape->elements || h5q_mul(info->shape->elements, info->type->size) > MOST_BYTES)
        return;
    h5q_axis axes[H5Q_MAX_RANK];
    uint64_t points[2 * H5Q_MAX_RANK] = {0};
    for (unsigned d = 0; d < rank; d++) {
        points[d] = info->shape->dims[d] - 1;
        axes[d] = (h5q_axis){.range = {0, 1, info->shape->dims[d], 1}, .reversed = true};
    }
    axes[0] = (h5q_axis){.indices = points, .index_count = 1};
    const h5q_selection selections[] = {{.size = sizeof *selections, .axes = axes},
                                        {.size = sizeof *selections, .points = points, .point_count = 2}};
    bool is_text = info->type->type_class == H5Q_STRING;
    for (size_t i = 0; i < 2; i++) {
        h5q_text values[2 * MOST_BYTES];
        h5q_destination to = {.size = sizeof to,
                              .buffer = values,
                              .buffer_size = sizeof values,
                              .as = is_text ? H5Q_TEXT : H5Q_RAW,
                              .heap = x->heap};
        if (!succeeded(x, h5q_read_into(x->object, &selections[i], &to, NULL) == H5Q_OK)) continue;
        if (is_text) note(x, UINT64_MAX - i, values[0].bytes, values[0].length);
        if (!is_text && !info->type->indirect) note(x, UINT64_MAX - i, values, info->type->size);
    }
}

static void explore_object(explorer x, unsigned depth);

static void explore_list(const explorer *x, h5q_list *list, unsigned depth) {
    if (!succeeded(x, list)) return;
    succeeded(x, !h5q_list_loss(list, 0));
    for (size_t i = 0; i < h5q_list_count(list); i++) {
        const h5q_entry *entry = h5q_list_entry(list, i);
        if (!note(x, 0, entry->name, strlen(entry->name))) break;
        if (entry->link != H5Q_HARD_LINK && entry->link != H5Q_EXTERNAL_LINK) continue;
        h5q_error error;
        h5q_object *child = h5q_list_open(list, i, &error);
        /* A link that dangles, or may not be followed, is an answer and no failure. */
        if (entry->link == H5Q_EXTERNAL_LINK && (error.code == H5Q_NOT_FOUND || error.code == H5Q_LIMIT))
            continue;
        if (succeeded(x, child))
            explore_object((explorer){x->e, child, x->heap, x->e->facts[x->e->count - 1]}, depth + 1);
        h5q_close_object(child);
    }
    h5q_close_list(list);
}

static void explore_object(explorer x, unsigned depth) {
    const h5q_info *info = h5q_describe(x.object);
    h5q_verifier verifier = {.size = sizeof verifier, .context = &x.e->verify_failures, .fault = count_loss};
    if (h5q_verify(x.object, &verifier, NULL) != H5Q_OK) x.e->verify_failures++;
    h5q_consumer consumer = {.size = sizeof consumer, .context = &x, .finish = note_slab, .lose = note_loss};
    if (info->shape) succeeded(&x, h5q_scan(&x.object, 1, NULL, &consumer, NULL) == H5Q_OK);
    if (info->kind == H5Q_DATASET) read_parts(&x);
    if (info->kind != H5Q_ATTRIBUTE)
        explore_list(&x, h5q_list_attributes(x.object, H5Q_BY_NAME, NULL), depth);
    if (info->kind == H5Q_GROUP && depth < DEEPEST)
        explore_list(&x, h5q_list_links(x.object, H5Q_BY_NAME, NULL), depth);
}

void explore(h5q_file *file, exploration *e) {
    e->count = e->failures = e->verify_failures = 0;
    h5q_object *root = file ? h5q_open_object(file, "/", NULL) : NULL;
    explorer x = {e, root, root ? h5q_open_heap(file, NULL) : NULL, 0};
    if (x.heap)
        explore_object(x, 0);
    else
        e->failures = e->verify_failures = 1;
    h5q_close_heap(x.heap);
    h5q_close_object(root);
    h5q_close(file);
}
