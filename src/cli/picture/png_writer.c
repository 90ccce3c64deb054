#include "cli/picture/png_writer.h"

#include "cli/report/report.h"
#include "cli/text/memory.h"

#ifdef H5Q_LIBPNG

#include "core/base/checked.h"
#include "core/base/shared_library.h"

#include <png.h>
#include <stdlib.h>

// clang-format off
#define FUNCTIONS(F)                                                                                         \
    F(png_create_write_struct) F(png_create_info_struct) F(png_destroy_write_struct) F(png_get_error_ptr)    \
    F(png_set_write_fn) F(png_set_IHDR) F(png_set_PLTE) F(png_set_tRNS) F(png_set_text) F(png_write_info)    \
    F(png_write_row) F(png_write_end)
// clang-format on
H5Q_SHARED_LIBRARY(libpng, H5Q_LIBPNG, FUNCTIONS);

struct png_writer {
    png_structp png;
    png_infop info;
    jmp_buf on_error;
    output *out;
    h5q_textbuf row;
    uint32_t width, rows_left;
    bool is_rgb;
    size_t row_size;
};

bool load_png(void) {
    h5q_error error;
    if (h5q_load_library(&libpng_library, h5q_clear(&error))) return true;
    complain("cannot write png: %s", error.what);
    return false;
}

static void on_error(png_structp png, png_const_charp message) {
    png_writer *w = libpng.png_get_error_ptr(png);
    complain("cannot write png: %s", message);
    longjmp(w->on_error, 1);
}

static void on_write(png_structp png, png_bytep bytes, size_t size) {
    const png_writer *w = libpng.png_get_error_ptr(png);
    output_write(w->out, bytes, size);
}

static void on_flush(png_structp png) {
    (void)png;
}

static void write_head(png_writer *w, const char *comment) {
    png_color palette[LAST_SHADE + 1] = {{255, 255, 255}};
    for (unsigned shade = FIRST_SHADE; shade <= LAST_SHADE; shade++) {
        rgb colour = colour_of(shade);
        palette[shade] = (png_color){colour.red, colour.green, colour.blue};
    }
    png_text note = {
        .compression = PNG_TEXT_COMPRESSION_NONE, .key = (char[]){"Comment"}, .text = (char *)comment};
    libpng.png_set_write_fn(w->png, w, on_write, on_flush);
    libpng.png_set_IHDR(w->png, w->info, w->width, w->rows_left, 8,
                        w->is_rgb ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_PALETTE, PNG_INTERLACE_NONE,
                        PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (!w->is_rgb) {
        libpng.png_set_PLTE(w->png, w->info, palette, LAST_SHADE + 1);
        libpng.png_set_tRNS(w->png, w->info, (png_byte[]){[NO_SHADE] = 0}, 1, NULL);
    }
    libpng.png_set_text(w->png, w->info, &note, 1);
    libpng.png_write_info(w->png, w->info);
}

static bool try_start(png_writer *w, const char *comment) {
    if (setjmp(w->on_error)) return false;
    w->png = libpng.png_create_write_struct(PNG_LIBPNG_VER_STRING, w, on_error, NULL);
    w->info = w->png ? libpng.png_create_info_struct(w->png) : NULL;
    if (w->info)
        write_head(w, comment);
    else
        complain("cannot write png: libpng failed to start");
    return w->info;
}

png_writer *start_png(output *out, uint32_t width, uint32_t height, bool is_rgb, const char *comment) {
    png_writer *w = must_allocate(1, sizeof *w);
    *w = (png_writer){.out = out,
                      .width = width,
                      .rows_left = height,
                      .is_rgb = is_rgb,
                      .row_size = (size_t)width * (is_rgb ? 3 : 1)};
    if (try_start(w, comment)) return w;
    free_png_writer(w);
    return NULL;
}

static bool write_row(png_writer *w) {
    if (setjmp(w->on_error)) return false;
    libpng.png_write_row(w->png, (png_const_bytep)w->row.data);
    w->row.size = 0;
    if (--w->rows_left == 0) libpng.png_write_end(w->png, NULL);
    return !w->out->failure;
}

bool write_pixels(png_writer *w, const char *pixels, size_t count) {
    for (size_t done = 0, taken; done < count; done += taken) {
        taken = h5q_min(count - done, w->row_size - w->row.size);
        h5q_text_append(&w->row, pixels + done, taken);
        if (w->row.size == w->row_size && !write_row(w)) return false;
    }
    return true;
}

void free_png_writer(png_writer *w) {
    if (!w) return;
    libpng.png_destroy_write_struct(&w->png, &w->info);
    h5q_text_free(&w->row);
    free(w);
}

#else

bool load_png(void) {
    complain("cannot write png: this h5quill was built without libpng");
    return false;
}

/* Without load_png, nothing calls these. */

png_writer *start_png(output *out, uint32_t width, uint32_t height, bool is_rgb, const char *comment) {
    (void)out, (void)width, (void)height, (void)is_rgb, (void)comment;
    return NULL;
}

bool write_pixels(png_writer *w, const char *pixels, size_t count) {
    (void)w, (void)pixels, (void)count;
    return false;
}

void free_png_writer(png_writer *w) {
    (void)w;
}

#endif
