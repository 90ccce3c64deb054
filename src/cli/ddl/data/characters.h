/* One-byte integers as quoted text with no indices, which is what h5dump's -r makes of them. */
#ifndef H5Q_CLI_DDL_DATA_CHARACTERS_H
#define H5Q_CLI_DDL_DATA_CHARACTERS_H

#include "cli/ddl/data/lines.h"

/* The first of these starts the first line. The second ends the last line, which has reached `column`. */
void open_characters(const line_layout *layout, h5q_textbuf *out);
void close_characters(const line_layout *layout, size_t column, h5q_textbuf *out);
/* End a line and start another. */
void next_character_line(const line_layout *layout, h5q_textbuf *out);

/* As break_lines, for cells that hold a character each. */
line_breaking break_characters;

#endif
