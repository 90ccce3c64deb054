/* pandas' HDFStore, which is recognised but not decoded: unpickling runs whatever code a file asks for. */
#include "toolkit/decode/convention.h"

/* PyTables, which writes these files, gives each dataset a CLASS. */
static bool applies(data_view *view) {
    if (view->kind == VIEW_GROUP) return has_attribute(view, "pandas_type");
    if (!has_attribute(view, "CLASS") || !has_attribute(view, "VERSION")) return false;
    h5q_error ignored;
    const h5q_object *group = try_path(view, parent_path(view, h5q_clear(&ignored)));
    return try_text_attribute(view, group, "pandas_type") != NULL;
}

static bool decode(data_view *view, h5q_error *err) {
    (void)err;
    view->note = "was written by pandas, which keeps column names in pickles that h5quill does not run; "
                 "pandas.read_hdf gives the table";
    return true;
}

const convention pandas_convention = {.name = "pandas", .applies = applies, .decode = decode};
