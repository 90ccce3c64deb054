#include "cli/commands/check/inspect.h"

#include "cli/report/progress.h"
#include "cli/text/memory.h"
#include "core/base/checksum.h"
#include "core/base/map.h"
#include "core/model/walk.h"

#include <inttypes.h>

typedef struct {
    findings *findings;
    h5q_map visited; /* addresses */
    h5q_map told;    /* the faults of the present object, which both listing and verifying may meet */
    uint64_t listed;
    struct {
        uint64_t places;
        h5q_loss sum;
    } unlisted[OBSTACLE + 1];
} inspector;

/* True the first time. */
static bool remember(h5q_map *map, uint64_t major, uint64_t minor) {
    if (h5q_map_get(map, major, minor)) return false;
    h5q_error error;
    if (!h5q_map_put(map, major, minor, 1, h5q_clear(&error))) out_of_memory();
    return true;
}

/* A file that the input names and that is gone or foreign leaves it without its values. */
static severity severity_of_fault(const h5q_error *cause) {
    return cause->code == H5Q_NOT_FOUND || cause->code == H5Q_NOT_HDF5 ? DAMAGE : severity_of(cause);
}

static void tell_fault(inspector *in, place at, const h5q_error *cause) {
    if (cause->offset == H5Q_NO_ADDRESS ||
        remember(&in->told, cause->offset, h5q_lookup3(cause->what, strlen(cause->what))))
        add_cause(in->findings, severity_of_fault(cause), at, cause);
}

static void tell_or_count(inspector *in, severity level, const h5q_loss *loss) {
    if (in->listed++ < LOSSES_LISTED) {
        add_finding(in->findings, level, in->findings->present, loss);
        return;
    }
    h5q_loss *sum = &in->unlisted[level].sum;
    if (!in->unlisted[level].places++) {
        *sum = *loss;
        return;
    }
    sum->count += loss->count;
    memcpy(sum->last, loss->last, sizeof sum->last);
}

static void tell_unlisted(inspector *in) {
    for (severity level = WARNING; level <= OBSTACLE; level++) {
        uint64_t places = in->unlisted[level].places;
        h5q_loss *sum = &in->unlisted[level].sum;
        if (places > 1) h5q_explain(&sum->cause, "%" PRIu64 " more findings, of which the first", places);
        if (places) add_finding(in->findings, level, in->findings->present, sum);
        in->unlisted[level].places = 0;
    }
    in->listed = 0;
}

static bool on_fault(void *context, const h5q_loss *loss) {
    inspector *in = context;
    if (loss->count)
        tell_or_count(in, severity_of_fault(&loss->cause), loss);
    else
        tell_fault(in, in->findings->present, &loss->cause);
    return !in->findings->out->failure;
}

static bool on_dangle(void *context, const h5q_loss *loss) {
    tell_or_count(context, WARNING, loss);
    return true;
}

static bool on_advance(void *context, uint64_t stored_bytes) {
    (void)context;
    advance_progress(stored_bytes);
    return true;
}

static void verify(inspector *in, const h5q_object *object, const char *path, const char *attribute) {
    const h5q_shape *shape = h5q_describe(object)->shape;
    in->findings->present = (place){path, attribute, shape ? shape->rank : 0};
    h5q_verifier verifier = {sizeof verifier, in, on_fault, on_dangle, on_advance};
    h5q_error error;
    h5q_status status = h5q_verify(object, &verifier, &error);
    tell_unlisted(in);
    if (status != H5Q_OK && status != H5Q_STOPPED) tell_fault(in, in->findings->present, &error);
}

static void inspect_attributes(inspector *in, const h5q_object *owner, const char *path) {
    h5q_error error;
    in->findings->present = (place){.path = path};
    h5q_list *list = h5q_list_attributes(owner, H5Q_BY_NAME, &error);
    if (!list) tell_fault(in, (place){.path = path}, &error);
    for (size_t i = 0; list && h5q_list_loss(list, i); i++)
        tell_fault(in, (place){.path = path}, h5q_list_loss(list, i));
    for (size_t i = 0; list && i < h5q_list_count(list); i++) {
        const char *name = h5q_list_entry(list, i)->name;
        in->findings->present = (place){path, name, 0};
        h5q_object *attribute = h5q_list_open(list, i, &error);
        if (attribute)
            verify(in, attribute, path, name);
        else
            add_cause(in->findings, severity_of_fault(&error), in->findings->present, &error);
        h5q_close_object(attribute);
    }
    h5q_close_list(list);
}

/* Damage on the way is a warning here, as it is either another file's or met again by its own path. */
static void inspect_link(inspector *in, const h5q_visit *visit) {
    h5q_error error;
    h5q_object *target = h5q_list_open(visit->siblings, visit->index, &error);
    if (!target) {
        h5q_explain(&error, "the link cannot be followed");
        add_cause(in->findings, error.code == H5Q_NOMEM ? OBSTACLE : WARNING, (place){.path = visit->path},
                  &error);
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
    add_cause(in->findings, WARNING, (place){.path = visit->path}, &flaw);
}

static h5q_walk_choice enter(void *context, const h5q_visit *visit) {
    inspector *in = context;
    if (in->findings->out->failure) return H5Q_WALK_STOP;
    if (visit->link) inspect_name(in, visit);
    if (!visit->object) inspect_link(in, visit);
    if (!visit->object || !remember(&in->visited, 0, h5q_describe(visit->object)->address))
        return H5Q_WALK_PAST;
    h5q_map_free(&in->told);
    findings *f = in->findings;
    uint64_t before = count_findings(f);
    verify(in, visit->object, visit->path, NULL);
    if (count_findings(f) != before) remember(&f->faulty, 0, h5q_describe(visit->object)->address);
    inspect_attributes(in, visit->object, visit->path);
    in->findings->present = (place){0};
    advance_progress(0);
    return H5Q_WALK_INTO;
}

static void on_lost_object(void *context, const char *path, const h5q_error *error) {
    tell_fault(context, (place){.path = path}, error);
}

void inspect_file(h5q_file *file, findings *f) {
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
}
