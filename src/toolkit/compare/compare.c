/* The public calls: an observer of the engine that keeps all that it is told. */
#include "core/base/arena.h"
#include "core/base/url.h"
#include "core/model/object.h"
#include "core/model/options.h"
#include "core/read/editing.h"
#include "core/type/packed_time.h"
#include "toolkit/compare/engine.h"
#include "toolkit/compare/report.h"
#include "toolkit/text/fault_text.h"
#include "toolkit/text/printable.h"
#include "toolkit/text/suggestion.h"

#include <errno.h>
#include <stdlib.h>

typedef struct {
    h5q_comparison result; /* first, so that the caller's pointer is this one */
    h5q_compare_job job;
    h5q_file *files[2];     /* at hand, for h5q_compare_files */
    const char *names[2];   /* of those files */
    h5q_arena arena;        /* all that the differences point to */
    h5q_vector differences; /* of pointers to kept_difference, each on the heap */
    h5q_vector unreadable;  /* of pointers to h5q_unreadable */
    h5q_textbuf text, json, messages;
    h5q_json writer;
    bool is_interrupted; /* h5q_stop_requests has ended the opening of a file */
} collector;

/* The arena does not align for the long doubles in these. */
typedef struct {
    h5q_difference difference;
    h5q_shape shapes[2];
    h5q_mismatch mismatches[]; /* the first ones, and then the largest */
} kept_difference;

/* ---- Keeping what the engine tells ---- */

static void *keep_bytes(collector *c, const void *bytes, size_t size) {
    return bytes ? h5q_arena_copy(&c->arena, bytes, size, &c->job.error) : NULL;
}

static char *keep_string(collector *c, const char *string) {
    return string ? keep_bytes(c, string, strlen(string)) : NULL;
}

static bool keep_difference(void *context, const h5q_difference *given) {
    collector *c = context;
    h5q_append_difference(&c->text, false, given);
    h5q_write_difference(&c->writer, given);
    size_t mismatch_count = given->first_count + (given->largest != NULL);
    kept_difference *kept = h5q_alloc(sizeof *kept + mismatch_count * sizeof(h5q_mismatch), &c->job.error);
    if (!kept || !h5q_vector_add(&c->differences, &kept, sizeof(void *), &c->job.error)) {
        free(kept);
        return false;
    }
    h5q_difference *d = &kept->difference;
    *d = *given;
    d->name_in_folder = keep_string(c, d->name_in_folder);
    d->attribute = keep_string(c, d->attribute);
    d->member = keep_string(c, d->member);
    for (int side = 0; side < 2; side++) {
        d->files[side] = keep_string(c, d->files[side]);
        d->paths[side] = keep_string(c, d->paths[side]);
        d->sides[side] = keep_string(c, d->sides[side]);
        if (!d->shapes[side]) continue;
        h5q_shape *shape = &kept->shapes[side];
        *shape = *d->shapes[side];
        shape->dims = keep_bytes(c, shape->dims, shape->rank * sizeof *shape->dims);
        shape->max_dims = keep_bytes(c, shape->max_dims, shape->rank * sizeof *shape->max_dims);
        d->shapes[side] = shape;
    }
    for (size_t i = 0; i < mismatch_count; i++) {
        h5q_mismatch *m = &kept->mismatches[i];
        *m = i < given->first_count ? given->first[i] : *given->largest;
        m->index = keep_bytes(c, m->index, kept->shapes[0].rank * sizeof *m->index);
        m->within = keep_string(c, m->within);
        for (int side = 0; side < 2; side++)
            m->values[side].bytes = keep_bytes(c, m->values[side].bytes, m->values[side].length);
    }
    if (d->first) d->first = kept->mismatches;
    if (d->largest) d->largest = &kept->mismatches[d->first_count];
    return true;
}

static void keep_fault(void *context, int side, const char *path, const h5q_error *cause) {
    collector *c = context;
    h5q_unreadable *u = h5q_arena_alloc(&c->arena, sizeof *u, &c->job.error);
    if (!u) return;
    *u = (h5q_unreadable){side == NEITHER_SIDE ? NULL : c->names[side], keep_string(c, path), *cause};
    h5q_vector_add(&c->unreadable, &u, sizeof(void *), &c->job.error);

    h5q_textbuf line = {0};
    if (u->file) h5q_text_printf(&line, "%s: ", u->file);
    if (path) h5q_text_printf(&line, "%s: ", path);
    h5q_append_cause(&line, cause);
    h5q_append_printable(&c->messages, h5q_text_string(&line));
    h5q_text_char(&c->messages, '\n');
    h5q_text_is_whole(&line, &c->job.error);
    h5q_text_free(&line);
}

static void keep_warning(void *context, const char *warning) {
    h5q_text_printf(&((collector *)context)->messages, "warning: %s\n", warning);
}

static h5q_object *open_side(void *context, int side, const char *name, const char *path) {
    collector *c = context;
    char *shown = keep_string(c, name);
    if (shown) h5q_hide_secrets(shown);
    c->names[side] = shown;
    h5q_error error;
    /* Opening the second file would start new requests after the user has ended those of the first. */
    c->files[side] = NULL;
    if (c->is_interrupted) return NULL;
    h5q_file *file = c->files[side] = h5q_open(name, c->job.options.open, &error);
    h5q_object *object = file ? h5q_open_object(file, path, &error) : NULL;
    if (file && error.code == H5Q_NOT_FOUND) h5q_suggest_path(file, path, &error);
    c->is_interrupted = !object && error.system_error == EINTR;
    if (!object) keep_fault(c, side, file ? path : NULL, &error);
    return object;
}

static void close_side(void *context, int side, h5q_object *object) {
    h5q_close_object(object);
    h5q_close(((collector *)context)->files[side]);
}

/* ---- The calls ---- */

static collector *new_collector(const h5q_compare_options *options, h5q_error *err) {
    h5q_compare_options full;
    if (!h5q_copy_sized(options, &full, sizeof full, err)) return NULL;
    collector *c = h5q_alloc_zeroed(1, sizeof *c, err);
    if (!c) return NULL;
    c->job.options = full;
    c->job.observer = (h5q_compare_observer){.context = c,
                                             .open = open_side,
                                             .close = close_side,
                                             .differ = keep_difference,
                                             .fault = keep_fault,
                                             .warn = keep_warning};
    c->arena.budget = UINT64_MAX;
    c->writer.out = &c->json;
    return c;
}

/* Takes over the collector. */
static h5q_comparison *conclude(collector *c, h5q_error *err) {
    const h5q_compare_job *job = &c->job;
    h5q_end_differences(&c->writer, !job->is_incomplete);
    c->result = (h5q_comparison){.equal = !job->is_incomplete && !job->difference_count,
                                 .complete = !job->is_incomplete,
                                 .differences = c->differences.items,
                                 .difference_count = c->differences.count,
                                 .unreadable = c->unreadable.items,
                                 .unreadable_count = c->unreadable.count,
                                 .text = h5q_text_string(&c->text),
                                 .json = h5q_text_string(&c->json),
                                 .messages = h5q_text_string(&c->messages)};
    if (!h5q_ok(&job->error)) {
        *err = job->error;
    } else if (!job->has_begun) {
        const h5q_unreadable *first = c->result.unreadable[0];
        *err = first->cause;
        if (first->path) h5q_explain(err, "%s", first->path);
        if (first->file) h5q_explain(err, "%s", first->file);
    } else if (h5q_text_is_whole(&c->text, err) && h5q_text_is_whole(&c->json, err) &&
               h5q_text_is_whole(&c->messages, err)) {
        return &c->result;
    }
    h5q_free_comparison(&c->result);
    return NULL;
}

h5q_comparison *h5q_compare_files(const char *a, const char *b, const h5q_compare_options *options,
                                  h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    collector *c = new_collector(options, err);
    if (!c) return NULL;
    h5q_compare_names(&c->job, (const char *[]){a, b});
    return conclude(c, err);
}

h5q_comparison *h5q_compare_objects(const h5q_object *a, const h5q_object *b,
                                    const h5q_compare_options *options, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    if (a->array.derivation || b->array.derivation) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                      "only stored values can be compared, not decoded ones");
        return NULL;
    }
    collector *c = new_collector(options, err);
    if (!c) return NULL;
    h5q_object *starts[2] = {(h5q_object *)a, (h5q_object *)b}, *own[2] = {NULL, NULL};
    for (int side = 0; side < 2 && h5q_ok(&c->job.error); side++) {
        const h5q_info *info = h5q_describe(starts[side]);
        const char *name = h5q_describe_file(info->file)->name;
        if (!*name) name = side ? "B" : "A";
        c->job.files[side] = c->names[side] = keep_string(c, name);
        /* The engine may give PyTables' times another type, which the caller's handle must not get. */
        if (c->names[side] && info->kind == H5Q_DATASET && h5q_holds_long_time(info->type))
            starts[side] = own[side] = h5q_open_address(info->file, info->address, &c->job.error);
    }
    h5q_reading turns[2];
    if (h5q_ok(&c->job.error) && h5q_hold_still(a->array.space, &turns[0], &c->job.error)) {
        if (h5q_hold_still(b->array.space, &turns[1], &c->job.error)) {
            h5q_compare_trees(&c->job, starts);
            h5q_end_reading(&turns[1]);
        }
        h5q_end_reading(&turns[0]);
    }
    for (int side = 0; side < 2; side++) h5q_close_object(own[side]);
    return conclude(c, err);
}

void h5q_free_comparison(h5q_comparison *comparison) {
    collector *c = (collector *)comparison;
    if (!c) return;
    for (size_t i = 0; i < c->differences.count; i++) free(((void **)c->differences.items)[i]);
    h5q_vector_free(&c->differences);
    h5q_vector_free(&c->unreadable);
    h5q_arena_free(&c->arena);
    h5q_text_free(&c->text);
    h5q_text_free(&c->json);
    h5q_text_free(&c->messages);
    free(c);
}
