/* A dataset's layout, filters and fill value as XML. */
#include "cli/ddl/property_names.h"
#include "cli/ddl/xml/writer.h"
#include "cli/text/memory.h"

#include <float.h>
#include <stdlib.h>

static uint32_t parameter(const h5q_filter *filter, size_t index) {
    return index < filter->value_count ? filter->values[index] : 0;
}

static void print_szip(const xml *x, const h5q_filter *filter) {
    uint32_t options = parameter(filter, 0);
    xml_tag(x, "SZIP");
    xml_number(x, "Pixels_per_block", parameter(filter, 1));
    if (options & (SZIP_CHIP | SZIP_K13)) xml_attribute(x, "Mode ", options & SZIP_CHIP ? "Hardware" : "K13");
    if (options & (SZIP_ENTROPY | SZIP_NEAREST_NEIGHBOUR))
        xml_attribute(x, "Coding", options & SZIP_ENTROPY ? "Entropy" : "NN");
    if (options & (SZIP_LSB | SZIP_MSB)) xml_attribute(x, "ByteOrder", options & SZIP_LSB ? "LSB" : "MSB");
    if (options & SZIP_RAW) xml_attribute(x, "Header", "Raw");
    xml_add(x, "/>");
}

/* h5dump's XML has elements for only four filters. */
static void print_filter(const xml *x, const h5q_filter *filter) {
    switch (filter->id) {
    case H5Q_FILTER_DEFLATE:
        xml_tag(x, "Deflate");
        xml_number(x, "Level", parameter(filter, 0));
        xml_add(x, "/>");
        break;
    case H5Q_FILTER_SHUFFLE: xml_tag(x, "Shuffle />"); break;
    case H5Q_FILTER_FLETCHER32: xml_tag(x, "Fletcher32 />"); break;
    case H5Q_FILTER_SZIP: print_szip(x, filter); break;
    default: break;
    }
}

static void print_chunked(xml *x, const h5q_info *info) {
    xml_tag(x, "ChunkedLayout");
    xml_number(x, "Ndims", info->shape->rank);
    xml_enter(x);
    for (unsigned d = 0; d < info->shape->rank; d++) {
        xml_tag(x, "ChunkDimension");
        xml_number(x, "DimSize", info->storage->chunk_dims[d]);
        xml_add(x, " />");
    }
    xml_open(x, "RequiredFilter");
    x->indent += INDENT_STEP;
    for (size_t i = 0; i < info->storage->filter_count; i++) print_filter(x, &info->storage->filters[i]);
    x->indent -= INDENT_STEP;
    xml_close(x, "RequiredFilter");
    xml_close(x, "ChunkedLayout");
}

static void print_layout(xml *x, const h5q_info *info) {
    h5q_layout layout = info->storage->layout;
    if (layout == H5Q_VIRTUAL) return;
    xml_open(x, "StorageLayout");
    if (layout == H5Q_CHUNKED)
        print_chunked(x, info);
    else
        xml_tag(x, layout == H5Q_COMPACT ? "CompactLayout/>" : "ContiguousLayout/>");
    xml_close(x, "StorageLayout");
}

static long double to_real(const h5q_type *type, const uint8_t *value) {
    long double real;
    h5q_convert(type, value, 0, 1, H5Q_LONG_DOUBLE, &real, NULL);
    return real;
}

static void add_complex(const xml *x, const h5q_type *part, const uint8_t *value) {
    int decimals = part->size <= sizeof(float) ? FLT_DIG : part->size <= sizeof(double) ? DBL_DIG : LDBL_DIG;
    h5q_text_printf(xml_text(x), "%.*Lf%+.*Lfi", decimals, to_real(part, value), decimals,
                    to_real(part, value + part->size));
}

/* h5dump reads every integer here as an int and every float as a float, whatever its size. We print the
 * true value in the same notation. */
static void add_fill_value(xml *x, const h5q_object *dataset, const uint8_t *value, const char *path) {
    const h5q_type *type = h5q_describe(dataset)->type;
    const char *quote = type->type_class == H5Q_REFERENCE ? "" : "\""; /* a reference prints its own quotes */
    xml_line(x, "");
    size_t start = xml_text(x)->size;
    xml_add(x, quote);
    if (type->type_class == H5Q_FLOAT && !x->style.is_exact)
        h5q_text_printf(xml_text(x), "%Lf", to_real(type, value));
    else if (type->type_class == H5Q_COMPLEX && !x->style.is_exact)
        add_complex(x, type->base, value);
    else
        xml_value(x, dataset, value, path);
    xml_add(x, quote);
    if (quote[0]) xml_wrap(x, xml_text(x), start);
}

/* What h5dump says in place of a fill value of this class, or NULL. */
static const char *fill_excuse(h5q_class type_class) {
    switch (type_class) {
    case H5Q_TIME: return "<!-- Time fill not yet implemented. -->";
    case H5Q_STRING: return "<!-- String fill values not yet implemented. -->";
    case H5Q_COMPOUND: return "<!-- Compound fill not yet implemented. -->";
    case H5Q_SEQUENCE: return "<!-- VL fill not yet implemented. -->";
    case H5Q_ARRAY: return "<!-- Array fill values not yet implemented. -->";
    default: return NULL;
    }
}

static void print_fill_data(xml *x, const h5q_object *dataset, const char *path) {
    const h5q_info *info = h5q_describe(dataset);
    const char *excuse = fill_excuse(info->type->type_class);
    xml_open(x, "Data");
    if (excuse) {
        xml_line(x, excuse);
        xml_tag(x, "NoData />");
    } else {
        uint8_t *zeros = info->storage->fill ? NULL : must_allocate(1, info->type->size);
        xml_open_flush(x, "DataFromFile");
        add_fill_value(x, dataset, zeros ? zeros : info->storage->fill, path);
        xml_close_flush(x, "DataFromFile");
        free(zeros);
    }
    xml_close(x, "Data");
}

static void print_fill(xml *x, const h5q_object *dataset, const char *path) {
    static const char *const times[] = {[H5Q_FILL_ON_ALLOCATION] = "FillOnAlloc",
                                        [H5Q_FILL_NEVER] = "FillNever",
                                        [H5Q_FILL_IF_SET] = "FillIfSet"};
    static const char *const allocations[] = {[H5Q_ALLOCATE_EARLY] = "Early",
                                              [H5Q_ALLOCATE_LATE] = "Late",
                                              [H5Q_ALLOCATE_BY_CHUNK] = "Incremental"};
    const h5q_storage *storage = h5q_describe(dataset)->storage;
    xml_tag(x, "FillValueInfo");
    xml_attribute(x, "FillTime", times[storage->fill_time]);
    xml_attribute(x, "AllocationTime", allocations[storage->allocation]);
    xml_enter(x);
    xml_open(x, "FillValue");
    if (storage->fill_defined && (storage->fill || storage->fill_time != H5Q_FILL_IF_SET))
        print_fill_data(x, dataset, path);
    else
        xml_tag(x, "NoFill/>");
    xml_close(x, "FillValue");
    xml_close(x, "FillValueInfo");
}

void xml_properties(xml *x, const h5q_object *dataset, const char *path) {
    print_layout(x, h5q_describe(dataset));
    print_fill(x, dataset, path);
}
