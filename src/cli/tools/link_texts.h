/* The soft and external links that a tool has followed. h5ls and h5diff know a link by its text alone,
 * wherever it is, and follow each text once. */
#ifndef H5Q_CLI_TOOLS_LINK_TEXTS_H
#define H5Q_CLI_TOOLS_LINK_TEXTS_H

#include "core/base/map.h"
#include "toolkit/text/text.h"

/* Zero before first use. */
typedef struct {
    h5q_textbuf texts; /* each with its NUL */
    h5q_map positions; /* from the hash of a text to its position plus 1 */
} link_texts;

/* False if the link's text is there already. */
bool add_link_text(link_texts *set, const h5q_entry *link);
void free_link_texts(link_texts *set);

#endif
