/* Many small objects on all threads. A group's links are cut into parts, and each part is first printed into
 * memory as a draft, as if nothing came before it. When its turn comes, the draft is used if that made no
 * difference. If it has a large array, a message or an object that was shown before, it is printed afresh. */
#include "base/checked.h"
#include "base/parallel.h"
#include "text/containers.h"
#include "ddl/print/printer.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    PART_BYTES = 32 << 10, /* of text, to aim at */
    DRAFT_BYTES = 512 << 10,
    DRAFT_ELEMENTS = 16 << 10,
    DRAFT_VALUE_BYTES = 256 << 10,
    FEWEST_PARTS = 4,
    MOST_THREADS = 16,
    DEEPEST_GROUP = 8, /* each costs C stack */
    PATIENCE = 8       /* how many more drafts may fail than succeed */
};

typedef struct {
    reporter reporter; /* first, so that its `divert` can find the rest */
    dump_streams streams;
    ddl ddl;
} draft;

typedef struct {
    ddl *ddl;
    ddl model; /* of the drafts: the real one changes while they run */
    walk_span links;
    size_t links_per_part;
    draft *drafts; /* one for each slot */
    atomic_int patience;
} group_job;

static void give_up(dump_streams *streams) {
    streams->standard.failure = ECANCELED;
}

static void take_message(reporter *r, const h5q_error *message, bool is_warning) {
    (void)message;
    (void)is_warning;
    give_up(&((draft *)r)->streams);
}

static uint64_t elements_decoded(const h5q_info *array) {
    const uint64_t *chunk_dims = array->storage->chunk_dims;
    return h5q_max(array->shape->elements, chunk_dims ? h5q_product(chunk_dims, array->shape->rank) : 0);
}

bool has_room_for(ddl *d, const h5q_object *array) {
    if (!d->is_draft) return true;
    const h5q_info *info = h5q_describe(array);
    uint64_t elements = elements_decoded(info);
    if (elements > DRAFT_ELEMENTS || elements * info->type->size > DRAFT_VALUE_BYTES ||
        info->storage->layout == H5Q_VIRTUAL)
        give_up(d->streams);
    return !d->streams->standard.failure;
}

static void start_draft(draft *f, const ddl *model) {
    output *out = &f->streams.standard;
    *out = (output){.is_terminal = model->streams->ddl->is_terminal, .holds = DRAFT_BYTES};
    f->streams.ddl = f->streams.dataset_values = f->streams.attribute_values = out;
    f->reporter = (reporter){.file = model->reporter->file, .divert = take_message};
    f->ddl = *model;
    f->ddl.reporter = &f->reporter;
    f->ddl.streams = &f->streams;
    f->ddl.style.context = &f->ddl;
    f->ddl.values = new_value_writer(model->file);
    f->ddl.heap = h5q_open_heap(model->file, NULL);
    if (!f->ddl.heap) out_of_memory();
    f->ddl.shown = (h5q_map){0};
    f->ddl.is_draft = true;
}

static void free_draft(draft *f) {
    if (!f->ddl.is_draft) return;
    free_value_writer(f->ddl.values);
    h5q_close_heap(f->ddl.heap);
    h5q_map_free(&f->ddl.shown);
    text_free(&f->streams.standard.buffer);
}

static bool write_draft(void *context, uint64_t number, unsigned slot) {
    const group_job *job = context;
    draft *f = &job->drafts[slot];
    if (!f->ddl.is_draft) start_draft(f, &job->model);
    h5q_map_free(&f->ddl.shown);
    f->streams.standard.buffer.size = 0;
    f->streams.standard.failure = 0;
    f->ddl.link_credit = 0;
    if (job->patience <= 0) give_up(&f->streams);
    walk_span part = nth_part(job->links, job->links_per_part, number);
    ddl_links(&f->ddl, &part);
    return true;
}

/* Add the draft's objects to those shown, unless one is there already. */
static bool claim_objects(h5q_map *shown, const h5q_map *drafted) {
    uint64_t file, address;
    for (size_t at = 0; h5q_map_next(drafted, &at, &file, &address);)
        if (h5q_map_get(shown, file, address)) return false;
    for (size_t at = 0; h5q_map_next(drafted, &at, &file, &address);) add_to_set(shown, file, address);
    return true;
}

static bool print_part(void *context, uint64_t number, unsigned slot) {
    group_job *job = context;
    const draft *f = &job->drafts[slot];
    const output *drafted = &f->streams.standard;
    if (!drafted->failure && claim_objects(&job->ddl->shown, &f->ddl.shown)) {
        job->patience++;
        job->ddl->link_credit += f->ddl.link_credit;
        return output_write(job->ddl->streams->ddl, drafted->buffer.data, drafted->buffer.size);
    }
    job->patience--;
    walk_span part = nth_part(job->links, job->links_per_part, number);
    ddl_links(job->ddl, &part);
    /* Or links back to one large group would have draft after draft list it, which is quadratic. */
    job->ddl->link_credit -= f->ddl.link_credit;
    if (job->ddl->link_credit < 0) job->patience = 0;
    return poll_streams(job->ddl->streams);
}

static void print_parts(group_job *job, unsigned threads, uint64_t count) {
    job->drafts = must_allocate(2 * (size_t)threads, sizeof *job->drafts);
    h5q_run_ordered(threads, count, write_draft, print_part, job);
    for (unsigned i = 0; i < 2 * threads; i++) free_draft(&job->drafts[i]);
    free(job->drafts);
}

static bool may_draft(const ddl *d) {
    const dump_streams *s = d->streams;
    return !d->is_draft && d->link_credit >= 0 && d->groups_in_parts < DEEPEST_GROUP &&
           !d->settings->binary && s->dataset_values == s->ddl && s->attribute_values == s->ddl;
}

/* Its length tells how to cut up the rest. */
static uint64_t print_first_link(ddl *d, walk_span links) {
    const output *out = d->streams->ddl;
    uint64_t start = out->flushed + out->buffer.size;
    links.end = 1;
    ddl_links(d, &links);
    return out->flushed + out->buffer.size - start;
}

size_t ddl_in_parts(void *context, const walk_span *all) {
    ddl *d = context;
    d->link_credit += (int64_t)all->end;
    unsigned threads = (unsigned)h5q_min(h5q_describe_file(d->file)->threads, MOST_THREADS);
    if (threads == 1 || all->end <= FEWEST_PARTS || !may_draft(d)) return 0;
    d->groups_in_parts++;
    uint64_t length = h5q_max(print_first_link(d, *all), 1);
    group_job job = {d, *d, *all, h5q_divide_up(PART_BYTES, length), NULL, PATIENCE};
    job.links.first = 1;
    uint64_t parts = h5q_divide_up(all->end - 1, job.links_per_part);
    if (parts >= FEWEST_PARTS) print_parts(&job, threads, parts);
    d->groups_in_parts--;
    return parts >= FEWEST_PARTS ? all->end : 1;
}
