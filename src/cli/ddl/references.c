#include "cli/ddl/references.h"

#include "core/base/url.h"

#include <limits.h>
#include <unistd.h>

static const char *const keywords[] = {
    [H5Q_GROUP] = "GROUP", [H5Q_DATASET] = "DATASET", [H5Q_DATATYPE] = "DATATYPE"};

const h5q_path_index *paths_in_document(const ddl_settings *settings, h5q_file *file) {
    return paths_in_order(file, settings->order, settings->is_descending);
}

const char *target_keyword(const h5q_reference *reference, const h5q_object *target) {
    return reference->attribute ? "ATTRIBUTE" : keywords[h5q_describe(target)->kind];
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

/* h5dump names a target that has several links by a walk in stored order. */
void append_target_path(text *out, const ddl_settings *settings, const h5q_reference *reference,
                        const h5q_object *target) {
    const h5q_info *info = h5q_describe(target);
    const h5q_path_index *paths = paths_in_document(settings, info->file);
    if (h5q_has_aliases(paths)) paths = paths_in_order(info->file, H5Q_AS_STORED, false);
    append_indexed_path(out, paths, info->address);
    if (reference->attribute) text_printf(out, "/%s", reference->attribute);
}

/* Deleting an object leaves the references to it behind, pointing at whatever took its place. */
bool is_target_gone(const ddl_settings *settings, const h5q_object *array, const h5q_reference *reference,
                    h5q_error *error) {
    if (error->code != H5Q_CORRUPT && error->code != H5Q_NOT_FOUND && error->code != H5Q_UNSUPPORTED)
        return false;
    if (reference->address == H5Q_NO_ADDRESS || reference->file) return true;
    const h5q_path_index *paths = paths_in_document(settings, h5q_describe(array)->file);
    bool is_linked = h5q_spell_path(paths, reference->address, false, NULL);
    return !is_linked && !may_hide_target(paths, error);
}

bool print_nested_reference(const ddl_settings *settings, printer *p, h5q_reference_form form,
                            const h5q_reference *reference) {
    h5q_object *object = h5q_open_reference(p->array, reference, &p->error);
    if (!object) {
        text_add(p->out, reference->address == H5Q_NO_ADDRESS ? "NULL" : "<unknown>");
        return is_target_gone(settings, p->array, reference, &p->error);
    }
    text_add(p->out, target_keyword(reference, object));
    text_char(p->out, ' ');
    if (form == H5Q_OLD_OBJECT_REF) {
        text_unsigned(p->out, reference->address);
        text_char(p->out, ' ');
    }
    text path = {0};
    if (form == H5Q_ANY_REF) append_file_name(&path, reference, h5q_describe(object)->file);
    append_target_path(&path, settings, reference, object);
    text_char(p->out, '"');
    append_name(p->out, text_string(&path), p->style->strings);
    text_char(p->out, '"');
    text_free(&path);
    h5q_close_object(object);
    return true;
}
