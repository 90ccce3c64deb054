/* The public calls that read values: they check arguments and hand over to the read layer. */
#include "core/model/attribute_times.h"
#include "core/model/object.h"
#include "core/model/options.h"
#include "core/model/records.h"
#include "core/read/editing.h"
#include "core/read/read.h"
#include "core/read/scan.h"
#include "core/type/number.h"
#include "core/type/packed_time.h"
#include "h5quill_edit.h"

#include <inttypes.h>

static const h5q_type *target_type(const h5q_type *from, h5q_native to, h5q_error *err) {
    const h5q_type *type = h5q_native_type(to);
    if (type && h5q_is_number(from)) return type;
    h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                  type ? "only numbers can be converted" : "the target is not a number type");
    return NULL;
}

h5q_status h5q_convert(const h5q_type *type, const void *values, size_t stride, size_t count, h5q_native to,
                       void *out, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    const h5q_type *target = target_type(type, to, err);
    if (target && !h5q_convert_numbers(type, values, stride, target, out, count)) h5q_set_range_error(err);
    return err->code;
}

/* The general form of one range for each dimension, or of NULL. */
static h5q_selection selection_of(const h5q_object *array, const h5q_range *ranges, h5q_axis *axes) {
    unsigned rank = ranges && array->info.shape ? array->info.shape->rank : 0;
    for (unsigned d = 0; d < rank; d++) axes[d] = (h5q_axis){.range = ranges[d]};
    return (h5q_selection){.size = sizeof(h5q_selection), .axes = rank ? axes : NULL};
}

static bool check_selection(const h5q_shape *shape, const h5q_selection *given,
                            h5q_checked_selection *checked, h5q_error *err) {
    h5q_selection full;
    return h5q_copy_sized(given, &full, sizeof full, err) && h5q_select(shape, &full, checked, err);
}

static bool check_room(const h5q_destination *to, uint64_t elements, size_t element_size, h5q_error *err) {
    uint64_t needed = h5q_mul(elements, element_size);
    return (needed <= to->buffer_size && needed != UINT64_MAX) ||
           h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                    "the selection needs %" PRIu64 " bytes but the buffer has %zu", needed, to->buffer_size);
}

static bool read_selected(const h5q_object *array, const h5q_selection *selection, const h5q_destination *to,
                          h5q_error *err) {
    h5q_checked_selection selected;
    if (!check_selection(array->info.shape, selection, &selected, err)) return false;
    if (h5q_wants_records(to))
        return check_room(to, selected.elements, h5q_record_size(to), err) &&
               h5q_read_records(array, &selected, to, err);
    const h5q_type *type = to->as == H5Q_RAW ? array->info.type : target_type(array->info.type, to->as, err);
    return type && check_room(to, selected.elements, type->size, err) &&
           h5q_read_checked(&array->array, &selected, type, to, err);
}

/* One turn covers the whole read, so that it gives the values of one moment. */
static bool read_as_described(const h5q_object *array, const h5q_selection *selection,
                              const h5q_destination *to, h5q_error *err) {
    h5q_reading reading;
    if (!h5q_begin_reading_array(&array->array, false, &reading, err)) return false;
    bool is_read = read_selected(array, selection, to, err);
    h5q_end_reading(&reading);
    return is_read;
}

/* A dataset of times is described as it is stored. Numbers are read from a twin that knows what they mean. */
static bool read_elements(const h5q_object *array, const h5q_selection *selection, const h5q_destination *to,
                          h5q_error *err) {
    bool converts = to->as != H5Q_RAW || to->fields;
    if (!converts || array->info.type != array->stored_type || !h5q_holds_long_time(array->info.type))
        return read_as_described(array, selection, to, err);
    h5q_object *twin = h5q_reopen(array, err);
    if (twin && h5q_interpret_times(twin, err)) {
        twin->array.shape = array->array.shape;
        twin->array.warned = array->array.warned;
        read_as_described(twin, selection, to, err);
    }
    h5q_close_object(twin);
    return h5q_ok(err);
}

h5q_status h5q_read_into(const h5q_object *array, const h5q_selection *selection,
                         const h5q_destination *destination, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_destination full;
    if (!h5q_check_is_array(array, err) || !h5q_copy_sized(destination, &full, sizeof full, err))
        return err->code;
    read_elements(array, selection, &full, err);
    return err->code;
}

h5q_status h5q_read(const h5q_object *array, const h5q_range *selection, h5q_native as, void *buffer,
                    size_t size, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_axis axes[H5Q_MAX_RANK];
    h5q_selection general = selection_of(array, selection, axes);
    if (h5q_check_is_array(array, err))
        read_elements(array, &general, &(h5q_destination){.buffer = buffer, .buffer_size = size, .as = as},
                      err);
    return err->code;
}

static bool has_shape(const h5q_object *array, const h5q_shape *shape) {
    h5q_snapshot now;
    h5q_take_snapshot(array, &now);
    return h5q_is_same_shape(&now.shape, shape);
}

/* Sets `first` to the snapshot of the first array. */
static bool check_arrays(const h5q_object *const *arrays, size_t count, h5q_snapshot *first, h5q_error *err) {
    if (count == 0) return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "there is no array to scan");
    h5q_take_snapshot(arrays[0], first);
    for (size_t i = 0; i < count; i++) {
        if (!h5q_check_is_array(arrays[i], err)) return false;
        if (i > 0 && !has_shape(arrays[i], &first->shape))
            return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the arrays differ in shape");
    }
    return true;
}

h5q_status h5q_scan_selection(const h5q_object *const *arrays, size_t count, const h5q_selection *selection,
                              const h5q_consumer *consumer, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_consumer full;
    h5q_checked_selection selected;
    h5q_snapshot first;
    if (!h5q_copy_sized(consumer, &full, sizeof full, err) || !check_arrays(arrays, count, &first, err) ||
        !check_selection(&first.shape, selection, &selected, err))
        return err->code;
    h5q_arena arena = {.budget = UINT64_MAX};
    const h5q_array *only, **inner = count == 1 ? &only : h5q_arena_array(&arena, count, sizeof(void *), err);
    for (size_t i = 0; inner && i < count; i++) inner[i] = &arrays[i]->array;
    if (inner) h5q_scan_arrays(inner, count, &selected, &full, err);
    h5q_arena_free(&arena);
    return err->code;
}

h5q_status h5q_scan(const h5q_object *const *arrays, size_t count, const h5q_range *selection,
                    const h5q_consumer *consumer, h5q_error *error) {
    h5q_axis axes[H5Q_MAX_RANK];
    if (count == 0) return h5q_scan_selection(arrays, count, NULL, consumer, error);
    h5q_selection general = selection_of(arrays[0], selection, axes);
    return h5q_scan_selection(arrays, count, &general, consumer, error);
}
