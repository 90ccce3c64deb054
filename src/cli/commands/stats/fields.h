/* --fields: which members of a compound, or columns of a table, to sum up. */
#ifndef H5Q_CLI_COMMANDS_STATS_FIELDS_H
#define H5Q_CLI_COMMANDS_STATS_FIELDS_H

#include "cli/report/report.h"
#include "core/base/memory.h"
#include "toolkit/decode/view.h"

/* Find the fields of `start` that `list` names, and add them to `chosen`, an empty vector that the caller
 * frees. False after complaining. */
bool choose_summed_fields(const char *list, const data_view *start, const reporter *r, h5q_vector *chosen);
/* Whether a column, or a member such as "position.x", is chosen or lies inside one that is. */
bool is_chosen_field(const h5q_vector *chosen, const char *name);

#endif
