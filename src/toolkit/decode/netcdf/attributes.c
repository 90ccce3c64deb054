/* The records, by attribute:
 *
 *   CLASS                "DIMENSION_SCALE" on a scale
 *   NAME                 of a scale; a fixed sentence if it is no variable
 *   DIMENSION_LIST       for each axis, a sequence of references to its scales
 *   _Netcdf4Dimid        the number of a scale's dimension
 *   _Netcdf4Coordinates  for each axis, that number; all there is on a scale, which cannot have scales */
#include "toolkit/decode/netcdf/attributes.h"

#include "core/model/has_attribute.h"
#include "core/type/number.h"
#include "toolkit/decode/netcdf/model.h"

#include <stdlib.h>
#include <string.h>

static const char *const hidden_names[] = {
    /* Dimension scales. */
    "CLASS", "DIMENSION_LIST", "NAME", "REFERENCE_LIST",
    /* netCDF-4. */
    "_Format", "_IsNetcdf4", "_NCProperties", "_Netcdf4Coordinates", "_Netcdf4Dimid", "_SuperblockVersion",
    "_nc3_strict",
    /* Left over from a copy out of Zarr. */
    "_ARRAY_DIMENSIONS", "_Codecs", "_nczarr_array", "_nczarr_attr", "_nczarr_group", "_nczarr_superblock"};

bool h5q_netcdf_hides_attribute(const char *name) {
    for (size_t i = 0; i < sizeof hidden_names / sizeof *hidden_names; i++)
        if (strcmp(name, hidden_names[i]) == 0) return true;
    return false;
}

bool h5q_netcdf_marks_root(const h5q_object *root) {
    return h5q_has_attribute(root, "_NCProperties") || h5q_has_attribute(root, NETCDF_CLASSIC_MARK);
}

/* ---- Records ---- */

typedef struct {
    unsigned rank; /* of the dataset */
    h5q_heap *heap;
    h5q_arena *arena;
    netcdf_records *records;
} record_reader;

static bool holds(const h5q_object *attribute, h5q_class type_class, uint64_t count) {
    const h5q_info *info = h5q_describe(attribute);
    return info->type->type_class == type_class && info->shape->elements == count;
}

static bool read_text(const record_reader *reader, const h5q_object *attribute, h5q_text *text,
                      h5q_error *err) {
    h5q_destination destination = {.size = sizeof destination,
                                   .buffer = text,
                                   .buffer_size = sizeof *text,
                                   .as = H5Q_TEXT,
                                   .heap = reader->heap};
    return h5q_read_into(attribute, NULL, &destination, err) == H5Q_OK;
}

/* Set `*starts` if the attribute is one string that starts with `prefix`. */
static bool test_prefix(const record_reader *reader, const h5q_object *attribute, const char *prefix,
                        bool *starts, h5q_error *err) {
    if (!holds(attribute, H5Q_STRING, 1)) return true;
    h5q_text text;
    if (!read_text(reader, attribute, &text, err)) return false;
    *starts = strncmp(text.bytes, prefix, strlen(prefix)) == 0;
    return true;
}

static bool read_class(const record_reader *reader, const h5q_object *attribute, h5q_error *err) {
    return test_prefix(reader, attribute, NETCDF_SCALE_CLASS, &reader->records->is_scale, err);
}

static bool read_name(const record_reader *reader, const h5q_object *attribute, h5q_error *err) {
    return test_prefix(reader, attribute, NETCDF_BARE_DIMENSION_NAME, &reader->records->is_bare, err);
}

static bool read_dimension_id(const record_reader *reader, const h5q_object *attribute, h5q_error *err) {
    if (!holds(attribute, H5Q_INTEGER, 1)) return true;
    int32_t id;
    if (h5q_read(attribute, NULL, H5Q_INT32, &id, sizeof id, err) != H5Q_OK) return false;
    if (id >= 0) reader->records->dimension_id = id;
    return true;
}

static bool read_dimension_ids(const record_reader *reader, const h5q_object *attribute, h5q_error *err) {
    if (!holds(attribute, H5Q_INTEGER, reader->rank)) return true;
    int32_t *ids = h5q_arena_array(reader->arena, reader->rank, sizeof *ids, err);
    if (!ids || h5q_read(attribute, NULL, H5Q_INT32, ids, reader->rank * sizeof *ids, err) != H5Q_OK)
        return false;
    reader->records->dimension_ids = ids;
    return true;
}

/* Of several scales on one axis, netCDF takes the last. */
static bool find_last_scale(h5q_heap *heap, const h5q_object *attribute, const uint8_t *sequence,
                            uint64_t *address, h5q_error *err) {
    const h5q_type *type = h5q_describe(attribute)->type;
    const void *references;
    size_t count;
    *address = H5Q_NO_ADDRESS;
    if (h5q_fetch(heap, attribute, type, sequence, &references, &count, err) != H5Q_OK) return false;
    if (count == 0) return true;

    /* The heap's next call may drop the bytes that it gave. */
    size_t size = type->base->size;
    uint8_t *last = h5q_alloc(size, err);
    if (!last) return false;
    memcpy(last, (const uint8_t *)references + (count - 1) * size, size);
    const h5q_reference *reference = h5q_fetch_reference(heap, attribute, type->base, last, err);
    if (reference && !reference->file) *address = reference->address;
    free(last);
    return reference != NULL;
}

static bool read_dimension_list(const record_reader *reader, const h5q_object *attribute, h5q_error *err) {
    const h5q_type *type = h5q_describe(attribute)->type;
    if (!holds(attribute, H5Q_SEQUENCE, reader->rank) || type->base->type_class != H5Q_REFERENCE) return true;
    uint64_t *addresses = h5q_arena_array(reader->arena, reader->rank, sizeof *addresses, err);
    size_t size = reader->rank * type->size;
    uint8_t *sequences = addresses ? h5q_alloc(size, err) : NULL;
    bool ok = sequences && h5q_read(attribute, NULL, H5Q_RAW, sequences, size, err) == H5Q_OK;
    for (unsigned axis = 0; ok && axis < reader->rank; axis++)
        ok = find_last_scale(reader->heap, attribute, sequences + axis * type->size, &addresses[axis], err);
    free(sequences);
    if (ok) reader->records->scale_addresses = addresses;
    return ok;
}

/* The name only describes the variable, so one that cannot be read is no fault. */
static bool read_bounds(const record_reader *reader, const h5q_object *attribute, h5q_error *err) {
    h5q_text name;
    h5q_error ignored;
    if (!holds(attribute, H5Q_STRING, 1) || !read_text(reader, attribute, &name, &ignored)) return true;
    reader->records->bounds = h5q_arena_copy(reader->arena, name.bytes, name.length, err);
    return reader->records->bounds != NULL;
}

static const struct {
    const char *name;
    bool (*read)(const record_reader *reader, const h5q_object *attribute, h5q_error *err);
} record_kinds[] = {
    {"CLASS", read_class},
    {"NAME", read_name},
    {"DIMENSION_LIST", read_dimension_list},
    {"_Netcdf4Dimid", read_dimension_id},
    {"_Netcdf4Coordinates", read_dimension_ids},
    {"bounds", read_bounds},
    {"climatology", read_bounds},
};

static void read_if_record(const record_reader *reader, const h5q_list *attributes, size_t index,
                           h5q_error *err) {
    const char *name = h5q_list_entry(attributes, index)->name;
    for (size_t i = 0; i < sizeof record_kinds / sizeof *record_kinds; i++) {
        if (strcmp(name, record_kinds[i].name) != 0) continue;
        /* A scalar has no dimensions and is no scale, but it may have bounds. */
        if (!reader->rank && record_kinds[i].read != read_bounds) continue;
        h5q_error cause;
        h5q_object *attribute = h5q_list_open(attributes, index, &cause);
        if (!attribute || !record_kinds[i].read(reader, attribute, &cause))
            h5q_set_error(err, cause.code, cause.offset, "attribute %s: %s", name, cause.what);
        h5q_close_object(attribute);
    }
}

bool h5q_netcdf_read_records(const h5q_object *dataset, h5q_heap *heap, h5q_arena *arena,
                             netcdf_records *records, h5q_error *err) {
    *records = (netcdf_records){.dimension_id = NETCDF_NO_ID};
    record_reader reader = {h5q_describe(dataset)->shape->rank, heap, arena, records};

    h5q_list *attributes = h5q_list_attributes(dataset, H5Q_AS_STORED, err);
    if (!attributes) return false;
    if (reader.rank && h5q_list_loss(attributes, 0)) *err = *h5q_list_loss(attributes, 0);
    for (size_t i = 0; i < h5q_list_count(attributes); i++) read_if_record(&reader, attributes, i, err);
    h5q_close_list(attributes);
    records->is_bare = records->is_bare && records->is_scale;
    return h5q_ok(err);
}

/* ---- Padding ---- */

/* From "Fill Values" in the netCDF Users Guide. Every other type's default is zero bytes. */
const void *h5q_netcdf_default_fill(h5q_native native) {
    static const int8_t int8 = -127;
    static const int16_t int16 = -32767;
    static const int32_t int32 = -2147483647;
    static const int64_t int64 = -9223372036854775806;
    static const uint8_t uint8 = UINT8_MAX;
    static const uint16_t uint16 = UINT16_MAX;
    static const uint32_t uint32 = UINT32_MAX;
    static const uint64_t uint64 = UINT64_MAX - 1;
    static const float float32 = 9.9692099683868690e+36F;
    static const double float64 = 9.9692099683868690e+36;
    switch (native) {
    case H5Q_INT8: return &int8;
    case H5Q_INT16: return &int16;
    case H5Q_INT32: return &int32;
    case H5Q_INT64: return &int64;
    case H5Q_UINT8: return &uint8;
    case H5Q_UINT16: return &uint16;
    case H5Q_UINT32: return &uint32;
    case H5Q_UINT64: return &uint64;
    case H5Q_FLOAT32: return &float32;
    case H5Q_FLOAT64: return &float64;
    default: return NULL;
    }
}

/* A variable that was written with filling turned off has its fill value in this attribute alone. */
static bool find_declared_fill(const h5q_object *dataset, h5q_native as, void *value) {
    return h5q_read_number_attribute(dataset, "_FillValue", as, value, NULL) == H5Q_OK;
}

const void *h5q_netcdf_padding_of(const h5q_object *dataset, h5q_arena *arena, h5q_error *err) {
    const h5q_info *info = h5q_describe(dataset);
    uint8_t *element = h5q_arena_array(arena, 1, info->type->size, err);
    if (!element) return NULL;
    if (info->storage->fill) return memcpy(element, info->storage->fill, info->type->size);

    const h5q_type *type = info->type->type_class == H5Q_ENUM ? info->type->base : info->type;
    const void *value = h5q_netcdf_default_fill(type->native);
    if (!value) return element;
    uint64_t declared;
    if (find_declared_fill(dataset, type->native, &declared)) value = &declared;
    const h5q_type *native = h5q_native_type(type->native);
    h5q_convert_numbers(native, value, native->size, type, element, 1);
    return element;
}
