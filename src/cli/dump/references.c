#include "cli/dump/references.h"

static const char *const keywords[] = {
    [H5Q_GROUP] = "GROUP", [H5Q_DATASET] = "DATASET", [H5Q_DATATYPE] = "DATATYPE"};

const char *target_keyword(const h5q_reference *reference, const h5q_object *object) {
    return reference->attribute ? "ATTRIBUTE" : keywords[h5q_describe(object)->kind];
}

void append_target_path(target_names names, const h5q_reference *reference, const h5q_object *object,
                        text *out) {
    const h5q_info *info = h5q_describe(object);
    append_path(info->link_count > 1 ? names.targets : names.paths, info->file, info->address, out);
    if (reference->attribute) text_printf(out, "/%s", reference->attribute);
}

/* Deleting an object leaves the references to it behind, pointing at whatever took its place. */
bool is_target_gone(const h5q_error *error) {
    return error->code == H5Q_CORRUPT || error->code == H5Q_NOT_FOUND || error->code == H5Q_UNSUPPORTED;
}

bool append_nested_reference(target_names names, printer *p, const h5q_reference *reference) {
    h5q_object *object = h5q_open_reference(p->array, reference, &p->error);
    if (!object) {
        text_add(p->out, reference->address == H5Q_NO_ADDRESS ? "NULL" : "<unknown>");
        return is_target_gone(&p->error);
    }
    text_add(p->out, target_keyword(reference, object));
    text_char(p->out, ' ');
    if (!reference->region && !reference->attribute) {
        text_unsigned(p->out, reference->address);
        text_char(p->out, ' ');
    }
    text path = {0};
    append_target_path(names, reference, object, &path);
    text_char(p->out, '"');
    append_name(p->out, text_string(&path), p->style->strings);
    text_char(p->out, '"');
    text_free(&path);
    h5q_close_object(object);
    return true;
}
