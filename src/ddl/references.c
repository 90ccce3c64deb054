#include "ddl/references.h"

#include "base/url.h"

#include <limits.h>
#include <unistd.h>

static const char *const keywords[] = {
    [H5Q_GROUP] = "GROUP", [H5Q_DATASET] = "DATASET", [H5Q_DATATYPE] = "DATATYPE"};

const char *target_keyword(const h5q_reference *reference, const h5q_object *object) {
    return reference->attribute ? "ATTRIBUTE" : keywords[h5q_describe(object)->kind];
}

/* libhdf5 reaches the target of an external link through the absolute name of its parent's folder. */
void append_file_name(text *out, const h5q_reference *reference, const h5q_file *file) {
    const h5q_file_info *info = h5q_describe_file(file);
    char folder[PATH_MAX];
    if (!reference->file && info->number && info->name[0] != '/' && !h5q_is_url(info->name) &&
        getcwd(folder, sizeof folder))
        text_printf(out, "%s/", folder);
    text_add(out, reference->file ? reference->file : info->name);
}

void append_target_path(target_names names, const h5q_reference *reference, const h5q_object *object,
                        text *out) {
    const h5q_info *info = h5q_describe(object);
    append_path(has_aliases(names.paths, info->file) ? names.targets : names.paths, info->file, info->address,
                out);
    if (reference->attribute) text_printf(out, "/%s", reference->attribute);
}

/* Deleting an object leaves the references to it behind, pointing at whatever took its place. */
bool is_target_gone(target_names names, const h5q_object *array, const h5q_reference *reference,
                    h5q_error *error) {
    if (error->code != H5Q_CORRUPT && error->code != H5Q_NOT_FOUND && error->code != H5Q_UNSUPPORTED)
        return false;
    return reference->address == H5Q_NO_ADDRESS || reference->file ||
           !may_be_lost(names.paths, h5q_describe(array)->file, error);
}

bool append_nested_reference(target_names names, printer *p, h5q_reference_form form,
                             const h5q_reference *reference) {
    h5q_object *object = h5q_open_reference(p->array, reference, &p->error);
    if (!object) {
        text_add(p->out, reference->address == H5Q_NO_ADDRESS ? "NULL" : "<unknown>");
        return is_target_gone(names, p->array, reference, &p->error);
    }
    text_add(p->out, target_keyword(reference, object));
    text_char(p->out, ' ');
    if (form == H5Q_OLD_OBJECT_REF) {
        text_unsigned(p->out, reference->address);
        text_char(p->out, ' ');
    }
    text path = {0};
    if (form == H5Q_ANY_REF) append_file_name(&path, reference, h5q_describe(object)->file);
    append_target_path(names, reference, object, &path);
    text_char(p->out, '"');
    append_name(p->out, text_string(&path), p->style->strings);
    text_char(p->out, '"');
    text_free(&path);
    h5q_close_object(object);
    return true;
}
