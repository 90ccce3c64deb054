/* Types, filters, fill values and attributes, as version 2 of Zarr's specification and kerchunk spell them.
 */
#include "core/base/memory.h"
#include "core/filter/ids.h"
#include "h5quill_write.h"
#include "toolkit/job/number_batch.h"
#include "toolkit/text/base64.h"
#include "toolkit/text/json/value.h"
#include "toolkit/zarr/zarr.h"

#include <math.h>
#include <stdlib.h>

static const char fill_attribute[] = "_FillValue";

/* ---- Types ---- */

/* Zarr reads the stored bytes, so they must be NumPy's as they stand. */
static bool is_plain_number(const h5q_type *type, h5q_numpy_type number) {
    enum { HALF_MANTISSA = 10, SINGLE_MANTISSA = 23, DOUBLE_MANTISSA = 52 };
    if (number.size != type->size || number.order == H5Q_VAX_ORDER) return false;
    if (number.kind == 'c') type = type->base ? type->base : type->members[0].type;
    if (type->type_class == H5Q_ENUM) type = type->base;
    unsigned mantissa = type->size == 2 ? HALF_MANTISSA : type->size == 4 ? SINGLE_MANTISSA : DOUBLE_MANTISSA;
    return type->precision == 8 * type->size && type->size <= sizeof(uint64_t) &&
           (type->type_class != H5Q_FLOAT || type->mantissa_bits == mantissa);
}

static bool refuse_type(h5q_error *err) {
    return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "Zarr has no type for its elements");
}

static bool put_members(h5q_json *json, const char *key, const h5q_type *type, h5q_error *err) {
    h5q_json_open(json, key, '[');
    size_t end = 0;
    for (const h5q_member *m = type->members; m < type->members + type->member_count; m++) {
        if (m->offset != end || m->type->indirect) return refuse_type(err);
        end += m->type->size;
        h5q_json_open(json, NULL, '[');
        h5q_json_string(json, NULL, m->name);
        if (!h5q_put_zarr_dtype(json, NULL, m->type, err)) return false;
        h5q_json_close(json, ']');
    }
    h5q_json_close(json, ']');
    return end == type->size || refuse_type(err);
}

bool h5q_put_zarr_dtype(h5q_json *json, const char *key, const h5q_type *type, h5q_error *err) {
    h5q_numpy_type number = h5q_numpy_type_of(type);
    if (type->is_variable) {
        h5q_json_string(json, key, "|O");
    } else if (number.kind && is_plain_number(type, number)) {
        int order = type->size == 1 ? '|' : number.order == H5Q_BIG_ENDIAN ? '>' : '<';
        h5q_text_printf(h5q_json_value(json, key), "\"%c%c%zu\"", order, number.kind, type->size);
    } else if (type->type_class == H5Q_STRING || type->type_class == H5Q_OPAQUE) {
        h5q_text_printf(h5q_json_value(json, key), "\"|%c%zu\"", type->type_class == H5Q_STRING ? 'S' : 'V',
                        type->size);
    } else {
        return type->type_class == H5Q_COMPOUND ? put_members(json, key, type, err) : refuse_type(err);
    }
    return true;
}

/* ---- Filters ---- */

/* These round values as they are written, and do nothing on reading. */
enum { BITGROOM = 32022, GRANULAR_BITROUND = 32023, BITROUND = 37373 };

static uint32_t value_or(const h5q_filter *filter, size_t index, uint32_t usual) {
    return index < filter->value_count ? filter->values[index] : usual;
}

static void open_codec(h5q_json *json, const char *id) {
    h5q_json_open(json, NULL, '{');
    h5q_json_string(json, "id", id);
}

/* `key` is NULL for a codec that has no setting. Zstandard's level may be negative. */
static void put_codec(h5q_json *json, const char *id, const char *key, uint32_t setting) {
    open_codec(json, id);
    if (key) h5q_text_printf(h5q_json_value(json, key), "%d", (int)setting);
    h5q_json_close(json, '}');
}

static void put_blosc(h5q_json *json, const h5q_filter *filter) {
    enum { BLOCK_SIZE = 3, LEVEL, SHUFFLING, CODEC, USUAL_LEVEL = 5 };
    static const char *const codecs[] = {"blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd"};
    open_codec(json, "blosc");
    h5q_json_string(json, "cname", codecs[value_or(filter, CODEC, 0) % (sizeof codecs / sizeof *codecs)]);
    h5q_json_unsigned(json, "clevel", value_or(filter, LEVEL, USUAL_LEVEL));
    h5q_json_unsigned(json, "shuffle", value_or(filter, SHUFFLING, 1));
    h5q_json_unsigned(json, "blocksize", value_or(filter, BLOCK_SIZE, 0));
    h5q_json_close(json, '}');
}

/* Zarr's shuffle takes only whole elements, which a checksum before it may spoil. */
static bool put_filter(h5q_json *json, const h5q_info *info, const h5q_filter *filter, h5q_error *err) {
    enum { CHECKSUM_SIZE = 4, USUAL_ZSTD_LEVEL = 3, USUAL_BZIP2_LEVEL = 9 };
    uint32_t size = value_or(filter, 0, (uint32_t)info->type->size);
    switch (filter->id) {
    case H5Q_FILTER_DEFLATE:
        put_codec(json, "zlib", "level", value_or(filter, 0, H5Q_ZARR_INLINE_LEVEL));
        return true;
    case H5Q_FILTER_BZIP2:
        put_codec(json, "bz2", "level", value_or(filter, 0, USUAL_BZIP2_LEVEL));
        return true;
    case H5Q_FILTER_ZSTD:
        put_codec(json, "zstd", "level", value_or(filter, 0, USUAL_ZSTD_LEVEL));
        return true;
    case H5Q_FILTER_BLOSC: put_blosc(json, filter); return true;
    case H5Q_FILTER_FLETCHER32: put_codec(json, "fletcher32", NULL, 0); return true;
    case BITGROOM:
    case GRANULAR_BITROUND:
    case BITROUND: return true;
    case H5Q_FILTER_SHUFFLE:
        if (filter > info->storage->filters && filter[-1].id == H5Q_FILTER_FLETCHER32 && size &&
            CHECKSUM_SIZE % size)
            return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                            "Zarr cannot undo a shuffle that came after a checksum");
        put_codec(json, "shuffle", "elementsize", size);
        return true;
    default:
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "Zarr has no codec for its filter %u (%.60s)",
                        filter->id, filter->name && *filter->name ? filter->name : "unnamed");
    }
}

bool h5q_put_zarr_filters(h5q_json *json, const h5q_zarr_array *array, h5q_error *err) {
    const h5q_storage *storage = array->info->storage;
    if (!array->is_inlined && storage->filter_count == 0) {
        h5q_json_null(json, "filters");
        return true;
    }
    h5q_json_open(json, "filters", '[');
    if (array->info->type->is_variable) put_codec(json, "vlen-utf8", NULL, 0);
    if (array->is_inlined) put_codec(json, "zlib", "level", H5Q_ZARR_INLINE_LEVEL);
    for (size_t i = 0; !array->is_inlined && i < storage->filter_count; i++)
        if (!put_filter(json, array->info, &storage->filters[i], err)) return false;
    h5q_json_close(json, ']');
    return true;
}

/* ---- Fill values ---- */

/* JSON has no words for these. Zarr quotes them in a fill value, and leaves them bare in an attribute. */
static void put_real(h5q_json *json, const char *key, double value, const char *quote) {
    h5q_textbuf *out = h5q_json_value(json, key);
    if (isfinite(value))
        h5q_append_real(out, value, h5q_type_of(H5Q_FLOAT64), true);
    else
        h5q_text_printf(out, "%s%s%s", quote,
                        isnan(value) ? "NaN"
                        : value < 0  ? "-Infinity"
                                     : "Infinity",
                        quote);
}

typedef union {
    double real;
    int64_t integer;
    uint64_t bits;
    char character;
} fill_value;

static bool read_fill_attribute(const h5q_zarr_array *array, h5q_native as, fill_value *value) {
    h5q_object *attribute = h5q_open_attribute(array->dataset, fill_attribute, NULL);
    size_t size = as == H5Q_RAW ? sizeof value->character : sizeof *value;
    bool is_read = attribute && h5q_describe(attribute)->shape->elements == 1 &&
                   h5q_read(attribute, NULL, as, value, size, NULL) == H5Q_OK;
    h5q_close_object(attribute);
    return is_read;
}

/* xarray masks the values that equal Zarr's fill value. So, as in kerchunk, that is the attribute _FillValue,
 * or else HDF5's fill value unless that is netCDF's default for floats. kerchunk would also give HDF5's
 * default of zero, and every zero would be masked; we give none, for which Zarr reads zeros too. Nor do we
 * give one for 64-bit integers, which xarray would round to floats. */
void h5q_put_zarr_fill(h5q_json *json, h5q_zarr_array *array) {
    static const double netcdf_default = 9.969209968386869e36;
    const h5q_type *type = array->info->type;
    const uint8_t *stored = array->variable->padding ? array->variable->padding : array->info->storage->fill;
    char kind = h5q_numpy_type_of(type).kind;
    bool is_number = kind == 'i' || kind == 'u' || kind == 'f', is_zero = true;
    for (size_t i = 0; stored && i < type->size; i++) is_zero &= stored[i] == 0;

    h5q_native as = kind == 'f' ? H5Q_FLOAT64 : kind == 'i' ? H5Q_INT64 : is_number ? H5Q_UINT64 : H5Q_RAW;
    fill_value own = {0}, given = {0};
    if (stored && is_number) h5q_convert(type, stored, type->size, 1, as, &own, NULL);
    bool is_character = type->type_class == H5Q_STRING && type->size == 1;
    if (stored && is_character) own.character = (char)*stored;
    bool has_fill = (is_number || is_character) && read_fill_attribute(array, as, &given);
    if (!has_fill) {
        has_fill = is_number && !is_zero &&
                   (kind == 'f' ? own.real != netcdf_default : type->size < sizeof(int64_t));
        given = has_fill ? own : (fill_value){0};
    }
    bool are_both_nan = kind == 'f' && isnan(own.real) && isnan(given.real);
    array->has_other_fill = has_fill ? own.bits != given.bits && !are_both_nan : !is_zero;

    if (!has_fill) {
        h5q_json_null(json, "fill_value");
    } else if (kind == 'f') {
        put_real(json, "fill_value", given.real, "\"");
    } else if (kind == 'i') {
        h5q_text_printf(h5q_json_value(json, "fill_value"), "%lld", (long long)given.integer);
    } else if (kind == 'u') {
        h5q_json_unsigned(json, "fill_value", given.bits);
    } else {
        h5q_text_char(h5q_json_value(json, "fill_value"), '"');
        h5q_append_base64(json->out, &given.character, 1);
        h5q_text_char(json->out, '"');
    }
}

/* ---- Attributes ---- */

static bool put_elements(h5q_json *json, const h5q_object *attribute, h5q_error *err) {
    const h5q_info *info = h5q_describe(attribute);
    bool is_real = info->type->type_class == H5Q_FLOAT;
    size_t count = info->shape->elements, size = is_real ? sizeof(double) : info->type->size;
    uint8_t *values = h5q_alloc_zeroed(count + 1, size, err);
    h5q_json_plan *plan = values && !is_real ? h5q_compile_json(info->type) : NULL;
    if (values && !is_real && !plan) h5q_set_error(err, H5Q_NOMEM, H5Q_NO_ADDRESS, "out of memory");
    if (h5q_ok(err)) h5q_read(attribute, NULL, is_real ? H5Q_FLOAT64 : H5Q_RAW, values, count * size, err);
    h5q_json_printer printer = {.out = json->out, .array = attribute};
    for (size_t i = 0; values && i < count && h5q_ok(err); i++) {
        if (is_real) {
            put_real(json, NULL, ((const double *)(void *)values)[i], "");
            continue;
        }
        h5q_json_value(json, NULL);
        if (plan && !h5q_append_json_value(&printer, plan, values + i * size)) *err = printer.error;
    }
    h5q_close_heap(printer.heap);
    h5q_free_json_plan(plan);
    free(values);
    return h5q_ok(err);
}

/* As in kerchunk, one element stands alone, and an attribute with no shape is an empty string. */
static bool put_attribute(h5q_json *json, const char *name, const h5q_object *attribute, h5q_error *err) {
    const h5q_info *info = h5q_describe(attribute);
    if (info->shape->is_null) {
        h5q_json_string(json, name, "");
        return true;
    }
    h5q_json value = {.out = h5q_json_value(json, name)};
    if (info->shape->elements != 1) h5q_json_open(&value, NULL, '[');
    bool is_put = put_elements(&value, attribute, err);
    if (info->shape->elements != 1) h5q_json_close(&value, ']');
    return is_put;
}

bool h5q_put_zarr_attributes(h5q_json *json, const h5q_object *owner, h5q_error *err) {
    h5q_list *list = h5q_list_attributes(owner, H5Q_BY_NAME, err);
    if (list && h5q_list_loss(list, 0)) *err = *h5q_list_loss(list, 0);
    for (size_t i = 0; list && i < h5q_list_count(list) && h5q_ok(err); i++) {
        const char *name = h5q_list_entry(list, i)->name;
        bool is_fill = h5q_describe(owner)->kind == H5Q_DATASET && strcmp(name, fill_attribute) == 0;
        if (is_fill || h5q_netcdf_hides_attribute(name)) continue;
        h5q_object *attribute = h5q_list_open(list, i, err);
        if (attribute) put_attribute(json, name, attribute, err);
        h5q_close_object(attribute);
    }
    h5q_close_list(list);
    return h5q_ok(err);
}
