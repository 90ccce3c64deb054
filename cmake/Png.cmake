# libpng, for `export --format png`.
include(cmake/OnDemand.cmake)
h5quill_load_on_demand(h5quill_commands png png.h)
