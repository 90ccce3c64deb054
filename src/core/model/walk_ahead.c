/* The objects that are known but not yet read wait in the order in which the walk will meet them. A batch
 * takes the first few hundred, reads them all at once, and puts each group's children in its place. */
#include "core/model/walk_ahead.h"

#include "core/base/checked.h"
#include "core/base/map.h"
#include "core/base/muting.h"
#include "core/base/parallel.h"
#include "core/format/indirect.h"
#include "core/model/object.h"
#include "core/type/compiled.h"

#include <assert.h>
#include <stdlib.h>

enum {
    OBJECTS_PER_BATCH = 256,
    WAITING_THREADS = 32,    /* they wait for the network, so their number does not depend on the cores */
    HEADER_BYTES = 2 << 10,  /* most headers, and what a writer put right after them */
    OBJECT_BYTES = 4 << 10,  /* about what one object takes of the cache */
    SMALL_VALUES = 16 << 10, /* a larger dataset plans its own requests */
    LEAD_BYTES = 6 << 20     /* how far to get ahead; the cache must keep this much until the walk comes */
};

enum { UNKNOWN, WAITING, PASSED, READ };

typedef struct {
    uint64_t address;
    size_t depth;
} place;

typedef struct {
    place place;
    h5q_list *links; /* of a group whose children will be visited, else NULL */
    uint64_t bytes;
} reading;

struct h5q_look_ahead {
    const h5q_walker *walker;
    h5q_file *file;
    h5q_vector waiting; /* of place; the last is the next */
    h5q_map states;     /* by address */
    reading batch[OBJECTS_PER_BATCH];
    size_t done;     /* of the batch, before its threads started */
    bool was_cached; /* the last batch made no request */
    h5q_error error; /* once memory has run out, nothing more is read ahead */
};

static uint64_t state_of(const h5q_look_ahead *ahead, uint64_t address) {
    return h5q_map_get(&ahead->states, 0, address);
}

static void set_state(h5q_look_ahead *ahead, uint64_t address, uint64_t state) {
    h5q_map_put(&ahead->states, 0, address, state, &ahead->error);
}

static void add_waiting(h5q_look_ahead *ahead, place next) {
    if (state_of(ahead, next.address) == READ) return;
    place *added = h5q_vector_push(&ahead->waiting, sizeof *added, &ahead->error);
    if (!added) return;
    *added = next;
    set_state(ahead, next.address, WAITING);
}

static void add_children(h5q_look_ahead *ahead, const h5q_list *links, size_t depth) {
    size_t count = links ? h5q_list_count(links) : 0, limit = ahead->walker->depth_limit;
    if (limit && depth >= limit) return;
    for (size_t i = 0; i < count; i++) {
        const h5q_entry *link = h5q_list_entry(links, ahead->walker->descending ? i : count - 1 - i);
        if (link->link == H5Q_HARD_LINK) add_waiting(ahead, (place){link->address, depth});
    }
}

static bool stop_at_first_chunk(void *context, const h5q_chunk *chunk) {
    (void)context, (void)chunk;
    return false;
}

typedef struct {
    const h5q_address_space *space;
    uint64_t bytes;
} heap_values;

/* Reading the elements has announced their collections, so one byte of each brings the rest. Large values
 * are left for their turn, as they would push others out of the cache. */
static bool touch_collections(void *context, const h5q_part *leaf, h5q_strided elements) {
    heap_values *values = context;
    for (size_t i = 0; i < elements.count; i++) {
        h5q_variable variable = h5q_decode_variable(leaf->type, elements.values + i * elements.stride);
        uint64_t bytes = h5q_add(values->bytes, h5q_mul(variable.count, leaf->type->base->size));
        if (bytes > SMALL_VALUES) return false;
        values->bytes = bytes;
        uint8_t first;
        h5q_error ignored;
        if (variable.id.collection && !h5q_read_at(values->space, variable.id.collection, &first, 1,
                                                   "global heap", h5q_clear(&ignored)))
            return false;
    }
    return true;
}

/* Read a small array, and the variable-length values that it points at. Returns their bytes. */
static uint64_t read_values(const h5q_object *array) {
    const h5q_info *info = &array->info;
    uint8_t elements[SMALL_VALUES];
    if (h5q_read(array, NULL, H5Q_RAW, elements, sizeof elements, NULL) != H5Q_OK || !info->type->indirect)
        return 0;
    h5q_error ignored;
    h5q_compiled_type *compiled = h5q_compile_type(info->type, h5q_clear(&ignored));
    heap_values values = {.space = array->array.space};
    if (compiled)
        h5q_walk_leaves(compiled->root, (h5q_strided){elements, info->type->size, info->shape->elements},
                        &(h5q_leaf_visitor){H5Q_VARIABLES, touch_collections, &values});
    free(compiled);
    return values.bytes;
}

/* Returns the bytes that were read from heaps. */
static uint64_t read_attributes(const h5q_object *owner, unsigned needs) {
    uint64_t bytes = 0;
    h5q_list *list = h5q_list_attributes(owner, H5Q_AS_STORED, NULL);
    for (size_t i = 0; list && needs & H5Q_NEEDS_ATTRIBUTES && i < h5q_list_count(list); i++) {
        h5q_object *attribute = h5q_list_open(list, i, NULL);
        if (attribute && attribute->info.type->indirect) bytes += read_values(attribute);
        h5q_close_object(attribute);
    }
    h5q_close_list(list);
    return bytes;
}

/* Returns the bytes of values that were read. */
static uint64_t read_storage(const h5q_object *dataset, unsigned needs) {
    const h5q_info *info = &dataset->info;
    const h5q_storage *storage = info->storage;
    uint64_t chunk = storage->chunk_dims ? h5q_product(storage->chunk_dims, info->shape->rank) : 0;
    uint64_t bytes = h5q_mul(h5q_max(info->shape->elements, chunk), info->type->size);
    bool is_in_this_file = storage->layout != H5Q_VIRTUAL && !storage->external_count;
    if (needs & H5Q_NEEDS_VALUES && is_in_this_file && bytes <= SMALL_VALUES)
        return bytes + read_values(dataset);
    if (needs & (H5Q_NEEDS_VALUES | H5Q_NEEDS_CHUNK_INDEX) && storage->layout == H5Q_CHUNKED)
        h5q_each_chunk(dataset, stop_at_first_chunk, NULL, NULL);
    return 0;
}

static bool read_object(void *context, uint64_t number, unsigned slot) {
    (void)slot;
    h5q_look_ahead *ahead = context;
    const h5q_walker *walker = ahead->walker;
    reading *r = &ahead->batch[ahead->done + number];
    bool has_warned, *earlier = h5q_mute_warnings(&has_warned);
    h5q_error error;
    h5q_object *object = h5q_open_address(ahead->file, r->place.address, &error);
    if (object) {
        if (object->info.kind == H5Q_GROUP) r->links = h5q_list_links(object, walker->order, NULL);
        if (object->info.kind == H5Q_DATASET) r->bytes += read_storage(object, walker->needs);
        if (walker->needs & (H5Q_NEEDS_ATTRIBUTES | H5Q_NEEDS_ATTRIBUTE_HEADERS))
            r->bytes += read_attributes(object, walker->needs);
        r->bytes += object->arena.used > OBJECT_BYTES ? object->arena.used - OBJECT_BYTES : 0;
    }
    h5q_close_object(object);
    h5q_mute_warnings(earlier);
    return error.code != H5Q_IO; /* a host that is down is not asked for the rest */
}

static uint64_t count_requests(const h5q_look_ahead *ahead) {
    uint64_t requests, bytes;
    h5q_count_traffic(ahead->file, &requests, &bytes);
    return requests;
}

/* Threads only contend for what is in the cache already. So after a batch that made no request, they start
 * once one is made. False if the host is down. */
static bool read_objects(h5q_look_ahead *ahead, size_t count) {
    uint64_t requests = count_requests(ahead);
    for (ahead->done = 0; ahead->was_cached && ahead->done < count; ahead->done++) {
        if (!read_object(ahead, 0, 0)) return false;
        ahead->was_cached = count_requests(ahead) == requests;
    }
    bool is_up = h5q_run_tasks(WAITING_THREADS, count - ahead->done, read_object, ahead);
    ahead->was_cached = count_requests(ahead) == requests;
    return is_up;
}

/* Returns about how much of the cache the batch took. */
static uint64_t read_batch(h5q_look_ahead *ahead) {
    h5q_extent headers[OBJECTS_PER_BATCH];
    size_t count = 0;
    while (count < OBJECTS_PER_BATCH && ahead->waiting.count) {
        place next = ((const place *)ahead->waiting.items)[--ahead->waiting.count];
        if (state_of(ahead, next.address) == READ) continue;
        set_state(ahead, next.address, READ);
        headers[count] = (h5q_extent){next.address, HEADER_BYTES};
        ahead->batch[count++] = (reading){.place = next, .bytes = OBJECT_BYTES};
    }
    h5q_prefetch(&ahead->file->space, headers, count, H5Q_METADATA);
    if (!read_objects(ahead, count))
        h5q_set_error(&ahead->error, H5Q_IO, H5Q_NO_ADDRESS, "the host does not answer");

    uint64_t bytes = 0;
    while (count--) {
        reading *r = &ahead->batch[count];
        add_children(ahead, r->links, r->place.depth + 1);
        h5q_close_list(r->links);
        bytes += r->bytes;
    }
    return bytes;
}

void h5q_look_ahead_from(h5q_look_ahead *ahead, const h5q_list *links) {
    add_children(ahead, links, 1);
}

void h5q_read_ahead_of(h5q_look_ahead *ahead, uint64_t address) {
    if (!h5q_ok(&ahead->error) || state_of(ahead, address) != WAITING) return;

    /* The walk has passed over all that waits before this object. */
    const place *waiting = ahead->waiting.items;
    for (; waiting[ahead->waiting.count - 1].address != address; ahead->waiting.count--) {
        assert(ahead->waiting.count > 1);
        uint64_t passed = waiting[ahead->waiting.count - 1].address;
        if (state_of(ahead, passed) == WAITING) set_state(ahead, passed, PASSED);
    }
    for (uint64_t bytes = 0; bytes < LEAD_BYTES && ahead->waiting.count && h5q_ok(&ahead->error);)
        bytes += read_batch(ahead);
}

h5q_look_ahead *h5q_start_look_ahead(const h5q_walker *walker, const h5q_object *start) {
    if (start->info.kind != H5Q_GROUP || !h5q_wants_prefetch(&start->info.file->space)) return NULL;
    h5q_look_ahead *ahead = calloc(1, sizeof *ahead);
    if (!ahead) return NULL;
    ahead->walker = walker;
    ahead->file = start->info.file;
    set_state(ahead, start->info.address, READ);
    return ahead;
}

void h5q_end_look_ahead(h5q_look_ahead *ahead) {
    if (!ahead) return;
    h5q_vector_free(&ahead->waiting);
    h5q_map_free(&ahead->states);
    free(ahead);
}
