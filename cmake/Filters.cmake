# The codecs behind the optional filters. docs/filters.md says which filter needs which.
include(cmake/OnDemand.cmake)

h5quill_load_on_demand(h5quill_core aec libaec.h)
h5quill_load_on_demand(h5quill_core lzf lzf.h)
h5quill_load_on_demand(h5quill_core bz2 bzlib.h)
h5quill_load_on_demand(h5quill_core blosc blosc.h)
h5quill_load_on_demand(h5quill_core blosc2 blosc2.h)
h5quill_load_on_demand(h5quill_core lz4 lz4.h)
h5quill_load_on_demand(h5quill_core zfp zfp.h)
h5quill_load_on_demand(h5quill_core zstd zstd.h)

# A wheel's libraries are copied and renamed by auditwheel, which sees only those that are linked.
option(H5QUILL_LINK_CODECS "Link the codecs, rather than load them on first use" OFF)
if(H5QUILL_LINK_CODECS)
  get_property(codec_libraries GLOBAL PROPERTY H5QUILL_LOADED_LIBRARIES)
  list(APPEND system_libraries ${codec_libraries})
  file(GLOB filter_sources src/core/filter/*.c)
  set_property(SOURCE ${filter_sources} APPEND PROPERTY COMPILE_DEFINITIONS H5Q_IS_LINKED)
endif()
