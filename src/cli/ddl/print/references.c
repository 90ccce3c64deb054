/* References as DDL. An array of them is a list of their targets, each with its own block. */
#include "cli/ddl/print/early_targets.h"
#include "cli/ddl/regions.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"

#include <inttypes.h>

/* References may lead to datasets of further references. The depth is limited, as each level multiplies the
 * output. */
enum { LONGEST_CHAIN = 16 };

typedef struct {
    ddl *ddl;
    const h5q_object *array;
    loss_log *log;
    uint64_t ordinal; /* of the reference that is being printed */
    uint64_t dangling;
    early_targets early; /* the targets of the present slab */
} reference_job;

/* The reference's target, and the name that it is printed with. */
typedef struct {
    const h5q_reference *reference;
    const h5q_object *object;
    const char *name;
    size_t column; /* where the line stands after the name */
} target;

bool ddl_nested_reference(void *context, printer *p, h5q_reference_form form,
                          const h5q_reference *reference) {
    const ddl *d = context;
    if (reference->file && !has_turn(d->ahead)) return true;
    return print_nested_reference(d->settings, p, form, reference);
}

static bool may_follow(const ddl *d, const h5q_info *array) {
    unsigned depth = 0;
    for (const reference_chain *t = d->chain; t; t = t->outer, depth++)
        if (t->array->file == array->file && t->array->address == array->address &&
            t->array->kind == array->kind)
            return false;
    return depth < LONGEST_CHAIN;
}

/* h5dump lays the brace out as if it were a value: it may wrap, and otherwise follows a separating space
 * unless it is the first. After an attribute it ignores -w. */
static void open_target(ddl *d, const target *t, const char *brace, bool is_first) {
    if (t->column + INDENT_STEP + strlen(brace) + 1 >
        (t->reference->attribute ? USUAL_WIDTH : d->settings->width))
        ddl_line(d, "");
    else if (!is_first)
        ddl_add(d, " ");
    ddl_add(d, brace);
    d->indent += INDENT_STEP;
}

static void print_attribute_target(ddl *d, const target *t) {
    h5q_object *attribute = h5q_open_attribute(t->object, t->reference->attribute, NULL);
    open_target(d, t, " {", true);
    if (attribute)
        ddl_target_type_and_shape(d, attribute);
    else
        ddl_line(d, "NULL");
    if (attribute && d->settings->shows_region_values && may_follow(d, h5q_describe(attribute)))
        ddl_data(d, attribute, NULL, t->name);
    ddl_close(d);
    h5q_close_object(attribute);
}

static bool check_rank(const ddl *d, const target *t) {
    if (t->reference->region->rank == h5q_describe(t->object)->shape->rank) return true;
    h5q_error error = {0};
    h5q_set_error(&error, H5Q_CORRUPT, H5Q_NO_ADDRESS, "a region has another rank than its dataset");
    report_error(d->reporter, t->name, &error);
    return false;
}

/* Each point or block starts a line. */
static void print_region_values(ddl *d, const target *t) {
    const h5q_region *region = t->reference->region;
    h5q_range ranges[H5Q_MAX_RANK];
    loss_log log = {.reporter = d->reporter, .path = t->name, .rank = region->rank};
    value_job job = {.array = t->object,
                     .selection = ranges,
                     .indent = d->indent,
                     .width = (unsigned)h5q_max(value_width(d->settings), INDENT_STEP) - INDENT_STEP,
                     .is_deeper = true};
    ddl_line(d, "DATA {");
    bool may_go_on = check_rank(d, t);
    for (uint64_t i = 0, count = region_item_count(region); i < count && may_go_on; i++) {
        if (i && !d->settings->binary) h5q_text_char(&ddl_value_stream(d, t->object)->buffer, ',');
        region_item(region, i, ranges);
        may_go_on = ddl_values(d, job, &log);
    }
    ddl_line(d, "}");
    close_loss_log(&log);
}

static void print_region_target(ddl *d, const target *t, bool is_first) {
    const h5q_region *region = t->reference->region;
    if (!region_item_count(region)) return;
    open_target(d, t, region->kind == H5Q_REGION_POINTS ? "{" : " {", is_first);
    ddl_region(d, region);
    ddl_target_type_and_shape(d, t->object);
    if (d->settings->shows_region_values) print_region_values(d, t);
    ddl_close(d);
}

static void print_object_target(ddl *d, const target *t, bool is_old_spelling) {
    const h5q_info *info = h5q_describe(t->object);
    d->indent += INDENT_STEP;
    if (info->kind == H5Q_DATASET && may_follow(d, info))
        ddl_data(d, t->object, NULL, t->name);
    else if (is_old_spelling)
        ddl_empty_data(d);
    d->indent -= INDENT_STEP;
}

static void print_target(const reference_job *job, const h5q_reference *reference, const h5q_object *object) {
    ddl *d = job->ddl;
    const h5q_info *info = h5q_describe(object);
    h5q_reference_form form = h5q_describe(job->array)->type->reference_form;
    bool is_old_spelling = d->settings->spelling->has_old_references && form != H5Q_ANY_REF;
    h5q_textbuf name = {0};
    if (!is_old_spelling) append_file_name(&name, reference, info->file);
    append_target_path(&name, d->settings, reference, object);
    const char *keyword = target_keyword(reference, object);
    target t = {reference, object, h5q_text_string(&name),
                d->indent + strlen(keyword) + strlen(" \"\"") + name.size};
    ddl_line(d, keyword);
    if (is_old_spelling && form == H5Q_OLD_OBJECT_REF)
        h5q_text_printf(ddl_text(d), " %" PRIu64, info->address);
    ddl_add(d, " ");
    ddl_quoted(d, t.name);
    if (reference->attribute) {
        print_attribute_target(d, &t);
    } else if (info->kind == H5Q_DATASET && reference->region) {
        print_region_target(d, &t, job->ordinal == 0);
    } else {
        print_object_target(d, &t, is_old_spelling);
    }
    h5q_text_free(&name);
}

static void lose_reference(const reference_job *job, const h5q_error *cause) {
    const h5q_shape *shape = h5q_describe(job->array)->shape;
    h5q_loss loss = {.count = 1, .cause = *cause};
    uint64_t ordinal = job->ordinal;
    for (unsigned d = shape->rank; d--; ordinal /= shape->dims[d])
        loss.first[d] = loss.last[d] = ordinal % shape->dims[d];
    log_loss(job->log, &loss);
}

static void print_reference(reference_job *job, h5q_heap *heap, const void *element) {
    const h5q_info *info = h5q_describe(job->array);
    h5q_error error;
    const h5q_reference *reference = h5q_fetch_reference(heap, job->array, info->type, element, &error);
    if (reference && reference->file && !has_turn(job->ddl->ahead)) return;
    if (reference && use_early_target(job->ddl, &job->early, reference->address)) return;
    h5q_object *object = reference ? h5q_open_reference(job->array, reference, &error) : NULL;
    if (object) {
        print_target(job, reference, object);
    } else if (!reference || !is_target_gone(job->ddl->settings, job->array, reference, &error)) {
        lose_reference(job, &error);
    } else if (reference->address == H5Q_NO_ADDRESS) {
        ddl_line(job->ddl, "NULL");
    } else {
        ddl_named(job->ddl, "UNKNOWN",
                  reference->file ? reference->file : h5q_describe_file(info->file)->name);
        job->dangling++;
    }
    h5q_close_object(object);
}

static bool print_target_at(const void *array, ddl *speculative, uint64_t address) {
    h5q_reference reference = {.address = address};
    h5q_object *object = h5q_open_reference(array, &reference, NULL);
    if (!object) return false;
    print_target(&(reference_job){.ddl = speculative, .array = array}, &reference, object);
    h5q_close_object(object);
    return true;
}

/* An old object reference is an address and nothing else, so its target's block is the same in any place.
 * In a virtual dataset, it may be an address in another file. */
static void prepare_slab(reference_job *job, const h5q_slab *slab) {
    const h5q_info *info = h5q_describe(job->array);
    if (info->type->reference_form != H5Q_OLD_OBJECT_REF || info->storage->layout == H5Q_VIRTUAL ||
        !is_worth_printing_early(job->ddl, slab->count))
        return;
    h5q_vector addresses = {0};
    for (size_t i = 0; i < slab->count; i++) {
        if (slab->lost[0] && slab->lost[0][i]) continue;
        const uint8_t *element = (const uint8_t *)slab->values[0] + i * info->type->size;
        const h5q_reference *reference =
            h5q_fetch_reference(job->ddl->heap, job->array, info->type, element, NULL);
        if (reference && reference->address != H5Q_NO_ADDRESS)
            *(uint64_t *)must_push(&addresses, sizeof(uint64_t)) = reference->address;
    }
    print_early_targets(job->ddl, &job->early, &addresses, print_target_at, job->array);
    h5q_vector_free(&addresses);
}

static bool print_slab(void *context, const h5q_slab *slab) {
    reference_job *job = context;
    size_t size = h5q_describe(job->array)->type->size;
    prepare_slab(job, slab);
    for (size_t i = 0; i < slab->count && poll_streams(job->ddl->streams); i++) {
        job->ordinal = slab->first + i;
        if (!slab->lost[0] || !slab->lost[0][i])
            print_reference(job, job->ddl->heap, (const uint8_t *)slab->values[0] + i * size);
    }
    free_early_targets(&job->early);
    return poll_streams(job->ddl->streams);
}

static bool pass_loss(void *context, const h5q_loss *loss) {
    log_loss(((const reference_job *)context)->log, loss);
    return true;
}

static void warn_of_dangling(const reference_job *job) {
    h5q_error warning = {0};
    h5q_set_error(&warning, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "%s: the target of %llu of its references is gone",
                  job->log->path, (unsigned long long)job->dangling);
    report_warning(job->ddl->reporter, &warning);
}

void ddl_references(ddl *d, const h5q_object *array, loss_log *log) {
    if (!has_room_in(d->ahead, array)) return;
    reference_job job = {.ddl = d, .array = array, .log = log};
    reference_chain here = {h5q_describe(array), d->chain};
    d->chain = &here;
    d->indent += INDENT_STEP;
    h5q_error error;
    h5q_consumer consumer = {
        .size = sizeof consumer, .context = &job, .finish = print_slab, .lose = pass_loss};
    h5q_status status = h5q_scan(&array, 1, NULL, &consumer, &error);
    if (status != H5Q_OK && status != H5Q_STOPPED) report_error(d->reporter, log->path, &error);
    if (job.dangling) warn_of_dangling(&job);
    d->indent -= INDENT_STEP;
    d->chain = here.outer;
}
