#include "core/base/damage.h"

#include <inttypes.h>
#include <string.h>

enum { CAUSES_LISTED = 10 };

/* All entries of one lost block fail with the same error, which is recorded once. */
static bool repeats_last(const h5q_damage *damage, const h5q_error *cause) {
    if (!damage->causes.count) return false;
    const h5q_error *last = (const h5q_error *)damage->causes.items + damage->causes.count - 1;
    return last->offset == cause->offset && strcmp(last->what, cause->what) == 0;
}

bool h5q_step_over(h5q_damage *damage, h5q_error *err) {
    if (!damage || err->code == H5Q_NOMEM || err->code == H5Q_STOPPED) return false;
    h5q_error cause = *err;
    h5q_clear(err);
    if (repeats_last(damage, &cause)) return true;
    if (damage->causes.count <= CAUSES_LISTED && !h5q_vector_push(&damage->causes, sizeof cause, err))
        return false;
    h5q_error *last = (h5q_error *)damage->causes.items + damage->causes.count - 1;
    if (++damage->total <= CAUSES_LISTED + 1)
        *last = cause;
    else
        h5q_set_error(h5q_clear(last), cause.code, H5Q_NO_ADDRESS, "%" PRIu64 " more faults",
                      damage->total - CAUSES_LISTED);
    return true;
}

const h5q_error *h5q_damage_cause(const h5q_damage *damage, size_t index) {
    return index < damage->causes.count ? (const h5q_error *)damage->causes.items + index : NULL;
}

void h5q_damage_free(h5q_damage *damage) {
    h5q_vector_free(&damage->causes);
    damage->total = 0;
}
