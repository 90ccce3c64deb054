/* The SUBSET and PACKED_BITS that may stand around a dataset's DATA blocks. */
#include "cli/ddl/print/printer.h"
#include "core/base/checked.h"
#include "core/base/error.h"

/* The bits of the widest integer in the type, or 0 if it has none. */
static uint64_t widest_integer(const h5q_type *type) {
    if (type->type_class == H5Q_INTEGER) return 8 * (uint64_t)type->size;
    if (type->type_class == H5Q_ARRAY || type->type_class == H5Q_SEQUENCE) return widest_integer(type->base);
    uint64_t widest = 0;
    for (size_t i = 0; type->type_class == H5Q_COMPOUND && i < type->member_count; i++)
        widest = h5q_max(widest, widest_integer(type->members[i].type));
    return widest;
}

static bool check_bit_field(bit_field bits, const h5q_type *type, h5q_error *error) {
    uint64_t width = bits.length ? widest_integer(type) : 0;
    return !width || bits.offset + bits.length <= width ||
           h5q_fail(error, H5Q_INVALID, H5Q_NO_ADDRESS, "-M %u,%u does not fit in integers of %u bits",
                    bits.offset, bits.length, (unsigned)width);
}

static void print_checked_data(ddl *d, const h5q_object *dataset, const h5q_range *selection,
                               const char *path) {
    const h5q_info *info = h5q_describe(dataset);
    h5q_error error;
    h5q_clear(&error);
    if (selection && selects_nothing(selection, info->shape->rank)) {
        ddl_empty_data(d);
    } else if (check_bit_field(d->bits, info->type, &error) &&
               (!selection || check_bounds(selection, info->shape, &error))) {
        ddl_data(d, dataset, selection, path);
    } else {
        report_error(d->reporter, path, &error);
        ddl_empty_data(d);
    }
}

static void print_subset(ddl *d, const h5q_object *dataset, const subset *complete, const char *path) {
    static const char *const keywords[] = {"START ( ", "STRIDE ( ", "COUNT ( ", "BLOCK ( "};
    ddl_line(d, "SUBSET");
    ddl_open(d);
    for (subset_part part = 0; part < SUBSET_PARTS; part++) {
        ddl_line(d, keywords[part]);
        ddl_numbers(d, complete->parts[part].numbers, complete->parts[part].count, ", ");
        ddl_add(d, " );");
    }
    h5q_range ranges[H5Q_MAX_RANK];
    ranges_of(complete, ranges);
    print_checked_data(d, dataset, ranges, path);
    ddl_close(d);
}

void ddl_dataset_values(ddl *d, const h5q_object *dataset, const subset *complete, const char *path) {
    for (size_t i = 0; i == 0 || i < d->settings->bit_field_count; i++) {
        d->bits = d->settings->bit_fields[i];
        if (d->bits.length) {
            ddl_line(d, "PACKED_BITS");
            h5q_text_printf(ddl_text(d), " OFFSET=%u LENGTH=%u", d->bits.offset, d->bits.length);
        }
        if (complete)
            print_subset(d, dataset, complete, path);
        else
            print_checked_data(d, dataset, NULL, path);
    }
    d->bits = (bit_field){0};
}
