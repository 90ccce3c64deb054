/* What -v, -a and -d add below an object's name. */
#include "cli/commands/ls/storage.h"
#include "cli/ddl/property_names.h"
#include "cli/ddl/type_names.h"
#include "cli/tools/h5ls/lister.h"
#include "core/model/object.h"

#include <inttypes.h>
#include <time.h>

static void append_numbers(h5q_textbuf *t, const uint64_t *numbers, unsigned count) {
    for (unsigned d = 0; d < count; d++) {
        if (d) h5q_text_add(t, ", ");
        h5q_text_unsigned(t, numbers[d]);
    }
}

static void list_attribute(lister *l, const h5q_object *attribute, const char *name, const char *path) {
    h5q_textbuf *t = listed_text(l);
    const h5q_info *info = h5q_describe(attribute);
    h5q_text_add(t, "    Attribute: ");
    append_listed_name(t, name, true);
    if (info->shape->rank) {
        h5q_text_add(t, " {");
        append_numbers(t, info->shape->dims, info->shape->rank);
        h5q_text_add(t, "}\n");
    } else {
        h5q_text_add(t, info->shape->is_null ? " null\n" : " scalar\n");
    }
    list_type(l, info);
    if (l->settings->shows_values) list_data(l, attribute, path);
}

static void list_attributes(lister *l, const h5q_object *owner, const char *path) {
    h5q_error error;
    h5q_list *list = h5q_list_attributes(owner, H5Q_BY_NAME, &error);
    if (!list) {
        report_error(l->reporter, path, &error);
        return;
    }
    for (size_t i = 0; h5q_list_loss(list, i); i++) report_error(l->reporter, path, h5q_list_loss(list, i));
    h5q_textbuf attribute_path = {0};
    for (size_t i = 0; i < h5q_list_count(list); i++) {
        const char *name = h5q_list_entry(list, i)->name;
        attribute_path.size = 0;
        h5q_text_add(&attribute_path, path);
        h5q_text_char(&attribute_path, '@');
        h5q_text_add(&attribute_path, name);
        h5q_object *attribute = h5q_list_open(list, i, &error);
        if (attribute)
            list_attribute(l, attribute, name, h5q_text_string(&attribute_path));
        else
            report_error(l->reporter, h5q_text_string(&attribute_path), &error);
        h5q_close_object(attribute);
    }
    h5q_text_free(&attribute_path);
    h5q_close_list(list);
}

static void list_header(const lister *l, const h5q_object *object) {
    h5q_textbuf *t = listed_text(l);
    const h5q_info *info = h5q_describe(object);
    h5q_text_printf(t, "    Location:  %u:%" PRIu64 "\n    Links:     %" PRIu32 "\n",
                    number_of_file(l, info->file), info->address, info->link_count);
    /* libhdf5 takes the one time of a version 1 header for that of a change to the header. */
    time_t modified = object->header.version > 1 ? object->header.times.modification : 0;
    struct tm parts;
    char text[64];
    if (modified && (l->settings->is_simple ? gmtime_r : localtime_r)(&modified, &parts) &&
        strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S %Z", &parts))
        h5q_text_printf(t, "    Modified:  %s\n", text);
    if (!info->comment || !*info->comment) return;
    h5q_text_add(t, "    Comment:   \"");
    append_listed_name(t, info->comment, false);
    h5q_text_add(t, "\"\n");
}

static void append_rule(h5q_textbuf *t, size_t name_width) {
    h5q_text_add(t, "        ---- ---------- ---------- ---------- ");
    while (name_width--) h5q_text_char(t, '-');
    h5q_text_char(t, '\n');
}

static void list_externals(h5q_textbuf *t, const h5q_storage *storage) {
    size_t name_width = 0, count = storage->external_count;
    for (size_t i = 0, start = t->size; i < count; i++, t->size = start)
        name_width = h5q_max(name_width, append_listed_name(t, storage->externals[i].name, true));
    h5q_text_printf(t, "    Extern:    %zu external file%s\n", count, count == 1 ? "" : "s");
    h5q_text_add(t, "          ID  DSet-Addr  File-Addr      Bytes File\n");
    append_rule(t, name_width);
    uint64_t start = 0;
    for (size_t i = 0; i < count; start += storage->externals[i++].size) {
        const h5q_external *e = &storage->externals[i];
        h5q_text_printf(t, "        #%03zu %10" PRIu64 " %10" PRIu64 " ", i, start, e->offset);
        if (e->size == H5Q_UNLIMITED)
            h5q_text_add(t, "       INF ");
        else
            h5q_text_printf(t, "%10" PRIu64 " ", e->size);
        append_listed_name(t, e->name, true);
        h5q_text_char(t, '\n');
    }
    append_rule(t, name_width);
}

static void list_mappings(h5q_textbuf *t, const h5q_storage *storage) {
    h5q_text_printf(t, "    Maps:      {%zu} Source {\n", storage->mapping_count);
    for (size_t i = 0; i < storage->mapping_count; i++) {
        h5q_text_add(t, "                      ");
        append_listed_name(t, storage->mappings[i].file, true);
        h5q_text_add(t, "   ");
        append_listed_name(t, storage->mappings[i].dataset, true);
        h5q_text_char(t, '\n');
    }
    h5q_text_add(t, "               }\n");
}

static void list_sizes(const lister *l, const h5q_object *dataset, const char *path) {
    h5q_textbuf *t = listed_text(l);
    const h5q_info *info = h5q_describe(dataset);
    h5q_text_add(t, "    Storage:   ");
    if (info->type->type_class == H5Q_SEQUENCE || info->type->type_class == H5Q_REFERENCE) {
        if (info->type->type_class == H5Q_REFERENCE) h5q_text_add(t, "reference ");
        h5q_text_add(t, "information not available\n");
        return;
    }
    h5q_error error;
    footprint stored = measure_footprint(dataset, &error);
    if (!stored.is_known) report_error(l->reporter, path, &error);
    uint64_t logical = info->shape->elements * size_in_memory(info->type);
    uint64_t used = info->storage->external_count ? info->storage->size : stored.bytes;
    h5q_text_printf(t, "%" PRIu64 " logical byte%s, %" PRIu64 " allocated byte%s", logical,
                    logical == 1 ? "" : "s", used, used == 1 ? "" : "s");
    if (used) h5q_text_printf(t, ", %1.2f%% utilization", (double)logical * 100 / (double)used);
    h5q_text_char(t, '\n');
}

/* The newer pipeline message stores no name for the filters that libhdf5 has built in. */
static const char *filter_name(const h5q_filter *filter) {
    static const char *const names[] = {[H5Q_FILTER_DEFLATE] = "deflate",
                                        [H5Q_FILTER_SHUFFLE] = "shuffle",
                                        [H5Q_FILTER_FLETCHER32] = "fletcher32",
                                        [H5Q_FILTER_SZIP] = "szip",
                                        [H5Q_FILTER_NBIT] = "nbit",
                                        [H5Q_FILTER_SCALE_OFFSET] = "scaleoffset"};
    if (*filter->name) return filter->name;
    if (filter->id && filter->id <= H5Q_FILTER_SCALE_OFFSET) return names[filter->id];
    return filter->id < 256 ? "Unknown library filter" : "method";
}

static void list_filters(const lister *l, const h5q_storage *storage) {
    h5q_textbuf *t = listed_text(l);
    for (size_t i = 0; i < storage->filter_count; i++) {
        const h5q_filter *filter = &storage->filters[i];
        h5q_text_printf(t, "    Filter-%zu:%s ", i, i < 10 ? " " : "");
        append_name(t, filter_name(filter), l->out->is_terminal ? ESCAPE_CONTROLS : ESCAPE_FEW);
        h5q_text_printf(t, "-%u %s {", filter->id, filter->optional ? "OPT" : "");
        for (size_t k = 0; k < filter->value_count; k++)
            h5q_text_printf(t, "%s%" PRIu32, k ? ", " : "", filter->values[k]);
        h5q_text_add(t, "}\n");
    }
}

typedef struct {
    const lister *lister;
    unsigned rank;
    uint64_t user_block;
    bool has_heading;
} chunk_table;

static bool list_chunk(void *context, const h5q_chunk *chunk) {
    chunk_table *table = context;
    h5q_textbuf *t = listed_text(table->lister);
    if (!table->has_heading)
        h5q_text_add(t, "           Flags    Bytes     Address          Logical Offset\n"
                        "        ========== ======== ========== ==============================\n");
    table->has_heading = true;
    h5q_text_printf(t, "        0x%08" PRIx32 " %8" PRIu64 " %10" PRIu64 " [", chunk->skipped, chunk->size,
                    chunk->offset - table->user_block);
    append_numbers(t, chunk->start, table->rank);
    h5q_text_add(t, ", 0]\n");
    return output_poll(table->lister->out);
}

static void list_addresses(const lister *l, const h5q_object *dataset, const char *path) {
    const h5q_info *info = h5q_describe(dataset);
    uint64_t address = dataset->array.layout.address;
    if (info->storage->layout == H5Q_CONTIGUOUS)
        h5q_text_printf(listed_text(l), "    Address:   %" PRIu64 "\n", address);
    if (info->storage->layout != H5Q_CHUNKED) return;
    h5q_text_printf(listed_text(l), "    Address: %" PRIu64 "\n", address);
    chunk_table table = {l, info->shape->rank, h5q_describe_file(info->file)->user_block, false};
    h5q_error error;
    h5q_status status = h5q_each_chunk(dataset, list_chunk, &table, &error);
    if (status != H5Q_OK && status != H5Q_STOPPED) report_error(l->reporter, path, &error);
}

static void list_storage(const lister *l, const h5q_object *dataset, const char *path) {
    h5q_textbuf *t = listed_text(l);
    const h5q_info *info = h5q_describe(dataset);
    const h5q_storage *storage = info->storage;
    if (storage->layout == H5Q_CHUNKED) {
        h5q_text_add(t, "    Chunks:    {");
        append_numbers(t, storage->chunk_dims, info->shape->rank);
        h5q_text_printf(t, "} %" PRIu64 " bytes\n",
                        h5q_product(storage->chunk_dims, info->shape->rank) * size_in_memory(info->type));
    }
    if (storage->external_count) list_externals(t, storage);
    if (storage->mapping_count) list_mappings(t, storage);
    list_sizes(l, dataset, path);
    list_filters(l, storage);
}

void list_details(lister *l, const h5q_object *object, const char *path) {
    const h5q_info *info = h5q_describe(object);
    bool is_dataset = info->kind == H5Q_DATASET;
    if (l->settings->is_verbose) {
        list_attributes(l, object, path);
        list_header(l, object);
        if (is_dataset) list_storage(l, object, path);
        if (info->type) list_type(l, info);
        if (is_dataset && l->settings->shows_addresses) list_addresses(l, object, path);
    }
    if (is_dataset && l->settings->shows_values) list_data(l, object, path);
}
