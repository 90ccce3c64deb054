/* Verifying stored values. The work is cut into parts: the chunks that the index lists, so that what was
 * never written costs nothing, or else stretches of the array. Threads take the parts batch by batch. */
#include "core/verify/verify.h"

#include "core/base/parallel.h"
#include "core/read/chunk.h"
#include "core/read/read.h"
#include "core/read/scratch.h"
#include "core/read/slots.h"
#include "core/select/partition.h"
#include "core/type/padding.h"

#include <stdlib.h>

enum { BATCH_CHUNKS = 1 << 14, TASK_BYTES = 256 << 10, MOST_PARTS_PER_TASK = 256, MOST_FINDINGS = 16 };

typedef struct {
    h5q_severity severity;
    h5q_loss loss;
} finding;

/* The buffers and findings of one running task. */
typedef struct {
    h5q_sink sink;
    h5q_scratch scratch;
    h5q_buffer values;
    h5q_targets targets;
    h5q_vector findings;
    uint64_t stored_bytes;
} worker;

typedef struct {
    const h5q_verification *v;
    const h5q_array *array;
    worker *workers;
    unsigned threads;
    uint64_t parts, parts_per_task;
    bool sees_every_element; /* as each may point at others, or hold data in its padding */
    h5q_vector batch;        /* of listed_chunk */
    uint64_t prefetched;     /* chunks of the batch */
    uint64_t lead;           /* stored bytes that are prefetched and not yet verified */
    h5q_partition partition; /* of an array without chunks */
} job;

typedef struct {
    h5q_extent stored;
    uint64_t start[]; /* one for each dimension */
} listed_chunk;

static size_t listed_size(const job *j) {
    return sizeof(listed_chunk) + j->array->shape.rank * sizeof(uint64_t);
}

static const listed_chunk *chunk_at(const job *j, uint64_t index) {
    return (const void *)((const char *)j->batch.items + index * listed_size(j));
}

/* Keep a remote store ahead of the threads, which have verified `done` more bytes. */
static void prefetch_chunks(job *j, uint64_t done) {
    if (!h5q_wants_prefetch(j->array->space)) return;
    j->lead -= h5q_min(j->lead, done);
    while (j->lead < H5Q_PREFETCH_BYTES && j->prefetched < j->batch.count) {
        h5q_prefetch_list list = {.budget = 2 * (uint64_t)H5Q_PREFETCH_BYTES - j->lead};
        while (j->prefetched < j->batch.count && h5q_prefetch_has_room(&list)) {
            h5q_extent stored = chunk_at(j, j->prefetched++)->stored;
            h5q_list_for_prefetch(&list, stored.offset, stored.size);
            j->lead = h5q_add(j->lead, stored.size);
        }
        h5q_send_prefetch(j->array->space, &list);
    }
}

/* Past a few causes in one task, the rest are counted under the last of their severity. */
static finding *finding_for(worker *w, h5q_severity severity, const h5q_error *cause) {
    for (size_t i = w->findings.count; i--;) {
        finding *f = (finding *)w->findings.items + i;
        if (f->severity == severity &&
            (w->findings.count >= MOST_FINDINGS || h5q_is_same_cause(&f->loss.cause, cause)))
            return f;
    }
    finding *f = h5q_vector_push(&w->findings, sizeof *f, &w->sink.failure);
    if (!f) return NULL;
    *f = (finding){severity, {.cause = *cause}};
    if (w->findings.count >= MOST_FINDINGS) h5q_explain(&f->loss.cause, "several faults, of which the first");
    return f;
}

static bool note(worker *w, h5q_severity severity, const h5q_checked_selection *selection, uint64_t ordinal,
                 const h5q_lost_range *range) {
    if (range->cause.code == H5Q_NOMEM) return h5q_fail_sink(&w->sink, &range->cause);
    finding *f = finding_for(w, severity, &range->cause);
    if (!f) return false;
    if (!f->loss.count) h5q_coordinates_of(selection, ordinal + range->first, f->loss.first);
    h5q_coordinates_of(selection, ordinal + range->last, f->loss.last);
    f->loss.count += range->count;
    return true;
}

static bool follow_elements(worker *w, const h5q_checked_selection *selection, const h5q_box *box) {
    const h5q_sink *sink = &w->sink;
    h5q_lost_range range = {.count = 1};
    for (uint64_t i = 0; i < box->elements; i++) {
        if (sink->lost && sink->lost[i]) continue;
        bool sound =
            h5q_verify_targets(&w->targets, sink->data + i * sink->type->size, h5q_clear(&range.cause));
        if (sound && h5q_ok(&w->targets.gone)) continue;
        if (sound) range.cause = w->targets.gone;
        if (!note(w, sound ? H5Q_DANGLING : H5Q_FAULT, selection, box->ordinal + i, &range)) return false;
    }
    return true;
}

static bool read_box(const job *j, worker *w, const h5q_checked_selection *selection, const h5q_box *box) {
    if (!h5q_aim_sink_at_buffer(&w->sink, &j->array->storage, &w->values, box->elements, box->elements))
        return false;
    h5q_request request = {
        .array = j->array, .sink = &w->sink, .threads = 1, .scratch = &w->scratch, .reads_every_byte = true};
    return h5q_read_box(&request, selection, box, 0);
}

static bool verify_box(const job *j, worker *w, const h5q_partition *partition, uint64_t index) {
    h5q_box box;
    h5q_partition_box(partition, index, &box);
    if (!read_box(j, w, partition->selection, &box)) return false;
    for (size_t i = 0; i < w->sink.losses.count; i++)
        if (!note(w, H5Q_FAULT, partition->selection, box.ordinal,
                  (const h5q_lost_range *)w->sink.losses.items + i))
            return false;
    return !j->array->type->indirect || follow_elements(w, partition->selection, &box);
}

static void plan_boxes(const job *j, const h5q_checked_selection *selection, h5q_partition *partition) {
    h5q_plan_partition(selection, h5q_whole_chunk_dims(j->array),
                       h5q_divide_up(TASK_BYTES, j->array->type->size), partition);
}

static bool lose_from(worker *w, const h5q_checked_selection *selection, uint64_t first,
                      const h5q_error *cause) {
    h5q_lost_range range = {first, selection->elements - 1, selection->elements - first, *cause};
    return note(w, H5Q_FAULT, selection, 0, &range);
}

static void select_chunk(const job *j, const listed_chunk *chunk, h5q_checked_selection *selection) {
    const uint64_t *start = chunk->start;
    const h5q_shape *shape = &j->array->shape;
    h5q_hyperslab_dim dims[H5Q_MAX_RANK];
    for (unsigned d = 0; d < shape->rank; d++)
        dims[d] = h5q_dense_dim(start[d], h5q_min(j->array->layout.chunk_dims[d], shape->dims[d] - start[d]));
    h5q_select_hyperslab(dims, shape->rank, selection);
}

/* A read announces the heap collections that its elements point into. Small chunks are therefore read once
 * before any is verified, so that a remote store fetches the collections of all of them together. */
static bool announce_collections(const job *j, worker *w, uint64_t first, uint64_t end) {
    if (end - first < 2 || !j->array->type->indirect || !h5q_wants_prefetch(j->array->space)) return true;
    for (uint64_t part = first; part < end; part++) {
        h5q_checked_selection selection;
        h5q_box box;
        select_chunk(j, chunk_at(j, part), &selection);
        h5q_box_at(selection.shape, selection.rank, 0, selection.elements, &box);
        if (!read_box(j, w, &selection, &box)) return false;
    }
    return true;
}

/* A chunk is decoded whole, so its first element vouches for the rest. Where the file ends inside plain
 * values, every later one is lost too. */
static bool verify_chunk(const job *j, worker *w, const listed_chunk *chunk) {
    h5q_checked_selection selection;
    select_chunk(j, chunk, &selection);
    w->stored_bytes += chunk->stored.size;
    h5q_partition partition;
    plan_boxes(j, &selection, &partition);
    bool first_vouches = h5q_reads_whole_chunks(j->array) && !j->sees_every_element;
    if (first_vouches) h5q_plan_partition(&selection, NULL, 1, &partition);
    for (uint64_t index = 0, done = 0; index < (first_vouches ? 1 : partition.count); index++) {
        if (!verify_box(j, w, &partition, index)) return false;
        done += w->sink.elements;
        const h5q_lost_range *range = w->sink.losses.items;
        if (w->sink.losses.count && done < selection.elements)
            return lose_from(w, &selection, done, &range->cause);
    }
    return true;
}

static bool verify_parts(void *context, uint64_t task, unsigned slot) {
    const job *j = context;
    worker *w = &j->workers[slot];
    uint64_t end = h5q_min(j->parts, (task + 1) * j->parts_per_task);
    uint64_t first = task * j->parts_per_task;
    if (j->batch.count && !announce_collections(j, w, first, end)) return false;
    for (uint64_t part = first; part < end; part++)
        if (!(j->batch.count ? verify_chunk(j, w, chunk_at(j, part)) : verify_box(j, w, &j->partition, part)))
            return false;
    if (!j->batch.count) w->stored_bytes = w->sink.elements * j->array->type->size;
    return true;
}

static bool tell_findings(void *context, uint64_t task, unsigned slot) {
    (void)task;
    job *j = context;
    worker *w = &j->workers[slot];
    prefetch_chunks(j, w->stored_bytes);
    const finding *findings = w->findings.items;
    bool going = h5q_tell_progress(j->v, w->stored_bytes);
    for (size_t i = 0; going && i < w->findings.count; i++)
        going = h5q_tell_loss(j->v, findings[i].severity, &findings[i].loss);
    w->findings.count = w->stored_bytes = 0;
    return going;
}

static bool run_parts(job *j, uint64_t parts) {
    j->parts = parts;
    j->prefetched = j->lead = 0;
    prefetch_chunks(j, 0);
    bool finished =
        h5q_run_ordered(j->threads, h5q_divide_up(parts, j->parts_per_task), verify_parts, tell_findings, j);
    for (unsigned i = 0; !finished && i < h5q_slot_count(j->v->object->info.file) && h5q_ok(j->v->err); i++)
        *j->v->err = j->workers[i].sink.failure;
    j->batch.count = 0;
    return finished;
}

/* Chunks beyond the extent are left over from a larger one, or not yet published by a live writer. */
static bool add_chunk(void *context, const uint64_t *cell, const h5q_chunk_record *record, h5q_error *err) {
    job *j = context;
    const h5q_shape *shape = &j->array->shape;
    uint64_t start[H5Q_MAX_RANK];
    for (unsigned d = 0; d < shape->rank; d++) {
        start[d] = h5q_mul(cell[d], j->array->layout.chunk_dims[d]);
        if (start[d] >= shape->dims[d]) return true;
    }
    listed_chunk *added = h5q_vector_push(&j->batch, listed_size(j), err);
    if (!added) return false;
    added->stored = (h5q_extent){record->address, record->size};
    memcpy(added->start, start, shape->rank * sizeof *start);
    return j->batch.count < BATCH_CHUNKS || run_parts(j, j->batch.count) ||
           h5q_fail(err, H5Q_STOPPED, H5Q_NO_ADDRESS, "stopped");
}

static void verify_chunks(job *j) {
    j->parts_per_task = h5q_min(h5q_divide_up(TASK_BYTES, j->array->grid.chunk_bytes), MOST_PARTS_PER_TASK);
    h5q_error cause;
    h5q_damage damage = {0};
    h5q_index *index =
        h5q_check_readable(j->array, h5q_clear(&cause)) ? h5q_open_index(&j->array->grid, &cause) : NULL;
    if (index && h5q_verify_chunks(index, &(h5q_chunk_visitor){add_chunk, j, &damage}, &cause)) {
        if (run_parts(j, j->batch.count)) h5q_tell_damage(j->v, &damage);
    } else if (cause.code != H5Q_STOPPED) {
        h5q_tell_cause(j->v, H5Q_FAULT, &cause);
    }
    h5q_close_index(index);
    h5q_damage_free(&damage);
}

static bool tell_missing_end(const job *j, const h5q_checked_selection *all, uint64_t present) {
    size_t size = j->array->type->size;
    h5q_loss loss = {.count = all->elements - present};
    h5q_coordinates_of(all, present, loss.first);
    h5q_coordinates_of(all, all->elements - 1, loss.last);
    h5q_space_holds(j->array->space, j->array->layout.address + present * size, size, "values",
                    h5q_clear(&loss.cause));
    return h5q_tell_loss(j->v, H5Q_FAULT, &loss);
}

/* Read the boxes that hold the first `present` elements, and move that to where they end. */
static bool verify_boxes(job *j, const h5q_checked_selection *all, uint64_t *present) {
    plan_boxes(j, all, &j->partition);
    uint64_t parts = 0;
    for (h5q_box box = {0}; box.ordinal + box.elements < *present; parts++) {
        h5q_partition_box(&j->partition, parts, &box);
        *present = h5q_max(*present, box.ordinal + box.elements);
    }
    j->parts_per_task = 1;
    return run_parts(j, parts);
}

/* Plain values have no checksum, so their presence is enough, unless each element must be examined. */
static void verify_plain(job *j) {
    const h5q_array *array = j->array;
    h5q_checked_selection all;
    h5q_select(&array->shape, NULL, &all, j->v->err);
    uint64_t present = all.elements, size = array->type->size;
    if (!array->layout.compact)
        present = h5q_min(present, h5q_bytes_from(array->space, array->layout.address) / size);
    bool going =
        j->sees_every_element ? verify_boxes(j, &all, &present) : h5q_tell_progress(j->v, present * size);
    if (going && present < all.elements) tell_missing_end(j, &all, present);
}

static void free_worker(worker *w) {
    h5q_free_sink(&w->sink);
    h5q_free_scratch(&w->scratch, 1);
    h5q_buffer_free(&w->values);
    h5q_free_targets(&w->targets);
    h5q_vector_free(&w->findings);
}

bool h5q_verify_values(const h5q_verification *v) {
    const h5q_array *array = &v->object->array;
    if (!array->shape.elements || (!array->layout.compact && array->layout.address == H5Q_NO_ADDRESS))
        return true;
    job j = {.v = v,
             .array = array,
             .threads = array->space->options->threads,
             .sees_every_element = array->type->indirect || h5q_has_padding(array->type)};
    size_t slots = h5q_slot_count(v->object->info.file);
    j.workers = h5q_alloc_zeroed(slots, sizeof *j.workers, v->err);
    if (!j.workers) return false;
    for (size_t i = 0; i < slots; i++) {
        h5q_init_sink(&j.workers[i].sink, array->type, true);
        j.workers[i].targets.array = v->object;
    }
    (array->storage.layout == H5Q_CHUNKED ? verify_chunks : verify_plain)(&j);
    for (size_t i = 0; i < slots; i++) free_worker(&j.workers[i]);
    free(j.workers);
    h5q_vector_free(&j.batch);
    return h5q_ok(v->err);
}
