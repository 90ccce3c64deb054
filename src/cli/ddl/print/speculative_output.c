/* Many small objects on all threads. A group's links, or the targets of references, are cut into parts, and
 * each is printed as speculative text. A part is abandoned if it meets a large array or another file. */
#include "cli/ddl/print/printer.h"
#include "cli/text/memory.h"

#include <assert.h>
#include <stdlib.h>

typedef struct {
    ddl ddl; /* must come first, as the walk's callbacks cast a part to a printer */
    speculative_text text;
    ddl_streams streams;
} part;

bool may_speculate(const ddl *d) {
    const ddl_streams *s = d->streams;
    return !d->ahead && !d->settings->binary && s->dataset_values == s->ddl && s->attribute_values == s->ddl;
}

ddl *new_speculative_printer(const ddl *d) {
    part *p = must_allocate(1, sizeof *p);
    start_speculative_text(&p->text, d->reporter, d->streams->ddl);
    p->streams = (ddl_streams){&p->text.out, &p->text.out, &p->text.out};
    ddl_start(&p->ddl, d->settings, d->file, &p->text.reporter, &p->streams);
    p->ddl.indent = d->indent;
    p->ddl.external_depth = d->external_depth;
    p->ddl.bits = d->bits;
    p->ddl.chain = d->chain;
    p->ddl.ahead = &p->text;
    return &p->ddl;
}

void free_speculative_printer(ddl *d) {
    part *p = (part *)d;
    ddl_finish(&p->ddl);
    h5q_text_free(&p->text.out.buffer);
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
    clear_speculative_text(&p->text);
}

static bool commit_part(void *context, void *result) {
    ddl *d = context;
    const part *p = result;
    assert(p->ddl.indent == d->indent);
    d->met_committed_type |= p->ddl.met_committed_type;
    return commit_speculative_text(&p->text, &p->ddl.shown, d->streams->ddl, &d->shown);
}

static uint64_t bytes_printed(void *context) {
    return output_size(((const ddl *)context)->streams->ddl);
}

bool ddl_speculation(const ddl *d, h5q_enter_fn *enter, h5q_leave_fn *leave, h5q_speculation *speculation) {
    assert(!d->ahead);
    *speculation = (h5q_speculation){.new_result = new_part,
                                     .free_result = free_part,
                                     .begin = begin_part,
                                     .enter = enter,
                                     .leave = leave,
                                     .commit = commit_part,
                                     .amount_made = bytes_printed,
                                     .part_amount = SPECULATIVE_PART_BYTES};
    return may_speculate(d);
}
