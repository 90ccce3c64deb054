/* The public walk, which is safe from loops of groups. */
#include "core/base/map.h"
#include "core/model/object.h"
#include "core/model/options.h"
#include "core/model/walk.h"

typedef struct {
    h5q_visitor visitor;
    h5q_map seen; /* the addresses of the objects that were met */
    h5q_error *err;
} group_walk;

/* The inner walk starts at "/", so the rest of each path is relative to the group. */
static const char *relative(const char *path) {
    return path + (path[0] == '/');
}

static h5q_walk_choice enter(void *context, const h5q_visit *inner) {
    group_walk *w = context;
    if (!h5q_ok(w->err)) return H5Q_WALK_STOP;
    h5q_visit visit = *inner;
    if (!visit.link || visit.link->link == H5Q_HARD_LINK) {
        uint64_t address = visit.link ? visit.link->address : visit.object->info.address;
        visit.is_repeat = h5q_map_get(&w->seen, 0, address) != 0;
        if (!visit.is_repeat && !h5q_map_put(&w->seen, 0, address, 1, w->err)) return H5Q_WALK_STOP;
    }
    if (!visit.link) return H5Q_WALK_INTO;

    visit.path = relative(visit.path);
    visit.escaped_path = relative(visit.escaped_path);
    h5q_walk_choice choice = w->visitor.enter(w->visitor.context, &visit);
    if (choice == H5Q_WALK_STOP) h5q_set_error(w->err, H5Q_STOPPED, H5Q_NO_ADDRESS, "the walk was stopped");
    return choice == H5Q_WALK_INTO && visit.is_repeat ? H5Q_WALK_PAST : choice;
}

static void fault(void *context, const char *path, const h5q_error *error) {
    group_walk *w = context;
    if (!h5q_ok(w->err)) return;
    if (w->visitor.fault && error->code != H5Q_NOMEM) {
        w->visitor.fault(w->visitor.context, relative(path), error);
        return;
    }
    *w->err = *error;
    if (path && *relative(path)) h5q_explain(w->err, "%s", relative(path));
}

h5q_status h5q_walk_group(const h5q_object *group, const h5q_visitor *visitor, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    group_walk w = {.err = err};
    if (!h5q_copy_sized(visitor, &w.visitor, sizeof w.visitor, err)) return err->code;
    if (group->info.kind != H5Q_GROUP)
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "only a group has links");
    if (!w.visitor.enter) h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the visitor has no `enter`");
    if (!h5q_ok(err)) return err->code;

    h5q_walker walker = {.enter = enter,
                         .fault = fault,
                         .context = &w,
                         .order = w.visitor.order,
                         .skims_leaves = w.visitor.opens_only_groups};
    h5q_walk(&walker, group, "/");
    h5q_map_free(&w.seen);
    return err->code;
}
