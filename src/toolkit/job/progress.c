#include "toolkit/job/progress.h"

#include "core/base/checked.h"
#include "core/base/error.h"

bool h5q_advance(h5q_progress *progress, uint64_t bytes, h5q_error *err) {
    if (!progress->tell) return true;
    progress->done += bytes;
    /* A thread does not wait while another is in the callback, since the next call will include its bytes. */
    if (!atomic_exchange(&progress->is_telling, true)) {
        uint64_t done = progress->total ? h5q_min(progress->done, progress->total) : progress->done;
        if (!progress->is_stopped && !progress->tell(progress->context, done, progress->total))
            progress->is_stopped = true;
        progress->is_telling = false;
    }
    return !progress->is_stopped || h5q_fail(err, H5Q_STOPPED, H5Q_NO_ADDRESS, "stopped by the caller");
}
