#include "cli/ddl/references.h"

#include "cli/text/memory.h"
#include "core/base/url.h"

#include <limits.h>
#include <unistd.h>

static const char *const keywords[] = {
    [H5Q_GROUP] = "GROUP", [H5Q_DATASET] = "DATASET", [H5Q_DATATYPE] = "DATATYPE"};

const h5q_path_index *paths_in_document(const ddl_settings *settings, h5q_file *file) {
    return paths_in_order(file, settings->order, settings->is_descending);
}

bool may_be_held_back(const ddl_settings *settings, const h5q_file *file) {
    enum { LARGEST_FILE = 32 << 20 };
    return settings->hides_dataset_values || settings->lists_contents ||
           h5q_describe_file(file)->size <= LARGEST_FILE;
}

const char *target_keyword(const h5q_reference *reference, const h5q_object *target) {
    return reference->attribute ? "ATTRIBUTE" : keywords[h5q_describe(target)->kind];
}

/* libhdf5 reaches the target of an external link through the absolute name of its parent's folder. */
void append_file_name(h5q_textbuf *out, const h5q_reference *reference, const h5q_file *file) {
    const h5q_file_info *info = h5q_describe_file(file);
    char folder[PATH_MAX];
    if (!reference->file && info->number && info->name[0] != '/' && !h5q_is_url(info->name) &&
        getcwd(folder, sizeof folder))
        h5q_text_printf(out, "%s/", folder);
    h5q_text_add(out, reference->file ? reference->file : info->name);
}

/* h5dump names a target that has several links by a walk in stored order. */
void append_target_path(h5q_textbuf *out, const ddl_settings *settings, const h5q_reference *reference,
                        const h5q_object *target) {
    const h5q_info *info = h5q_describe(target);
    const h5q_path_index *paths = paths_in_document(settings, info->file);
    if (h5q_has_aliases(paths)) paths = paths_in_order(info->file, H5Q_AS_STORED, false);
    h5q_append_indexed_path(out, paths, info->address);
    if (reference->attribute) h5q_text_printf(out, "/%s", reference->attribute);
}

/* Deleting an object leaves the references to it behind, pointing at whatever took its place. */
bool is_target_gone(const ddl_settings *settings, const h5q_object *array, const h5q_reference *reference,
                    h5q_error *error) {
    if (error->code != H5Q_CORRUPT && error->code != H5Q_NOT_FOUND && error->code != H5Q_UNSUPPORTED)
        return false;
    if (reference->address == H5Q_NO_ADDRESS || reference->file) return true;
    const h5q_path_index *paths = paths_in_document(settings, h5q_describe(array)->file);
    bool is_linked = h5q_spell_path(paths, reference->address, false, NULL);
    return !is_linked && !h5q_may_hide_target(paths, error);
}

bool print_nested_reference(const ddl_settings *settings, printer *p, h5q_reference_form form,
                            const h5q_reference *reference) {
    h5q_object *object = h5q_open_reference(p->array, reference, &p->error);
    if (!object) {
        h5q_text_add(p->out, reference->address == H5Q_NO_ADDRESS ? "NULL" : "<unknown>");
        return is_target_gone(settings, p->array, reference, &p->error);
    }
    h5q_text_add(p->out, target_keyword(reference, object));
    h5q_text_char(p->out, ' ');
    if (form == H5Q_OLD_OBJECT_REF) {
        h5q_text_unsigned(p->out, reference->address);
        h5q_text_char(p->out, ' ');
    }
    h5q_textbuf path = {0};
    if (form == H5Q_ANY_REF) append_file_name(&path, reference, h5q_describe(object)->file);
    append_target_path(&path, settings, reference, object);
    h5q_text_char(p->out, '"');
    append_name(p->out, h5q_text_string(&path), p->style->strings);
    h5q_text_char(p->out, '"');
    h5q_text_free(&path);
    h5q_close_object(object);
    return true;
}
