#include "cli/args/slice.h"

#include "cli/report/report.h"
#include "toolkit/job/slab.h"

bool set_slice(void *settings, const option *o, const char *value) {
    h5q_error error;
    if (h5q_check_slice(value, &error)) return set_string(settings, o, value);
    complain("--%s '%s': %s; a slice looks like 3:20:2,-5: or 0,...", o->name, value, error.what);
    return false;
}

void slice_coordinates(const slice *s, unsigned rank, uint64_t ordinal, uint64_t *coordinates) {
    h5q_axis axes[H5Q_MAX_RANK];
    h5q_slice_axes(s, rank, axes);
    h5q_selected_coordinates(ordinal, axes, rank, coordinates);
    if (s->turn.period)
        coordinates[s->turn.dimension] = h5q_unturned(&s->turn, coordinates[s->turn.dimension]);
}
