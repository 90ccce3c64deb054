/* A dataset's layout, filters, fill value and allocation time as DDL. */
#include "cli/ddl/print/printer.h"
#include "cli/ddl/property_names.h"
#include "cli/ddl/regions.h"
#include "cli/ddl/type_names.h"
#include "cli/text/memory.h"

#include <inttypes.h>
#include <stdlib.h>

static void open_block(ddl *d, const char *keyword) {
    ddl_line(d, keyword);
    ddl_open(d);
}

static void print_number_line(const ddl *d, const char *keyword, uint64_t number) {
    ddl_line(d, keyword);
    h5q_text_unsigned(ddl_text(d), number);
}

static bool add_chunk_size(void *total, const h5q_chunk *chunk) {
    *(uint64_t *)total += chunk->size;
    return true;
}

static void print_chunked(ddl *d, const h5q_object *dataset, const char *path) {
    const h5q_info *info = h5q_describe(dataset);
    ddl_line(d, "CHUNKED ( ");
    ddl_numbers(d, info->storage->chunk_dims, info->shape->rank, ", ");
    ddl_add(d, " )");
    uint64_t stored = 0;
    h5q_error error;
    if (h5q_each_chunk(dataset, add_chunk_size, &stored, &error) != H5Q_OK) {
        report_error(d->reporter, path, &error);
        return;
    }
    print_number_line(d, "SIZE ", stored);
    if (!info->storage->filter_count) return;
    double size = (double)info->shape->elements * (double)size_in_memory(info->type);
    h5q_text_printf(ddl_text(d), " (%.3f:1 COMPRESSION)", stored ? size / (double)stored : 0);
}

/* h5dump adds the user block to the undefined address too, which wraps around to just below it. */
static void print_offset(const ddl *d, const h5q_info *info) {
    uint64_t offset = info->storage->offset;
    if (offset == H5Q_NO_ADDRESS) offset += h5q_describe_file(info->file)->user_block;
    if (offset == H5Q_NO_ADDRESS && !d->settings->spelling->offset_is_number)
        ddl_line(d, "OFFSET HADDR_UNDEF");
    else
        print_number_line(d, "OFFSET ", offset);
}

static void print_contiguous(ddl *d, const h5q_info *info) {
    const h5q_storage *storage = info->storage;
    ddl_line(d, "CONTIGUOUS");
    if (!storage->external_count) {
        print_number_line(d, "SIZE ", storage->size);
        print_offset(d, info);
        return;
    }
    open_block(d, "EXTERNAL");
    for (const h5q_external *e = storage->externals; e < storage->externals + storage->external_count; e++) {
        ddl_line(d, "FILENAME ");
        ddl_name(d, e->name);
        h5q_text_printf(ddl_text(d), " SIZE %" PRIu64 " OFFSET %" PRIu64, e->size, e->offset);
    }
    ddl_close(d);
}

static void print_mapping(ddl *d, const h5q_mapping *mapping, size_t number) {
    print_number_line(d, "MAPPING ", number);
    ddl_open(d);
    ddl_add(d, " ");
    open_block(d, "VIRTUAL");
    ddl_mapping_selection(d, &mapping->target);
    ddl_close(d);
    open_block(d, "SOURCE");
    ddl_named(d, "FILE", mapping->file);
    ddl_named(d, "DATASET", mapping->dataset);
    ddl_mapping_selection(d, &mapping->source);
    ddl_close(d);
    ddl_close(d);
}

static void print_layout(ddl *d, const h5q_object *dataset, const char *path) {
    const h5q_storage *storage = h5q_describe(dataset)->storage;
    open_block(d, "STORAGE_LAYOUT");
    if (storage->layout == H5Q_CHUNKED) print_chunked(d, dataset, path);
    if (storage->layout == H5Q_CONTIGUOUS) print_contiguous(d, h5q_describe(dataset));
    if (storage->layout == H5Q_COMPACT) {
        ddl_line(d, "COMPACT");
        print_number_line(d, "SIZE ", storage->size);
    }
    for (size_t i = 0; i < storage->mapping_count; i++) print_mapping(d, &storage->mappings[i], i);
    ddl_close(d);
}

static uint32_t parameter(const h5q_filter *filter, size_t index) {
    return index < filter->value_count ? filter->values[index] : 0;
}

static void print_szip(ddl *d, const h5q_filter *filter) {
    uint32_t options = parameter(filter, 0);
    open_block(d, "COMPRESSION SZIP");
    print_number_line(d, "PIXELS_PER_BLOCK ", parameter(filter, 1));
    if (options & (SZIP_K13 | SZIP_CHIP)) ddl_line(d, options & SZIP_CHIP ? "MODE HARDWARE" : "MODE K13");
    if (options & (SZIP_ENTROPY | SZIP_NEAREST_NEIGHBOUR))
        ddl_line(d, options & SZIP_ENTROPY ? "CODING ENTROPY" : "CODING NEAREST NEIGHBOUR");
    if (options & (SZIP_LSB | SZIP_MSB))
        ddl_line(d, options & SZIP_LSB ? "BYTE_ORDER LSB" : "BYTE_ORDER MSB");
    if (options & SZIP_RAW) ddl_line(d, "HEADER RAW");
    ddl_close(d);
}

static void print_user_filter(ddl *d, const h5q_filter *filter) {
    open_block(d, "USER_DEFINED_FILTER");
    print_number_line(d, "FILTER_ID ", filter->id);
    if (filter->name[0]) {
        ddl_line(d, "COMMENT ");
        ddl_name(d, filter->name);
    }
    if (filter->value_count) {
        ddl_line(d, "PARAMS { ");
        for (size_t i = 0; i < filter->value_count; i++)
            h5q_text_printf(ddl_text(d), "%" PRId32 " ", (int32_t)filter->values[i]);
        ddl_add(d, "}");
    }
    ddl_close(d);
}

static void print_filter(ddl *d, const h5q_filter *filter) {
    switch (filter->id) {
    case H5Q_FILTER_DEFLATE:
    case H5Q_FILTER_SCALE_OFFSET: /* h5dump labels the first parameter as the bits, though it is the mode */
        print_number_line(d,
                          filter->id == H5Q_FILTER_DEFLATE ? "COMPRESSION DEFLATE { LEVEL "
                                                           : "COMPRESSION SCALEOFFSET { MIN BITS ",
                          parameter(filter, 0));
        ddl_add(d, " }");
        break;
    case H5Q_FILTER_SHUFFLE: ddl_line(d, "PREPROCESSING SHUFFLE"); break;
    case H5Q_FILTER_FLETCHER32: ddl_line(d, "CHECKSUM FLETCHER32"); break;
    case H5Q_FILTER_SZIP: print_szip(d, filter); break;
    case H5Q_FILTER_NBIT: ddl_line(d, "COMPRESSION NBIT"); break;
    default: print_user_filter(d, filter);
    }
}

static void print_filters(ddl *d, const h5q_storage *storage) {
    open_block(d, "FILTERS");
    if (!storage->filter_count) ddl_line(d, "NONE");
    for (size_t i = 0; i < storage->filter_count; i++) print_filter(d, &storage->filters[i]);
    ddl_close(d);
}

static void print_fill_element(ddl *d, const h5q_object *dataset, const char *path) {
    const h5q_info *info = h5q_describe(dataset);
    uint8_t *zeros = info->storage->fill ? NULL : must_allocate(1, info->type->size);
    plan *by = compile_plan(info->type, &d->style, d->indent);
    printer p = {.out = ddl_text(d), .style = &d->style, .array = dataset, .heap = d->heap};
    size_t start = p.out->size;
    if (!print_element(&p, by, zeros ? zeros : info->storage->fill)) {
        p.out->size = start;
        h5q_explain(&p.error, "fill value");
        report_error(d->reporter, path, &p.error);
    }
    free_plan(by);
    free(zeros);
}

static void print_fill(ddl *d, const h5q_object *dataset, const char *path) {
    const h5q_storage *storage = h5q_describe(dataset)->storage;
    open_block(d, "FILLVALUE");
    ddl_line(d, "FILL_TIME ");
    ddl_add(d, fill_time_names[storage->fill_time]);
    ddl_line(d, "VALUE  ");
    if (!storage->fill_defined)
        ddl_add(d, "H5D_FILL_VALUE_UNDEFINED");
    else if (!storage->fill && !d->settings->spelling->default_fill_is_value)
        ddl_add(d, "H5D_FILL_VALUE_DEFAULT");
    else if (!holds_time(h5q_describe(dataset)->type))
        print_fill_element(d, dataset, path);
    ddl_close(d);
}

void ddl_properties(ddl *d, const h5q_object *dataset, const char *path) {
    const h5q_storage *storage = h5q_describe(dataset)->storage;
    bool is_stored = storage->layout != H5Q_VIRTUAL || d->settings->spelling->virtual_has_filters;
    print_layout(d, dataset, path);
    if (is_stored) print_filters(d, storage);
    print_fill(d, dataset, path);
    if (!is_stored) return;
    open_block(d, "ALLOCATION_TIME");
    ddl_line(d, allocation_names[storage->allocation]);
    ddl_close(d);
}
