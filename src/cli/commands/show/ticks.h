/* Numbers and times in the few characters that the label of a tick has. */
#ifndef H5Q_CLI_COMMANDS_SHOW_TICKS_H
#define H5Q_CLI_COMMANDS_SHOW_TICKS_H

#include "toolkit/decode/cf/times.h"
#include "toolkit/text/text.h"

/* `span` is how far the axis reaches, which says how many digits tell its ticks apart; or 0 for a value that
 * stands alone. `clock` is NULL unless the number is a time. */
void append_tick(h5q_textbuf *out, long double value, double span, const cf_clock *clock);

#endif
