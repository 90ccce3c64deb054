/* The Data element: whether it holds values, and the notes and tags around them. */
#include "cli/ddl/xml/writer.h"

static bool note_chunk(void *context, const h5q_chunk *chunk) {
    (void)chunk;
    *(bool *)context = true;
    return false;
}

/* A dataset whose index is damaged is taken to have chunks, so that reading them reports the loss. */
static bool has_chunks(const h5q_object *dataset) {
    bool found = false;
    return h5q_each_chunk(dataset, note_chunk, &found, NULL) != H5Q_OK || found;
}

/* h5dump shows a dataset that was never written as having no data, rather than as its fill value. It does
 * the same to a virtual dataset, whose values we print. */
static bool has_stored_values(const h5q_object *dataset) {
    const h5q_info *info = h5q_describe(dataset);
    const h5q_storage *storage = info->storage;
    switch (storage->layout) {
    case H5Q_CHUNKED: return has_chunks(dataset);
    case H5Q_CONTIGUOUS:
        return info->shape->elements && (storage->offset != H5Q_NO_ADDRESS || storage->external_count);
    default: return info->shape->elements;
    }
}

static bool shows_values(const xml *x, const h5q_object *array) {
    const h5q_info *info = h5q_describe(array);
    if (info->shape->is_null) return false;
    if (info->kind == H5Q_ATTRIBUTE) return !x->settings->hides_attribute_values;
    return !x->settings->hides_dataset_values && has_stored_values(array);
}

static void print_note(xml *x, const h5q_info *info) {
    unsigned indent = x->indent;
    bool is_dataset = info->kind == H5Q_DATASET;
    if (info->type->type_class == H5Q_COMPOUND) {
        if (is_dataset) x->indent -= INDENT_STEP;
        xml_line(x, "<!-- Note: format of compound data not specified -->");
    } else if (info->type->type_class == H5Q_SEQUENCE) {
        if (is_dataset) x->indent -= 2 * INDENT_STEP;
        xml_line(x, "<!-- Note: format of VL data not specified -->");
    }
    x->indent = indent;
}

static void print_excuse(const xml *x, const char *comment) {
    xml_open_flush(x, "Data");
    xml_line(x, comment);
    xml_tag(x, "NoData />");
    xml_close_flush(x, "Data");
}

static void print_references(xml *x, const h5q_object *array, const char *path) {
    const h5q_info *info = h5q_describe(array);
    unsigned indent = x->indent;
    if (info->kind == H5Q_DATASET) x->indent -= INDENT_STEP;
    if (info->type->reference_form == H5Q_OLD_OBJECT_REF) {
        xml_open_flush(x, "Data");
        xml_open(x, "DataFromFile");
        xml_values(x, array, path);
        xml_close(x, "DataFromFile");
        xml_close_flush(x, "Data");
    } else {
        print_excuse(x, "<!-- Note: Region references not supported -->");
    }
    x->indent = indent;
}

void xml_data(xml *x, const h5q_object *array, const char *path) {
    const h5q_info *info = h5q_describe(array);
    if (!shows_values(x, array)) {
        xml_open(x, "Data");
        xml_tag(x, "NoData/>");
        xml_close(x, "Data");
    } else if (info->type->type_class == H5Q_TIME) {
        print_excuse(x, "<!-- Time data not yet implemented. -->");
    } else if (info->type->type_class == H5Q_REFERENCE) {
        print_references(x, array, path);
    } else {
        print_note(x, info);
        xml_open(x, "Data");
        xml_open_flush(x, "DataFromFile");
        xml_values(x, array, path);
        xml_close_flush(x, "DataFromFile");
        xml_close(x, "Data");
    }
}
