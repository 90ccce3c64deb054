#include "cli/commands/ls/listing.h"
#include "toolkit/text/printable.h"
#include "toolkit/text/type_summary.h"

void append_decoded_type(h5q_textbuf *t, const data_view *decoded, bool with_members) {
    if (decoded->kind != VIEW_ARRAY)
        h5q_append_printable(t, decoded->class_name);
    else if (decoded->clock)
        h5q_text_add(t, "time");
    else if (decoded->duration)
        h5q_text_add(t, "duration");
    else if (decoded->type->type_class == H5Q_STRING)
        h5q_text_add(t, "string"); /* its size may be only the room that decoding needs */
    else if (with_members)
        h5q_append_type_summary(t, decoded->type);
    else
        h5q_append_brief_type(t, decoded->type);
}
