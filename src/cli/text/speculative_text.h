/* Text that a thread prints ahead of its turn, as if nothing came before it. In its turn the text is used,
 * unless it was abandoned or shows an object that was shown before. Then the same is printed again. */
#ifndef H5Q_CLI_TEXT_SPECULATIVE_TEXT_H
#define H5Q_CLI_TEXT_SPECULATIVE_TEXT_H

#include "cli/text/output.h"
#include "cli/text/report.h"
#include "core/base/map.h"

#include <stdatomic.h>

/* The size of text that one part of a walk aims at. */
enum { SPECULATIVE_PART_BYTES = 32 << 10 };

typedef struct {
    reporter reporter; /* any message abandons the text; it comes first, so that it leads to the rest */
    output out;
    atomic_bool is_abandoned;
} speculative_text;

/* Make an empty text in place of `out`, and empty it for the next part. Release its `out.buffer`. */
void start_speculative_text(speculative_text *text, const reporter *r, const output *out);
void clear_speculative_text(speculative_text *text);

/* These take NULL for text that is printed in its turn. */

static inline bool is_abandoned(const speculative_text *text) {
    return text && text->is_abandoned;
}

/* Whether something may be done that must wait for its turn. If not, the text is abandoned. */
static inline bool has_turn(speculative_text *text) {
    if (text) text->is_abandoned = true;
    return !text;
}

/* Whether the values of an array may be printed. A large one abandons the text. */
bool has_room_in(speculative_text *text, const h5q_object *array);

/* Write the text to `out`, and add the `objects` that it shows to `shown`; both sets may be NULL. False, with
 * nothing changed, if the text is of no use. */
bool commit_speculative_text(const speculative_text *text, const h5q_map *objects, output *out,
                             h5q_map *shown);

#endif
