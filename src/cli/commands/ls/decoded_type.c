#include "cli/commands/ls/listing.h"
#include "cli/report/type_summary.h"
#include "cli/text/escape.h"

void append_decoded_type(text *t, const data_view *decoded, bool with_members) {
    if (decoded->kind != VIEW_ARRAY)
        append_printable(t, decoded->class_name);
    else if (decoded->clock)
        text_add(t, "time");
    else if (decoded->type->type_class == H5Q_STRING)
        text_add(t, "string"); /* its size may be only the room that decoding needs */
    else if (with_members)
        append_type_summary(t, decoded->type);
    else
        append_brief_type(t, decoded->type);
}
