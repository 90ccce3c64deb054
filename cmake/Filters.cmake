# The codecs behind the optional filters. docs/filters.md says which filter needs which.
include(cmake/OnDemand.cmake)

h5quill_load_on_demand(h5quill_objects aec libaec.h)
h5quill_load_on_demand(h5quill_objects lzf lzf.h)
h5quill_load_on_demand(h5quill_objects bz2 bzlib.h)
h5quill_load_on_demand(h5quill_objects blosc blosc.h)
h5quill_load_on_demand(h5quill_objects blosc2 blosc2.h)
h5quill_load_on_demand(h5quill_objects lz4 lz4.h)
h5quill_load_on_demand(h5quill_objects zfp zfp.h)
h5quill_load_on_demand(h5quill_objects zstd zstd.h)
