#include "toolkit/check/inspect.h"

#include "core/base/checksum.h"
#include "core/model/walk.h"
#include "toolkit/text/fault_text.h"

#include <inttypes.h>

typedef struct {
    h5q_findings *findings;
    h5q_map visited; /* addresses */
    h5q_map told;    /* the faults of the present object, which both listing and verifying may meet */
    uint64_t listed; /* losses of the present array */
    /* For each severity, the losses past those that are listed. */
    struct {
        uint64_t count;
        h5q_loss sum;
    } unlisted[H5Q_FINDING_UNCHECKED + 1];
    h5q_error failure; /* kept apart from the findings' own, which other threads may set */
} inspector;

/* If a file that the input names is missing or is not HDF5, the input has lost those values. */
static h5q_finding_severity severity_of_fault(const h5q_error *cause) {
    return cause->code == H5Q_NOT_FOUND || cause->code == H5Q_NOT_HDF5 ? H5Q_FINDING_ERROR
                                                                       : h5q_severity_of(cause);
}

static void tell_fault(inspector *in, h5q_subject at, const h5q_error *cause) {
    if (cause->offset == H5Q_NO_ADDRESS ||
        h5q_map_add(&in->told, cause->offset, h5q_lookup3(cause->what, strlen(cause->what)), &in->failure))
        h5q_add_cause(in->findings, severity_of_fault(cause), at, cause);
}

static void tell_or_count(inspector *in, h5q_finding_severity level, const h5q_loss *loss) {
    if (in->listed++ < LOSSES_LISTED) {
        h5q_add_finding(in->findings, level, in->findings->present, loss);
        return;
    }
    h5q_loss *sum = &in->unlisted[level].sum;
    if (!in->unlisted[level].count++) {
        *sum = *loss;
        return;
    }
    sum->count += loss->count;
    memcpy(sum->last, loss->last, sizeof sum->last);
}

static void tell_unlisted(inspector *in) {
    for (h5q_finding_severity level = H5Q_FINDING_WARNING; level <= H5Q_FINDING_UNCHECKED; level++) {
        uint64_t count = in->unlisted[level].count;
        h5q_loss *sum = &in->unlisted[level].sum;
        if (count > 1) h5q_explain(&sum->cause, "%" PRIu64 " more findings, of which the first", count);
        if (count) h5q_add_finding(in->findings, level, in->findings->present, sum);
        in->unlisted[level].count = 0;
    }
    in->listed = 0;
}

static bool on_fault(void *context, const h5q_loss *loss) {
    inspector *in = context;
    if (loss->count)
        tell_or_count(in, severity_of_fault(&loss->cause), loss);
    else
        tell_fault(in, in->findings->present, &loss->cause);
    return h5q_advance(&in->findings->progress, 0, &in->failure);
}

static bool on_dangle(void *context, const h5q_loss *loss) {
    tell_or_count(context, H5Q_FINDING_WARNING, loss);
    return true;
}

static bool on_advance(void *context, uint64_t stored_bytes) {
    inspector *in = context;
    return h5q_advance(&in->findings->progress, stored_bytes, &in->failure);
}

static void verify(inspector *in, const h5q_object *object, const char *path, const char *attribute) {
    const h5q_shape *shape = h5q_describe(object)->shape;
    in->findings->present = (h5q_subject){path, attribute, shape ? shape->rank : 0};
    h5q_verifier verifier = {sizeof verifier, in, on_fault, on_dangle, on_advance};
    h5q_error error;
    h5q_status status = h5q_verify(object, &verifier, &error);
    tell_unlisted(in);
    if (status != H5Q_OK && status != H5Q_STOPPED) tell_fault(in, in->findings->present, &error);
}

static void inspect_attributes(inspector *in, const h5q_object *owner, const char *path) {
    h5q_error error;
    in->findings->present = (h5q_subject){.path = path};
    h5q_list *list = h5q_list_attributes(owner, H5Q_BY_NAME, &error);
    if (!list) tell_fault(in, (h5q_subject){.path = path}, &error);
    for (size_t i = 0; list && h5q_list_loss(list, i); i++)
        tell_fault(in, (h5q_subject){.path = path}, h5q_list_loss(list, i));
    for (size_t i = 0; list && i < h5q_list_count(list); i++) {
        const char *name = h5q_list_entry(list, i)->name;
        in->findings->present = (h5q_subject){path, name, 0};
        h5q_object *attribute = h5q_list_open(list, i, &error);
        if (attribute)
            verify(in, attribute, path, name);
        else
            h5q_add_cause(in->findings, severity_of_fault(&error), in->findings->present, &error);
        h5q_close_object(attribute);
    }
    h5q_close_list(list);
}

/* Damage on a link's way is only a warning: it is in another file, or the walk will meet it by itself. */
static void inspect_link(inspector *in, const h5q_visit *visit) {
    h5q_error error;
    h5q_object *target = h5q_list_open(visit->siblings, visit->index, &error);
    if (!target) {
        h5q_explain(&error, "the link cannot be followed");
        h5q_add_cause(in->findings, error.code == H5Q_NOMEM ? H5Q_FINDING_UNCHECKED : H5Q_FINDING_WARNING,
                      (h5q_subject){.path = visit->path}, &error);
    }
    h5q_close_object(target);
}

/* The format forbids a slash in a name, but some writers store what they are given. */
static void inspect_name(inspector *in, const h5q_visit *visit) {
    if (!strchr(visit->name, '/')) return;
    h5q_error flaw;
    h5q_set_error(
        h5q_clear(&flaw), H5Q_CORRUPT, H5Q_NO_ADDRESS,
        "the name \"%s\" has a slash, so libhdf5 cannot open it; here, put a backslash before the slash",
        visit->name);
    h5q_add_cause(in->findings, H5Q_FINDING_WARNING, (h5q_subject){.path = visit->path}, &flaw);
}

static h5q_walk_choice enter(void *context, const h5q_visit *visit) {
    inspector *in = context;
    h5q_findings *f = in->findings;
    if (!h5q_advance(&f->progress, 0, &in->failure) || !h5q_ok(&in->failure) || !h5q_ok(&f->failure))
        return H5Q_WALK_STOP;
    if (h5q_is_excluded(f, visit->escaped_path)) return H5Q_WALK_PAST;
    if (visit->link) inspect_name(in, visit);
    if (!visit->object) inspect_link(in, visit);
    if (!visit->object || !h5q_map_add(&in->visited, 0, h5q_describe(visit->object)->address, &in->failure))
        return H5Q_WALK_PAST;
    h5q_map_free(&in->told);
    size_t before = f->list.count;
    verify(in, visit->object, visit->path, NULL);
    if (f->list.count != before)
        h5q_map_add(&f->faulty, 0, h5q_describe(visit->object)->address, &in->failure);
    inspect_attributes(in, visit->object, visit->path);
    in->findings->present = (h5q_subject){0};

    return H5Q_WALK_INTO;
}

static void on_lost_object(void *context, const char *path, const h5q_error *error) {
    inspector *in = context;
    if (!h5q_is_excluded(in->findings, path)) tell_fault(in, (h5q_subject){.path = path}, error);
}

void h5q_inspect_file(h5q_file *file, h5q_findings *f) {
    h5q_error error;
    h5q_object *root = h5q_open_object(file, "/", &error);
    inspector in = {.findings = f};
    if (root)
        h5q_walk(&(h5q_walker){.enter = enter,
                               .fault = on_lost_object,
                               .context = &in,
                               .order = H5Q_BY_NAME,
                               .needs = H5Q_NEEDS_ATTRIBUTES | H5Q_NEEDS_VALUES},
                 root, "/");
    else
        on_lost_object(&in, "/", &error);
    h5q_close_object(root);
    h5q_map_free(&in.visited);
    h5q_map_free(&in.told);
    if (!h5q_ok(&in.failure)) f->failure = in.failure;
}
