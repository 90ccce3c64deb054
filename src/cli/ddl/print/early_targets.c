#include "cli/ddl/print/early_targets.h"

#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "core/base/muting.h"
#include "core/base/parallel.h"

#include <stdlib.h>

enum { TARGETS_PER_PART = 256, MOST_THREADS = 8, MOST_BYTES = 4 << 20 };

typedef struct {
    uint64_t address;
    size_t start, size;
} block;

typedef struct {
    ddl *printer;
    block blocks[TARGETS_PER_PART];
    size_t count;
} part;

typedef struct {
    const uint64_t *addresses;
    size_t count;
    early_target_fn *print;
    const void *context;
    part *parts; /* one for each slot */
    early_targets *early;
    size_t printed; /* bytes so far, counting those of targets that failed */
} early_job;

static bool print_part(void *context, uint64_t number, unsigned slot) {
    const early_job *job = context;
    part *p = &job->parts[slot];
    output *out = p->printer->streams->ddl;
    out->buffer.size = p->count = 0;
    out->failure = 0;
    size_t first = number * TARGETS_PER_PART, end = h5q_min(first + TARGETS_PER_PART, job->count);
    for (size_t i = first; i < end && !out->failure; i++) {
        if (i && job->addresses[i] == job->addresses[i - 1]) continue;
        size_t start = out->buffer.size;
        p->printer->ahead->is_abandoned = false;
        bool has_warned = false, *earlier = h5q_mute_warnings(&has_warned);
        bool is_printed = job->print(job->context, p->printer, job->addresses[i]);
        h5q_mute_warnings(earlier);
        if (is_printed && !has_warned && !is_abandoned(p->printer->ahead) && !out->failure)
            p->blocks[p->count++] = (block){job->addresses[i], start, out->buffer.size - start};
    }
    return true;
}

static bool keep_part(void *context, uint64_t number, unsigned slot) {
    (void)number;
    early_job *job = context;
    early_targets *early = job->early;
    const part *p = &job->parts[slot];
    const h5q_textbuf *printed = ddl_text(p->printer);
    for (const block *b = p->blocks; b < p->blocks + p->count; b++) {
        *(block *)must_push(&early->blocks, sizeof *b) = (block){b->address, early->text.size, b->size};
        must_put(&early->numbers, 0, b->address, early->blocks.count);
        h5q_text_append(&early->text, printed->data + b->start, b->size);
    }
    job->printed += printed->size;
    return job->printed < MOST_BYTES;
}

static int by_address(const void *left, const void *right) {
    return h5q_compare(*(const uint64_t *)left, *(const uint64_t *)right);
}

bool is_worth_printing_early(const ddl *d, size_t references) {
    return references > TARGETS_PER_PART && h5q_describe_file(d->file)->threads > 1 && may_speculate(d);
}

void print_early_targets(const ddl *d, early_targets *early, h5q_vector *addresses, early_target_fn *print,
                         const void *context) {
    if (!is_worth_printing_early(d, addresses->count)) return;
    unsigned threads = (unsigned)h5q_min(h5q_describe_file(d->file)->threads, MOST_THREADS);
    h5q_vector_sort(addresses, sizeof(uint64_t), by_address);
    size_t slots = 2 * (size_t)threads;
    early_job job = {
        addresses->items, addresses->count, print, context, must_allocate(slots, sizeof(part)), early, 0};
    for (size_t i = 0; i < slots; i++) job.parts[i].printer = new_speculative_printer(d);
    h5q_run_ordered(threads, h5q_divide_up(job.count, TARGETS_PER_PART), print_part, keep_part, &job);
    for (size_t i = 0; i < slots; i++) free_speculative_printer(job.parts[i].printer);
    free(job.parts);
}

bool use_early_target(const ddl *d, const early_targets *early, uint64_t address) {
    uint64_t number = h5q_map_get(&early->numbers, 0, address);
    if (!number) return false;
    const block *b = (const block *)early->blocks.items + number - 1;
    output_write(d->streams->ddl, early->text.data + b->start, b->size);
    return true;
}

void free_early_targets(early_targets *early) {
    h5q_text_free(&early->text);
    h5q_vector_free(&early->blocks);
    h5q_map_free(&early->numbers);
}
