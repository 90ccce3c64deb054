/* pandas' HDFStore, which is recognised but not decoded: unpickling runs whatever code a file asks for. */
#include "toolkit/decode/convention.h"

/* PyTables, which writes these files, gives each dataset a CLASS. */
static bool applies(data_view *view) {
    if (view->kind == VIEW_GROUP) return h5q_view_has_attribute(view, "pandas_type");
    if (!h5q_view_has_attribute(view, "CLASS") || !h5q_view_has_attribute(view, "VERSION")) return false;
    h5q_error ignored;
    const h5q_object *group = h5q_view_try_path(view, h5q_view_parent_path(view, h5q_clear(&ignored)));
    return h5q_try_text_attribute(view, group, "pandas_type") != NULL;
}

static bool decode(data_view *view, h5q_error *err) {
    (void)err;
    view->note = "was written by pandas, which keeps column names in pickles that h5quill does not run; "
                 "pandas.read_hdf gives the table";
    return true;
}

const convention h5q_pandas_convention = {.name = "pandas", .applies = applies, .decode = decode};
