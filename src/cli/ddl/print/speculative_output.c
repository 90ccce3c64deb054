/* Many small objects on all threads. A group's links, or the targets of references, are cut into parts, and
 * each is printed into memory as if nothing came before it. In its turn that text is used, unless the part
 * met a large array, another file, a message or an object that was shown before. Then it is printed again. */
#include "cli/ddl/print/printer.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"

#include <assert.h>
#include <stdlib.h>

enum {
    PART_BYTES = 32 << 10, /* the size of text that a part aims at */
    MOST_TEXT_BYTES = 512 << 10,
    MOST_ELEMENTS = 16 << 10, /* of one array */
    MOST_VALUE_BYTES = 256 << 10
};

typedef struct {
    ddl ddl; /* must come first, as the walk's callbacks cast a part to a printer */
    reporter reporter;
    output out;
    ddl_streams streams;
    atomic_bool is_abandoned;
} part;

static uint64_t elements_decoded(const h5q_info *array) {
    const uint64_t *chunk_dims = array->storage->chunk_dims;
    return h5q_max(array->shape->elements, chunk_dims ? h5q_product(chunk_dims, array->shape->rank) : 0);
}

bool has_room_for(const ddl *d, const h5q_object *array) {
    if (!d->is_abandoned) return true;
    const h5q_info *info = h5q_describe(array);
    uint64_t elements = elements_decoded(info);
    if (elements > MOST_ELEMENTS || elements * info->type->size > MOST_VALUE_BYTES ||
        info->storage->layout == H5Q_VIRTUAL)
        *d->is_abandoned = true;
    return !*d->is_abandoned && !d->streams->ddl->failure;
}

/* A file gives some warnings only when it is first opened, and those must come in their turn. */
bool may_open_other_file(const ddl *d) {
    if (d->is_abandoned) *d->is_abandoned = true;
    return !d->is_abandoned;
}

static void abandon_for_message(reporter *r, const h5q_error *message, bool is_warning) {
    (void)message, (void)is_warning;
    ((part *)((char *)r - offsetof(part, reporter)))->is_abandoned = true;
}

bool may_speculate(const ddl *d) {
    const ddl_streams *s = d->streams;
    return !d->is_abandoned && !d->settings->binary && s->dataset_values == s->ddl &&
           s->attribute_values == s->ddl;
}

ddl *new_speculative_printer(const ddl *d) {
    part *p = must_allocate(1, sizeof *p);
    p->reporter = (reporter){.file = d->reporter->file, .divert = abandon_for_message};
    p->out = (output){.is_terminal = d->streams->ddl->is_terminal, .holds = MOST_TEXT_BYTES};
    p->streams = (ddl_streams){&p->out, &p->out, &p->out};
    ddl_start(&p->ddl, d->settings, d->file, &p->reporter, &p->streams);
    p->ddl.indent = d->indent;
    p->ddl.external_depth = d->external_depth;
    p->ddl.bits = d->bits;
    p->ddl.chain = d->chain;
    p->ddl.is_abandoned = &p->is_abandoned;
    return &p->ddl;
}

void free_speculative_printer(ddl *d) {
    part *p = (part *)d;
    ddl_finish(&p->ddl);
    h5q_text_free(&p->out.buffer);
    free(p);
}

static void *new_part(void *context) {
    return new_speculative_printer(context);
}

static void free_part(void *result) {
    free_speculative_printer(result);
}

static void begin_part(void *result) {
    part *p = result;
    h5q_map_free(&p->ddl.shown);
    p->out.buffer.size = 0;
    p->out.failure = 0;
    p->is_abandoned = false;
}

static bool commit_part(void *context, void *result) {
    ddl *d = context;
    const part *p = result;
    assert(p->ddl.indent == d->indent);
    if (p->is_abandoned || p->out.failure || d->streams->ddl->failure) return false;
    uint64_t file, address;
    for (size_t at = 0; h5q_map_next(&p->ddl.shown, &at, &file, &address);)
        if (h5q_map_get(&d->shown, file, address)) return false;
    for (size_t at = 0; h5q_map_next(&p->ddl.shown, &at, &file, &address);)
        add_to_set(&d->shown, file, address);
    output_write(d->streams->ddl, p->out.buffer.data, p->out.buffer.size);
    return true;
}

static uint64_t bytes_printed(void *context) {
    const output *out = ((const ddl *)context)->streams->ddl;
    return out->flushed + out->buffer.size;
}

bool ddl_speculation(const ddl *d, h5q_enter_fn *enter, h5q_leave_fn *leave, h5q_speculation *speculation) {
    assert(!d->is_abandoned);
    *speculation = (h5q_speculation){.new_result = new_part,
                                     .free_result = free_part,
                                     .begin = begin_part,
                                     .enter = enter,
                                     .leave = leave,
                                     .commit = commit_part,
                                     .amount_made = bytes_printed,
                                     .part_amount = PART_BYTES};
    return may_speculate(d);
}
