/* Every reachable structure is decoded once more, while the decoders tell where each one lies. What none of
 * them claims, and no dataset stores its values in, is dead. */
#include "cli/commands/ls/usage.h"

#include "cli/commands/ls/storage.h"
#include "cli/report/progress.h"
#include "cli/text/memory.h"
#include "core/model/value_extents.h"
#include "core/verify/verify.h"
#include "toolkit/text/type_summary.h"

#include <pthread.h>

/* Over a network, a gap of this many bytes costs about as much as another request. */
enum { FAR_APART = 256 << 10 };

/* A dataset's chunks are tiny if there are many, and each holds too little to be worth its lookup. */
enum { MANY_CHUNKS = 256, TINY_CHUNK_BYTES = 4096, GOOD_CHUNK_BYTES = 1 << 20 };

typedef struct {
    h5q_claims claims; /* first, so that its pointer is the usage_walk's */
    pthread_mutex_t lock;
    h5q_vector values, heaps, metadata;
    h5q_error failure; /* a want of memory for those sets */
    h5q_map seen, seen_heaps;
    uint64_t heap_bytes;    /* of those */
    h5q_vector open_totals; /* of uint64_t, for each group that the walk is in */
    file_usage usage;
} usage_walk;

static void take_claim(h5q_claims *claims, h5q_extent extent, h5q_claim_kind kind) {
    usage_walk *s = (usage_walk *)claims;
    h5q_vector *set = kind == H5Q_CLAIMED_GLOBAL_HEAP ? &s->heaps : &s->metadata;
    pthread_mutex_lock(&s->lock);
    h5q_include_extent(set, extent, &s->failure);
    if (set == &s->heaps && add_to_set(&s->seen_heaps, 0, extent.offset)) s->heap_bytes += extent.size;
    pthread_mutex_unlock(&s->lock);
}

static void note_status(usage_walk *s, h5q_status status) {
    s->usage.is_whole &= status == H5Q_OK;
}

/* Only by following the elements can we learn which global heap collections are in use. */
static void follow_elements(usage_walk *s, const h5q_object *array) {
    const h5q_info *info = h5q_describe(array);
    if (info->type->indirect && info->storage->layout != H5Q_VIRTUAL)
        note_status(s, h5q_verify(array, &(h5q_verifier){.size = sizeof(h5q_verifier)}, NULL));
}

static void measure_attributes(usage_walk *s, const h5q_object *owner) {
    h5q_list *list = h5q_list_attributes(owner, H5Q_AS_STORED, NULL);
    s->usage.is_whole &= list && !h5q_list_loss(list, 0);
    for (size_t i = 0; list && i < h5q_list_count(list); i++) {
        h5q_object *attribute = h5q_list_open(list, i, NULL);
        s->usage.is_whole &= attribute != NULL;
        if (attribute) follow_elements(s, attribute);
        h5q_close_object(attribute);
    }
    h5q_close_list(list);
}

/* The dimensions are doubled in turn, which keeps the proportions that the writer chose. */
static void append_better_chunks(h5q_textbuf *t, const h5q_info *dataset, uint64_t bytes) {
    const h5q_shape *shape = dataset->shape;
    uint64_t dims[H5Q_MAX_RANK];
    memcpy(dims, dataset->storage->chunk_dims, shape->rank * sizeof *dims);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (unsigned d = shape->rank; d-- && 2 * bytes <= GOOD_CHUNK_BYTES;) {
            if (dims[d] >= shape->dims[d]) continue;
            uint64_t longer = h5q_min(2 * dims[d], shape->dims[d]);
            bytes = bytes / dims[d] * longer;
            dims[d] = longer;
            has_grown = true;
        }
    }
    h5q_append_dims(t, dims, shape->rank);
}

static void note_size(usage_walk *s, const char *path, uint64_t bytes) {
    if (s->open_totals.count) ((uint64_t *)s->open_totals.items)[s->open_totals.count - 1] += bytes;
    large_dataset *list = s->usage.largest, *place = &list[MOST_LARGE_DATASETS - 1], entry = *place;
    if (bytes <= place->bytes) return;
    for (; place > list && place[-1].bytes < bytes; place--) *place = place[-1];
    entry.bytes = bytes;
    entry.path.size = 0;
    h5q_text_add(&entry.path, path);
    h5q_text_string(&entry.path);
    *place = entry;
}

static void measure_dataset(usage_walk *s, const h5q_visit *v) {
    const h5q_info *info = h5q_describe(v->object);
    h5q_include_values(&s->values, v->object, &s->failure);
    uint64_t heaps_before = s->heap_bytes;
    follow_elements(s, v->object);
    footprint stored = measure_footprint(v->object, NULL);
    if (!info->storage->external_count)
        note_size(s, v->escaped_path, stored.bytes + s->heap_bytes - heaps_before);
    if (info->storage->layout != H5Q_CHUNKED) return;

    s->usage.is_whole &= stored.is_known;
    uint64_t chunk_bytes =
        h5q_mul(h5q_product(info->storage->chunk_dims, info->shape->rank), info->type->size);
    if (stored.chunks < MANY_CHUNKS || chunk_bytes >= TINY_CHUNK_BYTES) return;
    s->usage.tiny_datasets++;
    if (stored.chunks <= s->usage.tiniest.chunks) return;
    s->usage.tiniest.chunks = stored.chunks;
    s->usage.tiniest.chunk_bytes = chunk_bytes;
    s->usage.tiniest.path.size = 0;
    h5q_text_add(&s->usage.tiniest.path, v->escaped_path);
    h5q_text_string(&s->usage.tiniest.path);
    s->usage.tiniest.better_chunks.size = 0;
    append_better_chunks(&s->usage.tiniest.better_chunks, info, chunk_bytes);
    h5q_text_string(&s->usage.tiniest.better_chunks);
}

static h5q_walk_choice enter(void *context, const h5q_visit *v) {
    usage_walk *s = context;
    const h5q_info *info = v->object ? h5q_describe(v->object) : NULL;
    if (!info || !add_to_set(&s->seen, 0, info->address)) return H5Q_WALK_PAST;
    advance_progress(1);
    note_status(s, h5q_verify_structures(v->object));
    measure_attributes(s, v->object);
    if (info->kind == H5Q_DATASET) measure_dataset(s, v);
    if (info->kind == H5Q_GROUP) *(uint64_t *)must_push(&s->open_totals, sizeof(uint64_t)) = 0;
    return H5Q_WALK_INTO;
}

static void leave(void *context, const h5q_visit *v) {
    usage_walk *s = context;
    uint64_t *totals = s->open_totals.items, total = totals[--s->open_totals.count];
    if (s->open_totals.count) totals[s->open_totals.count - 1] += total;
    if (total) must_put(&s->usage.group_totals, 0, h5q_describe(v->object)->address, total);
}

static void note_fault(void *context, const char *path, const h5q_error *error) {
    (void)path;
    note_status(context, error->code);
}

/* Add a set to `all`, and return by how many bytes that grew. What lies outside the file does not count. */
static uint64_t cover(h5q_vector *all, uint64_t *covered, const h5q_vector *set, h5q_store *store,
                      h5q_error *err) {
    for (size_t i = 0; i < set->count; i++) h5q_include_extent(all, h5q_extent_at(set, i), err);
    h5q_merge_extents(all);
    uint64_t before = *covered;
    *covered = 0;
    for (size_t i = 0; i < all->count; i++) {
        h5q_extent extent = h5q_extent_at(all, i);
        *covered += h5q_min(extent.size, h5q_store_bytes_from(store, extent.offset));
    }
    return *covered - before;
}

/* h5q_load claims a global heap collection like any structure, so those are passed over here. */
static uint64_t count_places(h5q_vector *metadata, h5q_vector *heaps) {
    h5q_merge_extents(metadata);
    h5q_merge_extents(heaps);
    uint64_t places = 0, end = 0;
    for (size_t i = 0; i < metadata->count; i++) {
        h5q_extent extent = h5q_extent_at(metadata, i);
        size_t heap = h5q_first_extent_after(heaps, extent.offset);
        if (heap < heaps->count && h5q_extent_at(heaps, heap).offset <= extent.offset &&
            h5q_extent_end(extent) <= h5q_extent_end(h5q_extent_at(heaps, heap)))
            continue;
        places += !places || extent.offset - end >= FAR_APART;
        end = h5q_extent_end(extent);
    }
    return places;
}

/* A byte with two claims counts for the first of these. */
static void add_up(usage_walk *s, const h5q_address_space *space) {
    file_usage *u = &s->usage;
    const h5q_file_info *file = &space->info;
    h5q_vector all = {0};
    uint64_t covered = 0;
    h5q_include_extent(&all, (h5q_extent){0, file->user_block}, &s->failure);
    u->user_block = cover(&all, &covered, &(h5q_vector){0}, space->store, &s->failure);
    u->values = cover(&all, &covered, &s->values, space->store, &s->failure);
    u->heaps = cover(&all, &covered, &s->heaps, space->store, &s->failure);
    u->metadata = cover(&all, &covered, &s->metadata, space->store, &s->failure);
    h5q_vector_free(&all);

    u->size = h5q_max(file->size, covered); /* a writer may have added some since it was opened */
    u->unreached = u->size - covered;
    u->metadata_places = count_places(&s->metadata, &s->heaps);
}

file_usage measure_usage(h5q_file *file) {
    usage_walk s = {.claims = {take_claim}, .lock = PTHREAD_MUTEX_INITIALIZER, .usage = {.is_whole = true}};
    h5q_address_space *space = &file->space;
    space->claims = &s.claims;
    h5q_claim(space, 0, space->superblock_size);
    h5q_object *root = h5q_open_object(file, "/", NULL);
    h5q_walker walker = {.enter = enter,
                         .leave = leave,
                         .fault = note_fault,
                         .context = &s,
                         .order = H5Q_BY_NAME,
                         .needs = H5Q_NEEDS_ATTRIBUTES | H5Q_NEEDS_CHUNK_INDEX};
    bool is_walked = root && h5q_walk(&walker, root, "/");
    s.usage.is_whole &= is_walked;
    h5q_close_object(root);
    space->claims = NULL;

    add_up(&s, space);
    for (large_dataset *d = s.usage.largest; d < s.usage.largest + MOST_LARGE_DATASETS && d->bytes; d++) {
        h5q_object *dataset = h5q_open_object(file, d->path.data, NULL);
        if (dataset) d->saving = estimate_saving(dataset, d->bytes);
        h5q_close_object(dataset);
    }
    if (!h5q_ok(&s.failure)) out_of_memory();
    h5q_vector_free(&s.values);
    h5q_vector_free(&s.heaps);
    h5q_vector_free(&s.metadata);
    h5q_map_free(&s.seen);
    h5q_map_free(&s.seen_heaps);
    h5q_vector_free(&s.open_totals);
    return s.usage;
}

void free_usage(file_usage *usage) {
    h5q_map_free(&usage->group_totals);
    for (size_t i = 0; i < MOST_LARGE_DATASETS; i++) h5q_text_free(&usage->largest[i].path);
    h5q_text_free(&usage->tiniest.path);
    h5q_text_free(&usage->tiniest.better_chunks);
}
