/* A picture of shades or of colours, written as PNG by libpng. NO_SHADE is transparent. */
#ifndef H5Q_CLI_PICTURE_PNG_WRITER_H
#define H5Q_CLI_PICTURE_PNG_WRITER_H

#include "cli/picture/colour_map.h"
#include "cli/text/output.h"

/* libpng's own limit, for reading too. */
enum { LONGEST_SIDE = 1000000 };

typedef struct png_writer png_writer;

/* All of these complain when they fail. */
bool load_png(void);
/* A pixel is a shade or, with `is_rgb`, three bytes. */
png_writer *start_png(output *out, uint32_t width, uint32_t height, bool is_rgb, const char *comment);
/* Any number of the bytes of pixels, in rows from the top. The last completes the picture. */
bool write_pixels(png_writer *w, const char *pixels, size_t count);
void free_png_writer(png_writer *w);

#endif
