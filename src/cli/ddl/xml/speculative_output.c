/* Many small objects on all threads. A group's links are cut into parts, and each is written as speculative
 * text. */
#include "cli/ddl/xml/writer.h"

#include <stdlib.h>

typedef struct {
    xml xml; /* must come first, as the walk's callbacks cast a part to a writer */
    speculative_text text;
} part;

static void *new_part(void *context) {
    const xml *x = context;
    part *p = must_allocate(1, sizeof *p);
    start_speculative_text(&p->text, x->reporter, x->out);
    xml_start(&p->xml, x->settings, x->file, &p->text.reporter, &p->text.out);
    p->xml.ahead = &p->text;
    p->xml.indent = x->indent;
    p->xml.ancestor_capacity = x->ancestor_capacity;
    p->xml.ancestors = must_allocate(x->ancestor_capacity, sizeof *x->ancestors);
    memcpy(p->xml.ancestors, x->ancestors, x->ancestor_capacity * sizeof *x->ancestors);
    return p;
}

static void free_part(void *result) {
    part *p = result;
    xml_finish(&p->xml);
    h5q_text_free(&p->text.out.buffer);
    free(p);
}

static void begin_part(void *result) {
    part *p = result;
    h5q_map_free(&p->xml.shown);
    clear_speculative_text(&p->text);
}

static bool commit_part(void *context, void *result) {
    xml *x = context;
    const part *p = result;
    return commit_speculative_text(&p->text, &p->xml.shown, x->out, &x->shown);
}

static uint64_t bytes_written(void *context) {
    return output_size(((const xml *)context)->out);
}

/* XML takes about four times as many bytes as DDL for the same work. */
h5q_speculation xml_speculation(h5q_enter_fn *enter, h5q_leave_fn *leave) {
    return (h5q_speculation){.new_result = new_part,
                             .free_result = free_part,
                             .begin = begin_part,
                             .enter = enter,
                             .leave = leave,
                             .commit = commit_part,
                             .amount_made = bytes_written,
                             .part_amount = 4 * (uint64_t)SPECULATIVE_PART_BYTES};
}
