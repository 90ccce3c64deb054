/* One pass over inputs of one shape: converted on all cores, delivered in order, with losses reported. */
#ifndef H5Q_CLI_COMMANDS_EXPORT_STREAM_H
#define H5Q_CLI_COMMANDS_EXPORT_STREAM_H

#include "cli/commands/export/job.h"
#include "cli/report/slab_losses.h"
#include "toolkit/decode/view_scan.h"
#include "toolkit/text/json/value.h"

/* What a thread knows of one input's elements. */
typedef struct {
    held_losses losses;
    bool is_refused; /* the batch is one element, whose nested values are too large or damaged */
} batch_input;

/* Elements `from` up to `to` of a slab, and the state of the thread that has them. */
typedef struct {
    const h5q_slab *slab;
    size_t from, to;
    h5q_json_printer printer; /* its `out` is where the result goes */
    h5q_textbuf scratch;
    const struct stream *stream;
    batch_input *inputs;
} batch;

typedef struct stream {
    const export_job *job;
    const export_input *inputs;
    size_t input_count;
    void *context;
    void (*convert)(void *context, batch *b); /* on several threads at once */
    /* If NULL, the bytes go to the job's output. */
    bool (*deliver)(void *context, const char *bytes, size_t size);
    bool is_first_pass;     /* another pass follows, which will list what is salvaged */
    bool has_large_results; /* an element's result can be far larger than the element */
    bool by_columns;        /* the one input is transposed, and comes in column-major order */
} stream;

/* False after reporting that the inputs differ in shape or coordinates. Those of one element each make one
 * row. */
bool align_shapes(const export_job *job);

/* False if a loss or a fault ended it. */
bool run_stream(const stream *s);

/* The index-th element of the slab for an input, or NULL if it is lost or missing. */
static inline const uint8_t *element_at(const batch *b, size_t input, size_t index) {
    const uint8_t *lost = b->slab->lost[input], *values = b->slab->values[input];
    const uint8_t *missing = b->slab->missing[input];
    if ((lost && lost[index]) || (missing && missing[index]) || b->inputs[input].is_refused) return NULL;
    return values + index * b->stream->inputs[input].type->size;
}

/* How many elements of the first input in a row, from `index` and up to `most`, are neither lost nor missing.
 */
static inline size_t count_present(const batch *b, size_t index, size_t most) {
    const uint8_t *flags[] = {b->slab->lost[0], b->slab->missing[0]};
    for (size_t f = 0; f < 2; f++) {
        if (!flags[f]) continue;
        size_t count = 0;
        for (uint64_t eight; count + sizeof eight <= most; count += sizeof eight) {
            memcpy(&eight, flags[f] + index + count, sizeof eight);
            if (eight) break;
        }
        while (count < most && !flags[f][index + count]) count++;
        most = count;
    }
    return most;
}

/* Record that an element proved unreadable, for the cause in b->printer.error. */
static inline void lose_element(batch *b, size_t input, size_t index) {
    hold_loss(&b->inputs[input].losses, b->slab->first + index, &b->printer.error);
}

/* Append the value at `offset` in an element. If it is lost or missing, append nothing and return false. */
static inline bool append_value(batch *b, size_t input, size_t index, const h5q_json_plan *plan,
                                size_t offset) {
    const uint8_t *element = element_at(b, input, index);
    if (!element) return false;
    size_t start = b->printer.out->size;
    b->printer.array = b->stream->inputs[input].view->source;
    if (h5q_append_json_value(&b->printer, plan, element + offset)) return true;
    b->printer.out->size = start;
    lose_element(b, input, index);
    return false;
}

#endif
