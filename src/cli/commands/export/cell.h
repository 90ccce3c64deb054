/* Keeping the text in a cell of CSV text: quoted, safe on a terminal, and no formula to a spreadsheet. */
#ifndef H5Q_CLI_COMMANDS_EXPORT_CELL_H
#define H5Q_CLI_COMMANDS_EXPORT_CELL_H

#include "toolkit/text/text.h"

#include <stdbool.h>

typedef struct {
    char separator;
    bool is_terminal, raw_text;
} cell_rules;

/* Rewrite the cell that `out` ends with, from `start`, if it would not stay text. True if it got an
 * apostrophe. */
bool protect_cell(const cell_rules *rules, h5q_textbuf *out, size_t start, h5q_textbuf *scratch);

#endif
