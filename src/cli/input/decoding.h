/* What the commands that take --decode share: the viewer of their file, and what they say of conventions. */
#ifndef H5Q_CLI_INPUT_DECODING_H
#define H5Q_CLI_INPUT_DECODING_H

#include "cli/report/report.h"
#include "core/base/arena.h"
#include "toolkit/decode/view.h"

#define DECODE_HELP                                                                                          \
    "give values as the file's convention means them: netCDF and CF, AnnData, 10x, MATLAB or NeXus"

typedef struct {
    viewer *viewer;
    reporter *reporter;
    bool decodes;
    bool has_plain_array, has_convention; /* among the views that were noticed */
    const char *unmentioned;              /* a convention that needs no hint, or NULL */
    h5q_textbuf hint;                     /* the one line that ends a command which did not decode */
    h5q_textbuf last_note;                /* a note is not repeated for the next object */
    h5q_textbuf last_choice;              /* nor is what --at took */
    h5q_arena arena;                      /* for the lists and the annotations that --at and --fields take */
} decoding;

decoding start_decoding(h5q_file *file, reporter *r, view_options options);
/* Print the hint, if there is one, and close the viewer. */
void end_decoding(decoding *d);

/* The view of the object or attribute that a PATH names. NULL after reporting why. */
data_view *open_named_view(decoding *d, h5q_file *file, const char *path);

/* Tell of a view whose values are given: of its note, or else of what decoding would change. */
void notice_view(decoding *d, const data_view *view);

#endif
