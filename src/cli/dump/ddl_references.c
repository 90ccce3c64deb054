/* References as DDL. An array of them is a list of their targets, each with its own block. */
#include "cli/dump/ddl.h"

#include <inttypes.h>

/* Datasets of references to datasets of references: each level multiplies the output. */
enum { DEEPEST_TRAIL = 16 };

static const char *const keywords[] = {
    [H5Q_GROUP] = "GROUP", [H5Q_DATASET] = "DATASET", [H5Q_DATATYPE] = "DATATYPE"};

typedef struct {
    ddl *ddl;
    const h5q_object *array;
    loss_log *log;
    h5q_heap *heap;
} reference_job;

static void append_target_name(const ddl *d, const h5q_reference *reference, const h5q_object *target,
                               text *out) {
    const h5q_info *info = h5q_describe(target);
    text_add(out, reference->file ? reference->file : h5q_describe_file(info->file)->name);
    append_path(info->link_count > 1 ? d->targets : d->paths, info->file, info->address, out);
    if (reference->attribute) text_printf(out, "/%s", reference->attribute);
}

bool ddl_nested_reference(void *context, printer *p, const h5q_reference *reference) {
    if (reference->address == H5Q_NO_ADDRESS) {
        text_add(p->out, "NULL");
        return true;
    }
    h5q_object *target = h5q_open_reference(p->array, reference, &p->error);
    if (!target) return false;
    text_add(p->out, reference->attribute ? "ATTRIBUTE" : keywords[h5q_describe(target)->kind]);
    if (!reference->region && !reference->attribute) text_printf(p->out, " %" PRIu64, reference->address);
    text_add(p->out, " \"");
    append_target_name(context, reference, target, p->out);
    text_char(p->out, '"');
    h5q_close_object(target);
    return true;
}

static bool may_follow(const ddl *d, const h5q_info *target) {
    unsigned depth = 0;
    for (const trail *t = d->trail; t; t = t->outer, depth++)
        if (t->array->file == target->file && t->array->address == target->address &&
            t->array->kind == target->kind)
            return false;
    return depth < DEEPEST_TRAIL;
}

static void print_attribute_target(ddl *d, const h5q_object *owner, const char *name) {
    h5q_object *attribute = h5q_open_attribute(owner, name, NULL);
    ddl_open(d);
    if (attribute)
        ddl_type_and_shape(d, attribute);
    else
        ddl_line(d, "NULL");
    ddl_close(d);
    h5q_close_object(attribute);
}

static void print_target(ddl *d, const h5q_reference *reference, const h5q_object *target) {
    const h5q_info *info = h5q_describe(target);
    text name = {0};
    append_target_name(d, reference, target, &name);
    ddl_named(d, reference->attribute ? "ATTRIBUTE" : keywords[info->kind], text_string(&name));
    if (reference->attribute) {
        print_attribute_target(d, target, reference->attribute);
    } else if (info->kind == H5Q_DATASET && reference->region) {
        ddl_region(d, reference->region);
        ddl_type_and_shape(d, target);
        ddl_close(d);
    } else if (info->kind == H5Q_DATASET && may_follow(d, info)) {
        d->indent += INDENT_STEP;
        ddl_data(d, target, NULL, name.data);
        d->indent -= INDENT_STEP;
    }
    text_free(&name);
}

static void print_reference(const reference_job *job, const void *element) {
    h5q_error error;
    const h5q_reference *reference =
        h5q_fetch_reference(job->heap, job->array, h5q_describe(job->array)->type, element, &error);
    h5q_object *target = reference ? h5q_open_reference(job->array, reference, &error) : NULL;
    if (target)
        print_target(job->ddl, reference, target);
    else if (reference && reference->address == H5Q_NO_ADDRESS)
        ddl_line(job->ddl, "NULL");
    else
        report_error(job->ddl->reporter, job->log->path, &error);
    h5q_close_object(target);
}

static bool print_slab(void *context, const h5q_slab *slab) {
    const reference_job *job = context;
    size_t size = h5q_describe(job->array)->type->size;
    for (size_t i = 0; i < slab->count && output_poll(job->ddl->out); i++)
        if (!slab->lost[0] || !slab->lost[0][i])
            print_reference(job, (const uint8_t *)slab->values[0] + i * size);
    return !job->ddl->out->failure;
}

static bool pass_loss(void *context, const h5q_loss *loss) {
    log_loss(((const reference_job *)context)->log, loss);
    return true;
}

void ddl_references(ddl *d, const h5q_object *array, const h5q_range *selection, loss_log *log) {
    reference_job job = {d, array, log, d->heap};
    trail here = {h5q_describe(array), d->trail};
    d->trail = &here;
    d->indent += INDENT_STEP;
    h5q_error error;
    h5q_status status =
        h5q_scan(&array, 1, selection,
                 &(h5q_consumer){sizeof(h5q_consumer), &job, NULL, print_slab, pass_loss}, &error);
    if (status != H5Q_OK && status != H5Q_STOPPED) report_error(d->reporter, log->path, &error);
    d->indent -= INDENT_STEP;
    d->trail = here.outer;
}
