/* Muting the warnings of work that may be thrown away or done again. */
#ifndef H5Q_CORE_BASE_MUTING_H
#define H5Q_CORE_BASE_MUTING_H

#include <stdbool.h>

/* From now on the warnings of this thread, and of the tasks that it runs on others, only set `*raised`, until
 * a call with NULL. Returns what to restore. */
bool *h5q_mute_warnings(bool *raised);

/* What a warning on this thread must set, or NULL if it is to be given. */
bool *h5q_muted_warning_flag(void);

#endif
